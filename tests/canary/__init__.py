"""Secrets and rows are planted wherever they can come in, and then looked for wherever they must not be."""

from pathlib import Path

STORED = Path(__file__).with_name("stored")
"""Backups of the last release that stored them."""
