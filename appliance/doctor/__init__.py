"""Implements `headwater doctor`, which checks every component and suggests a fix for each failure."""
