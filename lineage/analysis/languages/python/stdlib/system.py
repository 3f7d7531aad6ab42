"""Models the process that the job runs in: `sys`, `os`, its environment and subprocesses."""

from __future__ import annotations

import posixpath
import re
from contextlib import suppress
from functools import partial
from typing import Any

from lineage.analysis.bundle import EMR, Unavailable
from lineage.analysis.evaluator import MISSING, Inert, JobValue, nothing, untraced_data
from lineage.analysis.evaluator.members import Members, at_run_time, each, varying
from lineage.analysis.evaluator.values import is_many
from lineage.analysis.gap_codes import GapCode
from lineage.analysis.languages.python.interpreter import Interpreter
from lineage.analysis.languages.python.stdlib.builtins import exit_job
from lineage.analysis.languages.python.stdlib.paths import Disk
from lineage.analysis.languages.python.values import PythonModel
from lineage.analysis.libraries import shell_commands
from lineage.analysis.text import command_line, part_of

_VARIABLE = re.compile(r"""(?:^|,)\s*(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^,]*[^,\s])?)""")
_SET_BY_GLUE = ("AWS_DEFAULT_REGION", "AWS_REGION", "GLUE_INSTALLATION", "GLUE_VERSION", "HOME", "PATH", "SPARK_HOME")


class Environ(PythonModel):
    """Glue passes on only the variables whose names start with `CUSTOMER_`."""

    def __init__(self, run: Interpreter) -> None:
        super().__init__(run)
        self.values: dict[str, Any] = {
            name: run.unknown(f"the variable {name} is set by Glue", GapCode.RUN_VALUE, label=name)
            for name in _SET_BY_GLUE
        }
        if region := run.workspace.bundle.region:
            self.values.update(AWS_DEFAULT_REGION=region, AWS_REGION=region)
        given = run.arguments.get("--customer-driver-env-vars", "")
        for found in _VARIABLE.finditer(given):
            if found[1].startswith("CUSTOMER_") or run.workspace.bundle.job.command == EMR:
                self.values[found[1]] = (
                    part_of(given, *found.span(found.lastindex or 0)) if found.lastindex != 1 else ""
                )
        self.values = run.workspace.hinted_variables() | self.values

    def get(self, key: str, default: JobValue = None) -> Any:
        if default is None and key not in self.values and (self._unseen(key) or self.run.workspace.needs_variable(key)):
            return self._missing(key)
        return self.run.call(self.run.attribute(self.values, "get"), key, default)

    def on_item(self, key: str) -> Any:  # type: ignore[override]  # `calls` declines any other key
        if key in self.values:
            return self.values[key]
        return self._missing(key) if self._unseen(key) else self.run.fail(KeyError(key), self._missing(key))

    def on_set_item(self, key: JobValue, value: JobValue) -> None:
        self.run.set_item(self.values, key, value)

    def on_attribute(self, name: str) -> Any:
        return self.run.attribute(self.values, name)

    def on_operator(self, symbol: str, other: JobValue, reflected: bool) -> Any:
        if symbol != "in":
            return MISSING
        return self._missing(other) if self._unseen(other) else self.run.operate("in", other, self.values)

    def on_iterate(self) -> Any:
        return list(self.values)

    def _unseen(self, key: JobValue) -> bool:
        """A file of variables that could not be read may have set it."""
        return key not in self.values and any(map(is_many, self.values))

    def _missing(self, key: JobValue) -> Any:
        name = self.run.text(key)
        reason = f"the environment variable {name} is not set"
        return self.run.unknown(reason, GapCode.MISSING_VARIABLE, str(name), label=str(name))


class _SearchPath(PythonModel):
    """`sys.path`. An entry that names one of the job's files or folders is searched for modules."""

    def append(self, entry: JobValue) -> None:
        self.insert(1, entry)

    def insert(self, _: object, entry: JobValue) -> None:
        with suppress(Unavailable):
            self.run.importer.path.insert(0, self.run.files.resolve(self.run.text(entry)))

    def extend(self, entries: JobValue) -> None:
        for entry in self.run.items(entries):
            self.append(entry)

    def on_iterate(self) -> Any:
        files = self.run.files
        return ["/tmp", *(files.path_of(uri) for uri in files.libraries)]

    def on_item(self, key: JobValue) -> Any:
        return self.run.item(self.on_iterate(), key)


