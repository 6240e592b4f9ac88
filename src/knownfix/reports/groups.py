"""Threads that have one main error: those of a note, or else those of a family."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from knownfix.model.note import Note
from knownfix.store.errors import signature_id
from knownfix.store.reports import ErrorThread


@dataclass(frozen=True, slots=True)
class ErrorGroup:
    """A row of a report."""

    threads: Sequence[ErrorThread]  # newest first
    note: Note | None
    remark: str = ""  # why it is in its list, where the counts do not say

    @property
    def id(self) -> int:
        return signature_id(key_of(self.threads[0]))

    @property
    def label(self) -> str:
        """Nothing is masked that all its threads share."""
        if self.note:
            return self.note.title
        newest = self.threads[0]
        return newest.family if len(self.signatures) > 1 else newest.signature

    @property
    def signatures(self) -> Counter[str]:
        return Counter(thread.signature for thread in self.threads)

    @property
    def example(self) -> str:
        """The shortest line that prints its commonest error."""
        [(commonest, _)] = self.signatures.most_common(1)
        return min((t.line for t in self.threads if t.signature == commonest), key=len)

    @property
    def is_answered(self) -> bool:
        return bool(self.note and self.note.is_answer)

    @property
    def unfixed(self) -> list[ErrorThread]:
        return [thread for thread in self.threads if not thread.is_fixed]

    @property
    def open(self) -> list[ErrorThread]:
        """Those that are unfixed and still open: its backlog."""
        return [thread for thread in self.unfixed if thread.is_open]


def key_of(thread: ErrorThread) -> str:
    # No family has a line break, so none is taken for a note.
    return f"\n{thread.note}" if thread.note else thread.family


def grouped(threads: Iterable[ErrorThread], notes: Mapping[str, Note]) -> list[ErrorGroup]:
    """The largest first, and among equals the one that came up last."""
    by_key = defaultdict(list)
    for thread in threads:
        by_key[key_of(thread)].append(thread)
    largest_first = sorted(by_key.values(), key=len, reverse=True)
    return [ErrorGroup(some, notes.get(some[0].note)) for some in largest_first]
