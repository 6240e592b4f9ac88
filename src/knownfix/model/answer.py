"""What a lookup returns, and its JSON form."""

from dataclasses import dataclass
from typing import Any, Literal

from knownfix.model.error import Error
from knownfix.model.fix import Fix

Match = Literal["same", "similar", "related"]
Json = dict[str, Any]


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The errors of a text, most telling first, and the threads that match, best first."""

    errors: tuple[Error, ...]
    results: tuple[Result, ...]

    def to_json(self) -> Json:
        return {
            "errors": [error_json(error) for error in self.errors],
            "results": [_result_json(result) for result in self.results],
        }


def error_json(error: Error) -> Json:
    return _fields(error, without="context")


def fix_json(fix: Fix) -> Json:
    return _fields(fix)


def _result_json(result: Result) -> Json:
    return _fields(result) | {"fix": result.fix and fix_json(result.fix)}


def _fields(value: Error | Fix | Result, without: str = "") -> Json:
    # `dataclasses.asdict` copies deeply, and would take longer than the lookup.
    return {name: getattr(value, name) for name in value.__slots__ if name != without}
