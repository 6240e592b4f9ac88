"""Versions: those that a text reports, the release that has a fix, and how they compare."""
