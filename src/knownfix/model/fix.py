"""A fix, and a pointer from one thread to another that may hold it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from knownfix.model.urls import section_key, thread_key

Evidence = Literal[
    "note", "moderator", "accepted", "merged", "confirmed", "self_solved", "explained", "suggested",
    "documentation",
]  # fmt: skip
# The evidence that rests on the word of someone who had the error.
VOUCHED = ("confirmed", "self_solved")

_LEAST_CONFIDENCE_OF_KNOWN = 0.5
_LEAST_CONFIDENCE_SHOWN = 0.3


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
    fixed_in: str = ""  # the first release that has it, if the thread says

    @property
    def is_known(self) -> bool:
        """Whether it may be called a fix: somebody vouches for it, and nobody says it fails."""
        if self.evidence == "moderator":
            return True
        is_vouched = self.evidence not in ("explained", "suggested", "documentation")
        return is_vouched and self.confidence >= _LEAST_CONFIDENCE_OF_KNOWN and not self.objection

    @property
    def is_weak(self) -> bool:
        """Whether it is only the likeliest of some poor replies, and not worth showing."""
        return self.confidence < _LEAST_CONFIDENCE_SHOWN


@dataclass(frozen=True, slots=True, kw_only=True)
class Referral:
    """A thread's link to another: to its original, to its fix, or in passing."""

    kind: Literal["duplicate", "solved_there", "link"]
    url: str
    created_at: str = ""
    signatures: tuple[str, ...] = ()  # the errors that it speaks of; none means all
    is_page: bool = False  # it leads to no thread, but perhaps to a section of documentation

    @property
    def target_key(self) -> str:
        return section_key(self.url) if self.is_page else thread_key(self.url)


class Passage(NamedTuple):
    """A part of a reply or of a section, or a change, that a lookup may quote as advice."""

    quotation: Fix
    part: int  # its place among the parts of its post
    # The thread's address or the section's key, if all that it does is send its reader there.
    # A section of documentation points to itself.
    points_to: str
    features: tuple[float, ...]  # see `PASSAGE_FEATURES`


# What is known of a passage before any query. `extract/advice/passages.py` works them out.
PASSAGE_FEATURES = (
    "advice", "explanation", "patched", "solved", "request", "problem", "other",
    "part_advice", "part_answer", "part_behind", "is_later_part", "is_change", "is_accepted",
    "helpful", "helpful_behind", "acceptable", "confirmed", "disputed", "thanked",
    "length", "has_code", "has_name", "has_link", "has_error", "is_pointer",
    "by_opener", "by_staff", "likes", "on_topic", "position", "replies", "in_issue",
    "earlier_answers", "earlier_success", "earlier_questions", "final_success",
)  # fmt: skip


class MarkDetails(NamedTuple):
    """When a moderator marked a fix, and the lines of the errors that they chose for it."""

    created_at: str = ""
    errors: tuple[str, ...] = ()  # none leaves the choice to inference
