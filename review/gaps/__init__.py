"""Gaps by root cause, what closes them, and the screens for hints."""
