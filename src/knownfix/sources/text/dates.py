"""Dates as forums print them for their readers."""

import re
from datetime import datetime

from knownfix.sources.fields import utc

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4})"
_TIME = r"(?:,? (?:at )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::\d\d)? ?(?:(?P<half>[ap])\.?m\.?)?)?"
_SPELLINGS = [
    re.compile(rf"(?:\w{{3,9}}, )?{date}{_TIME}(?: utc| #?\d+)?")
    for date in (
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}",
        rf"{_YEAR}[-/](?P<month>\d\d?)[-/]{_DAY}",
    )
]
# Dates all the same, but relative, without a day or year, in an unknown order or language.
_VAGUE = re.compile(
    rf"(?:\d+|an?) ?\w+ ago|\d+[mhd]|yesterday|today|{_MONTH} ['’]?\d+"
    r"|\d\d?[./-]\d\d?[./-]\d{2,4}\b.{0,12}|\d\d?\.? (?:de )?[^\W\d]+\.?,? (?:de )?\d{4}\b.{0,12}"
)


def read_date(written: str) -> str | None:
    """The time, `""` if it cannot be known from the text, or None if that is no date at all."""
    if exact := utc(written.strip()) if "-" in written else "":
        return exact
    words = " ".join(written.lower().split())
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(words):
            return _moment(found)
    return "" if _VAGUE.fullmatch(words) else None


def _moment(found: re.Match[str]) -> str:
    month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"]) + 1
    hour = int(found["hour"] or 0)
    if found["half"]:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    try:
        return utc(
            datetime(int(found["year"]), month, int(found["day"]), hour, int(found["minute"] or 0))
        )
    except ValueError:
        return ""
