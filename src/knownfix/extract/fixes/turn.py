"""One post as a move in a conversation: what it offers, and what it says came of a fix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from knownfix.extract.error import Error
from knownfix.extract.fixes.cues import Sentence, sentences_in
from knownfix.thread import Block, Mark, Post

Verdict = Literal["worked", "progress", "failed", "will_try", "thanks", ""]

# People give their advice and their verdict at either end of a long post.
_CHARACTERS_READ_AT_EACH_END = 2000
_SUCCESS = frozenset({"worked", "solved"})
_FAILURE = frozenset({"failed", "regressed"})
_OUTCOMES = _SUCCESS | _FAILURE
_PERSONAL = frozenset({"me", "my", "us", "here", "tried", "still", "luck", "didnt", "did"})
_ADVICE = frozenset({"advice", "remedy", "workaround", "released", "elsewhere"})
_COMPLAINT = frozenset({"ping", "same"})
_DELAY = frozenset({"asks_more", "waiting", "will_try", "housekeeping", "redirect"})
_EMPTY = _DELAY | {"thanks", "parting", "unsure"}
_VENTURES = frozenset({"guess", "norm", "pointer", "release"})


class ReadPost(NamedTuple):
    """A post as plain text, with its errors, the most telling first."""

    post: Post
    blocks: Sequence[Block]
    errors: Sequence[Error]


@dataclass(slots=True, eq=False)
class Turn:
    """A post, with what it says. `Conversation` fills in how it stands to the others."""

    index: int
    post: Post
    blocks: Sequence[Block]
    errors: Sequence[Error]
    sentences: list[Sentence]
    cues: set[str]
    word_count: int
    questions: int
    has_code: bool
    has_link: bool
    mark: Mark | None
    speaker: str = ""
    by_opener: bool = False
    by_asker: bool = False  # by whoever opened the thread or has reported an error in it
    verdict: Verdict = ""
    unprompted: bool = False  # nobody had offered anything that it could confirm
    agrees: bool = False  # it only bears out the post before
    parent: "Turn | None" = None  # the reply under which the source shows it
    addressee: "Turn | None" = None  # the post that it answers, where it shows which
    reactions: list["Turn"] = field(default_factory=list)  # later verdicts on this post

    @property
    def refused(self) -> bool:
        return self.mark == "not_fix"

    @property
    def is_marked_fix(self) -> bool:
        return self.mark == "fix" or (self.post.accepted and not self.refused)

    @property
    def advises(self) -> bool:
        return not _ADVICE.isdisjoint(self.cues)

    @property
    def is_chatter(self) -> bool:
        """Whether it only asks, waits, thanks or joins the complaint."""
        if self.advises or self.tells_own_fix or "cause" in self.cues or "hint" in self.cues:
            return False
        if self.verdict in ("worked", "progress", "failed") or not _COMPLAINT.isdisjoint(self.cues):
            return True
        statements = [sentence for sentence in self.sentences if _states_something(sentence)]
        words = sum(len(sentence.words) for sentence in statements)
        if _DELAY.isdisjoint(self.cues):
            return words < 3 and not (self.has_code or self.has_link)
        ventures = any(not _VENTURES.isdisjoint(sentence.cues) for sentence in statements)
        return words < (12 if ventures else 35)

    @property
    def tells_own_fix(self) -> bool:
        """Whether its author got past the problem, and says how."""
        if self.verdict != "worked" or self.agrees:
            return False
        if not self.cues.isdisjoint(("how", "realised", "remedy", "workaround")):
            return self.has_code or self.word_count > 5
        has_detail = self.has_code or self.has_link or self.word_count > 12
        return has_detail and ("solved" in self.cues or self.unprompted)

    @property
    def is_content(self) -> bool:
        """Whether it thanks or confirms, and wants nothing more."""
        wants_more = "but" in self.cues or self.questions > 0
        if self.verdict == "thanks":
            return not (wants_more or self.errors or "wish" in self.cues or "trouble" in self.cues)
        return self.verdict == "worked" and not wants_more

    @property
    def reports_failure(self) -> bool:
        """Whether it says in so many words that something failed, or no longer works."""
        return self.verdict == "failed" and not _FAILURE.isdisjoint(self.cues)

    def confirmation(self) -> "Turn | None":
        """The first post to say that this one worked."""
        return next((r for r in self.reactions if r.verdict in ("worked", "progress")), None)

    def objection(self) -> "Turn | None":
        """The last post to say that this one failed, unless its author took that back."""
        last_words = {r.speaker: r for r in self.reactions if r.verdict in ("worked", "failed")}
        failures = [turn for turn in last_words.values() if turn.verdict == "failed"]
        return max(failures, key=lambda turn: turn.index, default=None)


def read_turn(index: int, read: ReadPost, mark: Mark | None = None) -> Turn:
    post, blocks, errors = read
    sentences = [sentence for prose in _prose(blocks) for sentence in sentences_in(prose)]
    return Turn(
        index=index,
        post=post,
        blocks=blocks,
        errors=errors,
        sentences=sentences,
        cues={cue for sentence in sentences for cue in sentence.cues},
        word_count=sum(len(sentence.words) for sentence in sentences),
        questions=sum(sentence.asks for sentence in sentences),
        has_code=any(block.kind == "code" for block in blocks),
        has_link=any(block.links for block in blocks if block.kind == "prose"),
        mark=mark,
    )


def verdict_of(turn: Turn, *, repeats_error: bool) -> Verdict:
    """What a post says came of trying something. Where it says both, its last word counts."""
    cues = turn.cues
    outcomes = [cue for sentence in turn.sentences for cue in sentence.cues if cue in _OUTCOMES]
    got_further = "progress" in cues and turn.by_asker and not repeats_error
    if got_further and (not outcomes or "worked" in cues):
        return "progress"
    if outcomes and outcomes[-1] in _SUCCESS:
        return "worked" if turn.by_asker or _speaks_from_experience(turn) else ""
    if "worked" in cues and "regressed" not in cues:
        return ""  # it helped, but not enough
    if turn.by_asker and (outcomes or repeats_error or "same" in cues):
        return "failed"
    if outcomes and any(map(_tells_own_failure, turn.sentences)):
        return "failed"
    return _milder_verdict(turn)


def _milder_verdict(turn: Turn) -> Verdict:
    if "realised" in turn.cues and turn.by_asker and not (turn.questions or turn.errors):
        return "worked"
    if "will_try" in turn.cues:
        return "will_try"
    if _plainly_works(turn):
        return "worked"
    return "thanks" if "thanks" in turn.cues or (turn.by_asker and "praise" in turn.cues) else ""


def _plainly_works(turn: Turn) -> bool:
    """A bare "it works" may speak of anything, so it counts only in a contented post."""
    if "works" not in turn.cues or not turn.by_asker or turn.errors or "but" in turn.cues:
        return False
    return turn.word_count < 12 or not turn.cues.isdisjoint(("thanks", "praise", "yes", "how"))


def _speaks_from_experience(turn: Turn) -> bool:
    """A bystander's "that solves it" may be an opinion."""
    if turn.word_count < 8 or not turn.cues.isdisjoint(("thanks", "same", "solved", "yes")):
        return True
    return any("worked" in s.cues and not _PERSONAL.isdisjoint(s.words) for s in turn.sentences)


def _tells_own_failure(sentence: Sentence) -> bool:
    """A helper's "threads do not work with fork" is an explanation, not a report."""
    if _FAILURE.isdisjoint(sentence.cues):
        return False
    return "regressed" in sentence.cues or not _PERSONAL.isdisjoint(sentence.words)


def _states_something(sentence: Sentence) -> bool:
    return not sentence.asks and _EMPTY.isdisjoint(sentence.cues)


def _prose(blocks: Sequence[Block]) -> Iterator[str]:
    prose = "\n\n".join(block.text for block in blocks if block.kind == "prose")
    if len(prose) <= 2 * _CHARACTERS_READ_AT_EACH_END:
        yield prose
    else:
        yield prose[:_CHARACTERS_READ_AT_EACH_END]
        yield prose[-_CHARACTERS_READ_AT_EACH_END:]
