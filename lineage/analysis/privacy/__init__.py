"""Decides which arguments, file contents and literals may leave an analysis, so that no secret or row is stored."""
