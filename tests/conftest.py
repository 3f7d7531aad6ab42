"""Fixtures that every area shares."""

pytest_plugins = [
    "tests.fixtures.stores",
    "tests.fixtures.aws",
    "tests.fixtures.browser",
    "tests.fixtures.clients",
    "tests.fixtures.command",
    "tests.fixtures.scans",
    "tests.fixtures.slow",
    "tests.fixtures.swapped",
    "tests.fixtures.faults",
]
