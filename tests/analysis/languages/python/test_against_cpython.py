"""Each program in programs/ shows the same values here as it does in the real Python."""

import re
import sys
import types
from pathlib import Path

import pytest

from tests.analysis.languages.python.running import shown

PROGRAMS = {
    f"{path.stem}: {title}": code
    for path in sorted(Path(__file__).with_name("programs").glob("*.txt"))
    for title, code in re.findall(r"(?ms)^### (.+?)\n(.*?)(?=^### |\Z)", path.read_text())
}


@pytest.mark.parametrize("title", PROGRAMS)
def test_program(title, monkeypatch):
    expected, module = [], types.ModuleType("program")
    module.show = lambda *values: expected.append(" ".join(map(str, values)))
    monkeypatch.setitem(sys.modules, "program", module)
    exec(PROGRAMS[title], vars(module))  # our own program, not a customer's
    assert expected
    assert shown(PROGRAMS[title]) == expected
