"""Readers and fetchers: from files and sites to threads."""

from pathlib import Path

STANDARD_INPUT = Path("-")
