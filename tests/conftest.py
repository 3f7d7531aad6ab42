"""Fixtures that every area shares. docs/development.md lists them."""

pytest_plugins = [
    "tests.fixtures.stores",
    "tests.fixtures.aws",
    "tests.fixtures.browser",
    "tests.fixtures.command",
    "tests.fixtures.swapped",
    "tests.fixtures.faults",
]
