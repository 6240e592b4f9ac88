"""One post as a move in a conversation: what it says, and what was said of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from knownfix.extract.fixes.cues import Sentence, sentences_in, stems_of, words_in
from knownfix.model.error import Error
from knownfix.model.thread import Block, Mark, Post

# "progress" means that the error gave way to another.
Verdict = Literal["worked", "progress", "failed", "will_try", "thanks", ""]

# People give their advice and their verdict at either end of a long post, and a question shows
# its kind in even less.
_CHARACTERS_AT_EACH_END_OF_REPLY = 800
_CHARACTERS_AT_EACH_END_OF_QUESTION = 300
WORDS_OF_A_BRIEF_POST = 25
# A post that opens with a command, unfenced.
_COMMAND = re.compile(
    r"\$ \w|sudo \w|export [A-Z_]+=|(?!i |we |any |please )[a-z][\w.-]{0,20}"
    r" (?:--?[a-z]|(?:install|uninstall|update|upgrade|clean|pull|prune)\b(?![,.?]))"
)
_ADVICE = frozenset({"advice", "remedy", "workaround", "released", "elsewhere"})


class ReadPost(NamedTuple):
    """A post as plain text, with its errors, the most telling first."""

    post: Post
    blocks: Sequence[Block]
    errors: Sequence[Error]


@dataclass(eq=False)
class Turn:
    """A post and what it says. `Conversation` fills in the fields that have a default."""

    index: int  # in order of time; the opening post is 0
    post: Post
    blocks: Sequence[Block]
    errors: Sequence[Error]
    mark: Mark | None
    sentences: list[Sentence]
    cues: set[str]
    word_count: int
    questions: int
    has_code: bool
    has_link: bool
    advises: bool

    speaker: str = ""
    by_opener: bool = False
    by_asker: bool = False  # by the opener, or by whoever has reported an error
    is_voted_answer: bool = False  # one of the rival answers, and not a comment on one of them
    verdict: Verdict = ""
    vouches: bool = False  # it says firmly, and from experience, that the error is gone
    tells_own_fix: bool = False
    is_chatter: bool = False
    is_content: bool = False
    parent: "Turn | None" = None  # the reply under which the source shows it
    children: list["Turn"] = field(default_factory=list)
    addressee: "Turn | None" = None  # the post that it quotes, names or stands under
    previous: "Turn | None" = None  # the post that it quotes, or that stands just above it
    subject: "Turn | None" = None  # the post that its verdict is about
    confirmation: "Turn | None" = None  # the first post to vouch for this one
    reactions: list["Turn"] = field(default_factory=list)  # later verdicts on this post

    @property
    def is_brief(self) -> bool:
        return self.word_count < WORDS_OF_A_BRIEF_POST

    @property
    def refused(self) -> bool:
        return self.mark == "not_fix"

    @property
    def is_marked_fix(self) -> bool:
        return self.mark == "fix" or (self.post.accepted and not self.mark)

    @cached_property
    def stems(self) -> frozenset[str]:
        code = " ".join([block.text[:200] for block in self.blocks[:20] if block.kind == "code"])
        prose = [word for sentence in self.sentences for word in sentence.words]
        return stems_of(prose + words_in(code))

    @property
    def shows_code(self) -> bool:
        """Whether it has code, if only a name within a sentence."""
        return self.has_code or "`" in self.post.body or "<code>" in self.post.body

    @property
    def has_substance(self) -> bool:
        return self.advises or self.says("hint", "cause", "explains", "pointer")

    @property
    def seems_to_have_helped(self) -> bool:
        """Whether things went better after it, even if nobody vouches for it."""
        return any(reaction.verdict in ("worked", "progress") for reaction in self.reactions)

    def says(self, *cues: str) -> bool:
        """Whether it has any of these cues."""
        return not self.cues.isdisjoint(cues)

    def objection(self) -> "Turn | None":
        """The last post to say that this one failed, unless its author took that back."""
        last_words = {r.speaker: r for r in self.reactions if r.verdict in ("worked", "failed")}
        failures = [turn for turn in last_words.values() if turn.verdict == "failed"]
        return max(failures, key=lambda turn: turn.index, default=None)


def read_turn(index: int, read: ReadPost, mark: Mark | None = None) -> Turn:
    post, blocks, errors = read
    prose = [block for block in blocks if block.kind == "prose"]
    reach = _CHARACTERS_AT_EACH_END_OF_REPLY if index else _CHARACTERS_AT_EACH_END_OF_QUESTION
    text = "\n\n".join([block.text for block in prose])
    sentences = sentences_in(_ends(text, reach))
    cues = {cue for sentence in sentences for cue in sentence.cues}
    return Turn(
        index=index,
        post=post,
        blocks=blocks,
        errors=errors,
        mark=mark,
        sentences=sentences,
        cues=cues,
        word_count=sum([len(sentence.words) for sentence in sentences]),
        questions=sum([sentence.asks for sentence in sentences]),
        has_code="code" in [block.kind for block in blocks] or bool(_COMMAND.match(text)),
        has_link=any(block.links for block in prose),
        advises=not _ADVICE.isdisjoint(cues),
    )


def _ends(text: str, reach: int) -> str:
    return text if len(text) <= 2 * reach else f"{text[:reach]}\n\n{text[-reach:]}"
