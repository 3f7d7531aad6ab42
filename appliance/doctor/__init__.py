"""Checks every component, and says how to mend it. A check only reads, and needs no other to pass."""
