"""Measure the product on a database's own marks, and fit its models."""

from collections.abc import Iterable


def share(flags: Iterable[bool]) -> float:
    """The share that is true, or 0 if there are none."""
    counted = list(flags)
    return sum(counted) / len(counted) if counted else 0.0
