"""Find the errors in a paste, a log or a post, the main one first.

`scanner` drives the steps:

1. `cleanup` removes colours and prefixes.
2. `matcher` finds the lines that fit one of the `rules` and are none of the `lookalikes`.
3. `structure` and `steps` add the lines that are errors because of where they stand.
4. `candidates` gives each its `context`, and its signature (`signatures`, `masks`).
5. `ranking` drops and orders them with the fitted `model`.
"""

from knownfix.extract.errors.cleanup import clean_text
from knownfix.extract.errors.masks import mask
from knownfix.extract.errors.rules.vocabulary import locale_advice
from knownfix.extract.errors.scanner import (
    candidates_in_blocks,
    candidates_in_log,
    errors_in_blocks,
    find_errors,
    scan_log,
    scan_with_opening,
)
from knownfix.extract.errors.signatures import family_of

__all__ = [
    "candidates_in_blocks",
    "candidates_in_log",
    "clean_text",
    "errors_in_blocks",
    "family_of",
    "find_errors",
    "locale_advice",
    "mask",
    "scan_log",
    "scan_with_opening",
]
