"""Hints: what stewards tell the analyser."""
