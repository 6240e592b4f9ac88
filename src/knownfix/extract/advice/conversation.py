"""Classify each post of a thread, and link it to the posts that it answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import log1p
from typing import NamedTuple

from knownfix.extract.advice.excerpts import own_words, update_in
from knownfix.extract.advice.roles import NO_ROLES, RoleModel, Roles, role_terms, words_of
from knownfix.model.error import Error
from knownfix.model.scorer import Features, Scorer
from knownfix.model.thread import Block, Link, Mark, Post, Thread, is_placeholder

LIKELY = 0.5
_LEAST_REACTION = 0.1
_RECENT_REPLIES = 12  # a reaction that names no post is about one of the last few
_QUOTE_OPENING, _SHORTEST_QUOTE = 40, 15
_MENTION = re.compile(r"@(?<![\w.]@)([\w-]{2,40}(?:\.[\w-]{1,40})?)")
_KEYWORD = re.compile(r"\w{4,}|#\d+")
_STEM = 6
_ASKER, _HELPER = "(asker)", "(helper)"


class ReadPost(NamedTuple):
    """A post as plain text, with its errors, the most telling first."""

    post: Post
    blocks: Sequence[Block]
    errors: Sequence[Error]


@dataclass(eq=False)
class Turn:
    """A post in its conversation, which fills in the fields that have a default."""

    index: int  # in order of time; the opening post is 0
    post: Post
    blocks: Sequence[Block]
    own: list[Block]  # without quotations
    errors: Sequence[Error]
    mark: Mark | None

    speaker: str = ""
    by_opener: bool = False
    tags: tuple[str, ...] = ()  # what the role model is told besides its words
    roles: Roles = NO_ROLES
    parent: "Turn | None" = None  # the reply under which the source shows it
    addressee: "Turn | None" = None  # the post that it quotes or names
    subject: "Turn | None" = None  # the reply whose advice it most likely reacts to
    # The later posts that may react to it, each with the chance that it does.
    reactions: list[tuple["Turn", float]] = field(default_factory=list)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.own)

    @cached_property
    def keywords(self) -> frozenset[str]:
        text = " ".join([block.text[:1000] for block in self.own[:20]]).lower()
        return frozenset([word[:_STEM] for word in _KEYWORD.findall(text)])

    @cached_property
    def update(self) -> list[Block]:
        return update_in(self.own)

    @cached_property
    def mentions(self) -> list[str]:
        prose = [block.text for block in self.own if block.kind == "prose" and "@" in block.text]
        return [name.lower() for text in prose for name in _MENTION.findall(text)]

    @property
    def branch(self) -> "Turn":
        """The top-level reply that it stands under, or itself."""
        return self.parent or self

    @property
    def has_code(self) -> bool:
        return any(block.kind == "code" for block in self.own)

    @property
    def is_voted_answer(self) -> bool:
        """Whether it is an answer that readers vote on, and not a comment."""
        return "is:voted answer" in self.tags

    @property
    def is_refused(self) -> bool:
        return self.mark == "not_fix"

    @property
    def is_marked(self) -> bool:
        return self.mark == "fix" or (self.post.accepted and not self.mark)

    def confirmation(self) -> tuple["Turn | None", float]:
        """The post that most likely says that this one worked, and the chance that any does."""
        return _likeliest([(turn, p * turn.roles.success) for turn, p in self.reactions])

    def objection(self) -> tuple["Turn | None", float]:
        """The same for a report that it failed, unless its author took that back."""
        last_success = {
            t.speaker: t.index for t, p in self.reactions if p * t.roles.success > LIKELY
        }
        standing = [(t, p) for t, p in self.reactions if t.index >= last_success.get(t.speaker, 0)]
        return _likeliest([(turn, p * turn.roles.failed) for turn, p in standing])


class Conversation:
    """The opening post and what people replied. An "Update:" in the question is the last reply."""

    def __init__(
        self, thread: Thread, posts: Sequence[ReadPost], marks: Mapping[str, Mark]
    ) -> None:
        self.thread, self.marks = thread, marks
        traits = thread.source.traits
        self.is_issue = traits.is_tracker and "/discussions/" not in thread.url
        # Replies nest one level deep, so one may answer any post of its parent's branch.
        self.has_branches = traits.nests_replies and not self.is_issue
        self.ranks_by_votes = traits.ranks_by_votes
        self.turns = [
            Turn(index, post, blocks, own_words(post, blocks), errors, marks.get(post.key))
            for index, (post, blocks, errors) in enumerate(_in_order(posts, marks))
        ]
        self.opening, *self.replies = self.turns
        self.opening.speaker = self.opening.post.author.lower() or _ASKER
        self.opening.by_opener = True
        for turn in self.replies:
            turn.tags = tuple(self._tags(turn))

    def classify(self, model: RoleModel) -> None:
        """Give each reply its roles, its speaker and its addressee."""
        by_key: dict[str, Turn] = {}
        latest_by: dict[str, Turn] = {}
        for turn in self.replies:
            turn.roles = model.roles(role_terms(turn.words, turn.tags))
            if turn.update:  # its author's last word
                later = model.roles(role_terms(words_of(turn.update), turn.tags))
                turn.roles = later if later.success > LIKELY else turn.roles
            turn.speaker = self._speaker(turn)
            turn.by_opener = turn.speaker == self.opening.speaker
            turn.parent = by_key.get(turn.post.reply_to)
            named = (latest_by.get(name) for name in turn.mentions if name != turn.speaker)
            turn.addressee = self._quoted_by(turn) or next(filter(None, named), None)
            turn.subject, turn.reactions = None, []
            by_key[turn.post.key] = latest_by[turn.speaker] = turn

    def link_reactions(self, model: Scorer) -> None:
        """Find the reply that each "thanks", "that worked" or "still fails" is about."""
        for turn in self.replies:
            if turn.roles.reaction < _LEAST_REACTION or not (subjects := self.subjects(turn)):
                continue
            alone = model.chances([*subjects.values()])
            chances = dict(zip(subjects, (alone / max(alone.sum(), 1)).tolist(), strict=True))
            for subject, chance in chances.items():
                subject.reactions.append((turn, chance))
            best = max(chances, key=chances.__getitem__)
            turn.subject = best if chances[best] > LIKELY else None

    def subjects(self, turn: Turn) -> dict[Turn, Features]:
        """The earlier replies that a reaction may be about, each with its features."""
        recent = self.turns[max(turn.index - _RECENT_REPLIES, 1) : turn.index]
        older = {turn.addressee, turn.parent}.difference(recent)
        earlier = [*sorted(filter(None, older), key=lambda other: other.index), *recent]
        said, found = turn.keywords - self.opening.keywords, dict[Turn, Features]()
        offers = own_posts = 0.0
        for other in reversed(earlier):
            if other.speaker == turn.speaker:
                own_posts += 1
                continue
            shared = len(said & other.keywords)
            found[other] = {
                **other.roles._asdict(),
                "reacts": turn.roles.reaction,
                "own_fix": turn.roles.solved,
                "only_thanks": turn.roles.thanks,
                "says_failed": turn.roles.failed,
                "by_opener": turn.by_opener,
                "distance": log1p(turn.index - other.index),
                "is_previous": not found,
                "offers_between": log1p(offers),
                "own_posts_between": log1p(own_posts),
                "is_addressee": turn.addressee is other,
                "addresses_another": turn.addressee not in (None, other),
                "is_named": other.speaker in turn.mentions,
                "is_parent": turn.parent is other and not self.has_branches,
                "has_other_parent": turn.parent not in (None, other) and not self.has_branches,
                "in_other_branch": self.has_branches and turn.branch is not other.branch,
                "was_for_speaker": turn.speaker in other.mentions,
                "shared": log1p(shared),
                "share_of_reaction": shared / (len(said) + 3),
                "share_of_advice": shared / (len(other.keywords) + 3),
                "length": log1p(len(turn.words)),
                "has_code": other.has_code or "CODE" in other.words,
                "has_link": "URL" in other.words or "REF" in other.words,
                "from_opener": other.by_opener,
                "likes": log1p(max(other.post.likes, 0)),
            }
            offers += other.roles.answer
        return found

    def is_link_refused(self, link: Link) -> bool:
        """Whether a moderator refused a link, or the comment whose author and time it bears."""
        if link.url in self.marks:
            return self.marks[link.url] == "not_fix"
        refused = (post for post in self.thread.posts if self.marks.get(post.key) == "not_fix")
        origin = link.author, link.created_at
        return bool(link.created_at) and any((p.author, p.created_at) == origin for p in refused)

    def _tags(self, turn: Turn) -> list[str]:
        opener, post = self.opening.post.author, turn.post
        known = {error.signature for error in self.opening.errors}
        facts = {
            "by:opener": post is self.opening.post or (opener and post.author == opener),
            "by:other": opener and post.author != opener,
            "by:staff": post.role == "staff",
            "in:tracker": self.is_issue,
            "is:first": turn.index == 1,
            "is:last": turn is self.turns[-1],
            "is:voted answer": self.ranks_by_votes and not post.reply_to,
            "has:code": turn.has_code,
            "has:link": any(block.links for block in turn.own),
            "has:old error": any(error.signature in known for error in turn.errors),
            "has:new error": any(error.signature not in known for error in turn.errors),
        }
        return [tag for tag, is_so in facts.items() if is_so]

    def _speaker(self, turn: Turn) -> str:
        """On a copied page that names no authors, a post is the asker's or a helper's."""
        if turn.post.author or self.opening.post.author:
            return turn.post.author.lower() or _HELPER  # an account that was deleted
        if turn.post is self.opening.post:
            return _ASKER
        # The first reply greets the asker, and nobody greets themselves.
        greeted = [name for name in self.replies[0].mentions if name not in self.opening.mentions]
        if greeted and turn.mentions:
            return _HELPER if greeted[0] in turn.mentions else _ASKER
        return _ASKER if turn.roles.reaction + turn.roles.problem > LIKELY else _HELPER

    def _quoted_by(self, turn: Turn) -> Turn | None:
        """The reply that a post's first quotation comes from. A mail's headers say it better."""
        quote = next((block.text for block in turn.blocks if block.kind == "quote"), "")
        opening = quote.strip()[:_QUOTE_OPENING].partition("\n")[0]
        if len(opening) < _SHORTEST_QUOTE or turn.post.markup == "mail":
            return None
        recent = reversed(self.turns[max(turn.index - 4 * _RECENT_REPLIES, 1) : turn.index])
        return next((t for t in recent if any(opening in block.text for block in t.own)), None)


def _in_order(posts: Sequence[ReadPost], marks: Mapping[str, Mark]) -> list[ReadPost]:
    """The posts by time and without bots', and last any update to the question."""
    opening, *others = posts
    replies = [
        read
        for read in others
        if read.post.role != "bot" or read.post.accepted or read.post.key in marks
    ]
    if all(read.post.created_at for read in replies):
        replies.sort(key=lambda read: read.post.created_at)
    if is_placeholder(opening.post):  # its asker is hidden too, but is often the second to reply
        authors = [*dict.fromkeys(read.post.author for read in replies), "", ""]
        opening = opening._replace(post=replace(opening.post, author=authors[1]))
    update = update_in(opening.blocks)
    if update:
        replies.append(ReadPost(opening.post, update, ()))
    return [opening, *replies]


def _likeliest(chances: Sequence[tuple[Turn, float]]) -> tuple[Turn | None, float]:
    return max(chances, key=lambda pair: pair[1], default=(None, 0.0))
