"""A fix, and a pointer from one thread to another that may hold it."""

from dataclasses import dataclass
from typing import Literal

Evidence = Literal["moderator", "accepted", "merged", "confirmed", "self_solved", "suggested"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Fix:
    """A quotation with a link to its post, pull request or commit, and why to believe it."""

    url: str
    text: str  # code stands between Markdown fences; all else is plain text
    evidence: Evidence
    confidence: float
    author: str = ""
    created_at: str = ""
    post: int | None = None  # its number in the thread where it was written
    signatures: tuple[str, ...] = ()  # the errors that it solves; none if none was pasted
    confirmation: str = ""  # the words of whoever said that it worked
    confirmation_url: str = ""
    objection: str = ""  # the words of whoever said that it failed or stopped working
    objection_url: str = ""
    via: str = ""  # the address of the other thread that it comes from, if it does


@dataclass(frozen=True, slots=True, kw_only=True)
class Referral:
    """A thread's word that another is its original, or holds its fix."""

    kind: Literal["duplicate", "solved_there"]
    url: str
    target_key: str
    created_at: str = ""
    signatures: tuple[str, ...] = ()  # the errors that it speaks of; none means all
