"""What a lookup returns, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from knownfix.model.error import Error
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME

Match = Literal["same", "similar", "related"]
Verdict = Literal["fixed", "reported", "unknown"]
# How the user's version stands to the release that has a fix; "" if either is unknown.
Release = Literal["", "upgrade", "installed", "long_installed"]
Json = dict[str, Any]

MOST_ADVICE = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """A thread that answers a lookup, and why it does."""

    thread_id: int  # its row in this database
    url: str
    title: str
    source: str
    created_at: str
    score: float
    match: Match
    asked: str = ""  # the query's error line that it answers, if it matched one
    line: str = ""  # the thread's error line that matched, if one did
    signature: str = ""  # of that line
    shared_terms: tuple[str, ...] = ()  # rarest first
    fix: Fix | None = None
    duplicates: tuple[str, ...] = ()  # the addresses of the threads folded under it
    chance: float = 0.0  # that it is about the user's problem; the same scale in every database
    offered: bool = False  # likely enough to be called a report of the problem
    same_fix: tuple[str, ...] = ()  # the addresses of the other threads where this fix worked
    suggestion: Fix | None = None  # what was suggested or explained, if `fix` holds nothing
    versions: Mapping[str, str] = field(default_factory=dict, hash=False)  # that it reports
    your_version: str = ""  # of the thread's project, from the text or from `have`
    release: Release = ""
    private: bool = False  # it is a private thread or note, or its fix comes from one

    @property
    def reply(self) -> Fix | None:
        """The fix, or else what was suggested or explained."""
        return self.fix or self.suggestion

    @property
    def is_note(self) -> bool:
        """A maintainer's note is no thread: its `thread_id` is 0, and its `url` is `note:NAME`."""
        return self.url.startswith(NOTE_SCHEME)

    @property
    def is_fixed(self) -> bool:
        return self.fix is not None and self.fix.is_known


@dataclass(frozen=True, slots=True, kw_only=True)
class Advice(Fix):
    """A remedy: the clearest of the posts that say the same, with the evidence of them all."""

    chance: float  # that it helps with the user's problem
    threads: tuple[str, ...]  # the addresses of those that give it; the quoted one is first
    confirmed_in: tuple[str, ...] = ()  # those of them where somebody vouches for it
    title: str = ""  # of the quoted thread
    source: str = ""
    asked: str = ""  # the user's error line that it answers, if its thread matched one
    line: str = ""  # the thread's error line that matched
    same_error: bool = False  # it is for the very error that is the user's main one
    other_name: bool = False  # that line is the user's, but for a name in it
    likely: bool = False  # it is probably for the user's main error or question
    your_version: str = ""  # of the thread's project, from the text or from `have`
    release: Release = ""
    history: bool = False  # a change that the user has, or must be supposed to have, already
    private: bool = False

    @property
    def is_known(self) -> bool:
        """Documentation is vouched for only by a thread in which a link to it was the fix."""
        if self.evidence == "documentation":
            return bool(self.confirmed_in)
        return super(Advice, self).is_known  # a class with slots must be named

    @property
    def is_fix(self) -> bool:
        """Whether it may be called the fix of the user's problem."""
        return self.is_known and self.likely and not self.history


@dataclass(frozen=True, slots=True)
class Searched:
    """The threads of one source that a lookup went through."""

    source: str
    threads: int
    until: str  # when the newest was opened
    sections: int = 0  # of documentation


@dataclass(frozen=True, slots=True, kw_only=True)
class LiveSearch:
    """What a lookup asked of one source, and how that went."""

    url: str  # of the source; empty if its name was not understood
    sent: tuple[str, ...] = ()  # each query, exactly as it left this machine
    threads: int = 0  # how many were fetched
    cached: bool = False  # it was asked the same within a day, so not again
    note: str = ""
    failure: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The errors of a text, what to do about them, and the threads that match: each best first."""

    errors: tuple[Error, ...]
    results: tuple[Result, ...]
    advice: tuple[Advice, ...] = ()
    searched: tuple[Searched, ...] = ()  # given only if nothing was found
    filtered_out: int = 0  # threads that would be offered, but for a filter
    versions: Mapping[str, str] = field(default_factory=dict, hash=False)  # that the user has
    live: tuple[LiveSearch, ...] = ()

    @property
    def offered(self) -> tuple[Result, ...]:
        """The results that are likely to be about this problem. The rest only share words."""
        return tuple(result for result in self.results if result.offered)

    @property
    def verdict(self) -> Verdict:
        if self.advice and self.advice[0].is_fix:
            return "fixed"
        return "reported" if self.advice or self.offered else "unknown"

    def to_json(self) -> Json:
        return {
            "verdict": self.verdict,
            "errors": [error_json(error) for error in self.errors],
            "advice": [fix_json(advice) for advice in self.advice],
            "results": [_result_json(result) for result in self.results],
            "searched": [_fields(searched) for searched in self.searched],
            "filtered_out": self.filtered_out,
            "versions": dict(self.versions),
            "live": [_fields(search) for search in self.live],
        }


def error_json(error: Error) -> Json:
    return _fields(error, without="context")


def fix_json(fix: Fix) -> Json:
    return _fields(fix) | {"known": fix.is_known}


def _result_json(result: Result) -> Json:
    return _fields(result) | {
        "fix": result.fix and fix_json(result.fix),
        "suggestion": result.suggestion and fix_json(result.suggestion),
        "versions": dict(result.versions),
    }


def _fields(value: Error | Fix | Result | Searched | LiveSearch, without: str = "") -> Json:
    # `dataclasses.asdict` copies deeply, and would take longer than the lookup.
    return {name: getattr(value, name) for name in value.__dataclass_fields__ if name != without}
