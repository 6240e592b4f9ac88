"""Reports over time, counted into the bars of a small chart."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_MOST_BARS = 36
_FEWEST_BARS = 12
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Bar(NamedTuple):
    label: str
    reports: int


class Chart(NamedTuple):
    unit: str
    bars: list[Bar]
    peak: int
    earlier: int  # reports from before the first bar


def chart_of(times: Iterable[str]) -> Chart | None:
    """Bars of the shortest period that keeps them few, or nothing if no time is known."""
    months = [int(time[:4]) * 12 + int(time[5:7]) - 1 for time in times if time]
    if not months:
        return None
    span = max(months) - min(months)
    unit = next((unit for unit, size in _MONTHS_IN.items() if span < size * _MOST_BARS), "year")
    counts = Counter(month // _MONTHS_IN[unit] for month in months)
    last = max(counts)
    # One mail with a wrong clock must not make a chart of a thousand bars.
    first = max(min(*counts, last - _FEWEST_BARS + 1), last - 2 * _MOST_BARS)
    bars = [Bar(_label(unit, period), counts[period]) for period in range(first, last + 1)]
    reports = [bar.reports for bar in bars]
    return Chart(unit, bars, max(reports), len(months) - sum(reports))


def _label(unit: str, period: int) -> str:
    year, month = divmod(period * _MONTHS_IN[unit], 12)
    within = {"month": f"-{month + 1:02}", "quarter": f" Q{month // 3 + 1}", "year": ""}
    return f"{year}{within[unit]}"