def argv(run: Interpreter) -> list[Any]:
    script = f"/tmp/{posixpath.basename(run.workspace.bundle.job.script)}"
    return [script, *command_line(run.arguments)]


def sys_module(run: Interpreter) -> Members:
    version = run.unknown("the version of Python is known only in a run", GapCode.RUN_VALUE, label="version")
    return {
        **each("stderr stdin stdout __stderr__ __stdout__ excepthook exc_info _getframe", Inert(run)),
        **each("setdefaultencoding setrecursionlimit", nothing),
        **each("executable hexversion prefix version version_info", version),
        "argv": run.shared(argv),
        "exit": partial(exit_job, run),
        "getsizeof": at_run_time(run, "an object's size", "size"),
        "maxsize": 2**63 - 1,
        "modules": run.importer.modules,
        "path": _SearchPath(run),
        "platform": "linux",
    }


def os_module(run: Interpreter) -> Members:
    environ, disk = run.shared(Environ), run.shared(Disk)
    return {
        **each("chdir chmod close fsync makedirs mkdir remove removedirs rmdir umask unlink unsetenv", nothing),
        **each("cpu_count getlogin stat uname", at_run_time(run, "the job's machine", "machine")),
        **each("getpid urandom", varying(run, "a process's number", "pid")),
        **each("rename replace", disk.copy),
        **each("popen system", partial(_command, run)),
        "_exit": partial(exit_job, run),
        "curdir": ".",
        "environ": environ,
        "error": OSError,
        "fspath": run.text,
        "getcwd": lambda: "/tmp",
        "getenv": environ.get,
        "linesep": "\n",
        "listdir": disk.names,
        "name": "posix",
        "pardir": "..",
        "pathsep": ":",
        "putenv": nothing,
        "sep": "/",
        "walk": disk.walk,
    }


def subprocess_module(run: Interpreter) -> Members:
    from subprocess import CalledProcessError, SubprocessError, TimeoutExpired

    return {
        **each("Popen call check_call check_output getoutput getstatusoutput run", partial(_command, run)),
        **{error.__name__: error for error in (CalledProcessError, SubprocessError, TimeoutExpired)},
        **each("DEVNULL PIPE STDOUT", -1),
    }


def _command(run: Interpreter, args: JobValue, *more: JobValue, **options: JobValue) -> Any:
    """Another program is never run. One that is handed an S3 path may move data, unless we know what it does."""
    why = run.unknown("the job starts another program, which is not followed", label="output", library="subprocess")
    if shell_commands.follow(run, [*map(run.text, args)] if isinstance(args, list | tuple) else run.text(args)):
        return run.unknown("it is the result of a command", GapCode.RUN_VALUE, label="output")
    words = " ".join(map(run.text, args)) if isinstance(args, list | tuple) else run.text(args)
    data = run.report_unfollowed("subprocess", (words.split(), args, more, options))
    if re.search(r"(?i)\bs3[an]?://|\baws s3\b", words) and not re.search(r"\bpip3?\b", words):
        paths = untraced_data.datasets_in(run, re.findall(r"s3://[^\s'\"]+", re.sub("(?i)s3[an]://", "s3://", words)))
        run.workspace.gap(why.like(carried=(*data, *(paths or ()))))
    elif not data and not shell_commands.stays_local(words):
        run.workspace.gap_without_sources(why)
    return why.like(carried=data)


def _machine(functions: str, run: Interpreter) -> Members:
    return each(functions, at_run_time(run, "the job's machine", "machine"))


platform_module = partial(_machine, "machine node platform python_version release system")
getpass_module = partial(_machine, "getpass getuser")
socket_module = partial(_machine, "create_connection getfqdn gethostbyname gethostname socket")


def atexit_module(run: Interpreter) -> Members:
    def register(function: JobValue, *args: JobValue, **kwargs: JobValue) -> Any:
        run.importer.at_exit.append(partial(run.call, function, *args, **kwargs))
        return function

    return {"register": register, "unregister": nothing}
