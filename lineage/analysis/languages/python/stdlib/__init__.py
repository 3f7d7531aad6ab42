"""Models Python's own library, with small packages that stand in for a part of it, such as `pytz` and `simplejson`.

The model of a module `a.b` is made by the function `a_b_module`, in a file that is loaded when a job imports it.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from lineage.analysis.evaluator import Inert
from lineage.analysis.languages.python.interpreter import Interpreter

HOMES = {
    "arguments": "argparse getopt",
    "builtins": "builtins",
    "clock": """
        calendar datetime dateutil dateutil.parser dateutil.relativedelta dateutil.tz pytz random secrets time uuid
        zoneinfo
    """,
    "concurrency": """
        asyncio concurrent concurrent.futures joblib multiprocessing multiprocessing.dummy multiprocessing.pool queue
        threading
    """,
    "configuration": "dotenv json json.decoder simplejson toml tomli tomllib ujson",
    "enums": "enum",
    "functional": "abc backoff contextlib functools operator retry retrying tenacity",
    "markup": "xml xml.etree xml.etree.ElementTree",
    "paths": "fnmatch glob os.path pathlib posixpath shutil tempfile zipfile",
    "records": "attr attrs dataclasses",
    "reflection": """
        ast collections.abc copy importlib importlib.resources importlib.util inspect pkg_resources pkgutil runpy types
        typing typing_extensions
    """,
    "sequences": "collections graphlib itertools tqdm",
    "streams": "codecs gzip io",
    "system": "atexit getpass os platform socket subprocess sys",
    "tables": "ConfigParser configparser csv",
    "texts": """
        base64 decimal distutils distutils.util hashlib html math re shlex sqlparse statistics string textwrap
        unicodedata urllib.parse urlparse
    """,
}
INERT = """
    __future__ aws_lambda_powertools aws_xray_sdk cProfile faulthandler gc locale logging loguru pdb pprint
    psutil resource signal site ssl structlog traceback tracemalloc warnings watchtower
"""
"""Modules with no bearing on lineage."""


def _make(home: str, name: str, run: Interpreter) -> Any:
    return getattr(importlib.import_module(f"{__name__}.{home}"), f"{name.replace('.', '_')}_module")(run)


MODULES: dict[str, Callable[[Interpreter], Any]] = {
    **dict.fromkeys(INERT.split(), Inert),
    **{name: partial(_make, home, name) for home, names in HOMES.items() for name in names.split()},
}
