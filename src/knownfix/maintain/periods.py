"""The stretch of time that a report or a triage covers."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.model.dates import END_OF_TIME, moment

RECENT_DAYS = {"week": 7, "month": 30, "quarter": 90, "year": 365}


class Period(NamedTuple):
    """Its bounds are compared with threads' times as text, so `2024` to `2024-13` is a year."""

    label: str
    start: str = ""
    end: str = END_OF_TIME
    before: "Period | None" = None  # the one of the same length to compare it with

    def holds(self, time: str) -> bool:
        return self.start <= time <= self.end


def period_called(name: str) -> Period:
    name, now = name.strip().lower(), datetime.now(UTC)
    if name in ("", "all"):
        return Period("all time")
    if days := RECENT_DAYS.get(name):
        return days_up_to(now, days)._replace(label=f"the last {days} days", end=END_OF_TIME)
    if re.fullmatch("[0-9]{4}", name):
        return _year(name, moment(now))
    raise InputError(f"The period must be {', '.join(RECENT_DAYS)}, all, or a year such as 2024.")


def days_up_to(end: datetime, days: int) -> Period:
    start = end - timedelta(days)
    last_before = moment(start - timedelta(seconds=1))
    before = Period(f"the {days} days before", moment(start - timedelta(days)), last_before)
    return Period(f"the {days} days up to {end.date()}", moment(start), moment(end), before)


def choices(years: list[str]) -> dict[str, str]:
    """The label of each period that a form offers, by its name."""
    recent = {name: f"Last {days} days" for name, days in RECENT_DAYS.items()}
    return {"all": "All time"} | recent | {year: year for year in years}


def _year(year: str, now: str) -> Period:
    last = f"{int(year) - 1:04}"
    if now.startswith(year):
        before = Period(f"the same part of {last}", last, last + now.removeprefix(year))
    else:
        before = Period(last, last, f"{last}-13")
    return Period(year, year, f"{year}-13", before)
