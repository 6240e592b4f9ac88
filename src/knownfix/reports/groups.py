"""Threads that have one main error: those of a note, or else those of a family."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from knownfix.model.note import NOTE_SCHEME, Note
from knownfix.store.derived import signature_id
from knownfix.store.queries.reports import ErrorThread


@dataclass(frozen=True, slots=True)
class ErrorGroup:
    """A row of a report."""

    key: str
    threads: Sequence[ErrorThread]  # newest first
    note: Note | None
    remark: str = ""  # why it is in its list, where the counts do not say

    @property
    def id(self) -> int:
        return signature_id(self.key)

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
    def commonest(self) -> str:
        return self.signatures.most_common(1)[0][0]

    @property
    def example(self) -> str:
        """The shortest line that prints its commonest error."""
        commonest = self.commonest
        return min((t.line for t in self.threads if t.signature == commonest), key=len)

    @property
    def is_answered(self) -> bool:
        return bool(self.note and self.note.is_answer)

    @property
    def is_broad(self) -> bool:
        """Whether its variants are separate problems, which no one note could answer.

        A compiler or a language says `<name> is not defined` of any mistake, so there the name
        is the problem. A project's own message, of no listed kind, has one meaning for all names.
        """
        is_from_tool = any(thread.kind != "other" for thread in self.threads)
        return is_from_tool and not self.note and len(self.signatures) > len(self.threads) / 2

    @property
    def unfixed(self) -> list[ErrorThread]:
        return [thread for thread in self.threads if not thread.is_fixed]

    @property
    def open(self) -> list[ErrorThread]:
        """Those that are unfixed and still open: its backlog."""
        return [thread for thread in self.unfixed if thread.is_open]


def by_family(thread: ErrorThread) -> str:
    return NOTE_SCHEME + thread.note if thread.note else thread.family


def by_signature(thread: ErrorThread) -> str:
    return NOTE_SCHEME + thread.note if thread.note else thread.signature


def grouped(
    threads: Iterable[ErrorThread],
    notes: Mapping[str, Note],
    key_of: Callable[[ErrorThread], str] = by_family,
) -> list[ErrorGroup]:
    """The largest first, and among equals the one that came up last."""
    by_key = defaultdict(list)
    for thread in threads:
        by_key[key_of(thread)].append(thread)
    largest_first = sorted(by_key.items(), key=lambda pair: -len(pair[1]))
    return [ErrorGroup(key, some, notes.get(some[0].note)) for key, some in largest_first]


def repeated(groups: Iterable[ErrorGroup]) -> list[ErrorGroup]:
    """Those that one more note could answer. Each variant of a broad family stands alone."""
    narrow = [
        part
        for group in groups
        for part in (grouped(group.threads, {}, by_signature) if group.is_broad else [group])
        if len(part.threads) > 1 and not part.is_answered
    ]
    return sorted(narrow, key=lambda group: -len(group.threads))
