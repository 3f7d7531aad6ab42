"""Imports bundles, scripts and SQL files from the local disk, for `headwater import`."""
