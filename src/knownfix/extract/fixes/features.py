"""Describe each reply of a conversation by the named features that the model weighs."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import log1p

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.turn import Turn

Features = dict[str, float]


@dataclass(slots=True)
class _Sequel:
    """What came after a post, gathered while walking the thread backwards."""

    posts: int = 0
    helper_posts: int = 0
    advice: int = 0
    next_by_opener: Turn | None = None
    last_by_opener: Turn | None = None
    opener_verdicts: set[str] = field(default_factory=set)
    own_fix: bool = False
    speakers: set[str] = field(default_factory=set)
    replies: Counter[int] = field(default_factory=Counter)
    branch_verdicts: dict[int, str] = field(default_factory=dict)

    def add(self, turn: Turn, parent: Turn | None, *, by_opener: bool) -> None:
        self.posts += 1
        self.speakers.add(turn.speaker)
        if parent:
            self.replies[parent.index] += 1
        if not by_opener:
            self.helper_posts += 1
            self.advice += turn.advises
            return
        self.next_by_opener = turn
        self.last_by_opener = self.last_by_opener or turn
        self.opener_verdicts.add(turn.verdict)
        self.own_fix |= turn.tells_own_fix
        if parent:
            self.branch_verdicts.setdefault(parent.index, turn.verdict or "other")


def describe(conversation: Conversation, candidates: list[Turn]) -> list[Features]:
    """The features of each candidate. A name says who wrote the post: `own` is the opener."""
    opener = conversation.opening.speaker
    replies = conversation.turns[1:]
    first_help = next((turn for turn in replies if turn.speaker != opener), None)
    most_likes = max((turn.post.likes for turn in replies), default=0)
    described: dict[Turn, Features] = {turn: {} for turn in candidates}
    sequel = _Sequel()
    for turn in reversed(replies):
        parent = conversation.parent(turn)
        if turn in described:
            who = "own" if turn.speaker == opener else "reply"
            found = [*_content(turn), *_reception(turn, sequel), *_place(turn, sequel)]
            found += [("is first help", turn is first_help), ("is nested", parent is not None)]
            found.append(("is most liked", 0 < turn.post.likes == most_likes))
            described[turn] = {f"{who} {name}": float(value) for name, value in found if value}
        sequel.add(turn, parent, by_opener=turn.speaker == opener)
    return list(described.values())


def _content(turn: Turn) -> Iterator[tuple[str, float]]:
    questions = sum(sentence.asks for sentence in turn.sentences)
    yield "post", 1
    yield "length", log1p(turn.word_count) / 2
    yield "has code", turn.has_code
    yield "has link", turn.has_link
    yield "has error", bool(turn.errors)
    yield "asks", questions > 0
    yield "share of questions", questions and questions / len(turn.sentences)
    yield "by staff", turn.post.role == "staff"
    yield "tells own fix", turn.tells_own_fix
    yield f"verdict {turn.verdict}", bool(turn.verdict)
    for cue in turn.cues:
        yield f"says {cue}", 1


def _reception(turn: Turn, sequel: _Sequel) -> Iterator[tuple[str, float]]:
    yield "likes", log1p(turn.post.likes)
    yield "replies", log1p(sequel.replies[turn.index])
    for reaction in turn.reactions:
        yield f"{'asker' if reaction.by_asker else 'other'} answers {reaction.verdict}", 1
    if verdict := sequel.branch_verdicts.get(turn.index):
        yield f"branch ends in {verdict}", 1
    if answer := sequel.next_by_opener:
        asks = any(sentence.asks for sentence in answer.sentences)
        yield "opener next asks", asks
        yield "opener next objects", "but" in answer.cues or "trouble" in answer.cues
        yield "opener next length", log1p(answer.word_count) / 2
        yield f"opener next says {answer.verdict or 'other'}", 1
        yield "opener next is their last", answer is sequel.last_by_opener


def _place(turn: Turn, sequel: _Sequel) -> Iterator[tuple[str, float]]:
    yield "position", log1p(turn.index)
    yield "is last", not sequel.posts
    yield "later posts", log1p(sequel.posts)
    yield "no later help", not sequel.helper_posts
    yield "later advice", log1p(sequel.advice)
    yield "is author's last", turn.speaker not in sequel.speakers
    yield "later own fix", sequel.own_fix
    yield "later success", "worked" in sequel.opener_verdicts
    yield "later failure", "failed" in sequel.opener_verdicts
    if last := sequel.last_by_opener:
        yield f"opener ends with {last.verdict or 'other'}", 1
        yield "opener ends asking", any(sentence.asks for sentence in last.sentences)
