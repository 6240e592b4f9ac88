"""Counting what became of the records of one run."""

from collections import Counter
from typing import Literal

Outcome = Literal["added", "updated", "unchanged", "removed", "deleted", "link"]


class Outcomes:
    """Each thread counts once, though its mails or pages come in many batches."""

    def __init__(self) -> None:
        self.counts: Counter[Outcome] = Counter()
        # Sentences on marks that were lost, and on copies whose age was unclear.
        self.warnings: list[str] = []
        self._by_thread: dict[int, Outcome] = {}

    def note(self, thread_id: int, outcome: Outcome) -> None:
        if self._by_thread.get(thread_id) not in ("added", "updated"):
            self.forget(thread_id)
            self._by_thread[thread_id] = outcome
            self.counts[outcome] += 1

    def forget(self, thread_id: int) -> None:
        """Stop counting a thread, as when it turns out to be part of another."""
        if outcome := self._by_thread.pop(thread_id, None):
            self.counts -= Counter([outcome])
