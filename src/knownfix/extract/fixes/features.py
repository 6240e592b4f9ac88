"""Describe each reply of a conversation by the named features that the model weighs."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import log1p

from knownfix.extract.fixes.branches import describe_branches
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.cues import stems_of, words_in
from knownfix.extract.fixes.turn import Turn

Features = dict[str, float]
_Named = Iterator[tuple[str, float]]


class _Rivals:
    """What all the replies of a thread have to be compared with."""

    def __init__(self, conversation: Conversation) -> None:
        replies = conversation.replies
        askers = [turn for turn in replies if turn.by_opener]
        self.last = replies[-1]
        self.first_help = next((turn for turn in replies if not turn.by_opener), None)
        self.contented_at = next((turn.index for turn in askers if turn.is_content), len(replies))
        self.solved_at = next((t.index for t in askers if t.verdict == "worked"), len(replies))
        self.most_likes = max(turn.post.likes for turn in replies)
        self.most_words = max(turn.word_count for turn in replies)
        self.posts_by = Counter(turn.speaker for turn in replies)
        self.questions_at = [turn.index for turn in askers if turn.questions]
        self.thanks_at = [t.index for t in askers if t.says("thanks", "praise", "worked", "solved")]
        self.offers_at = [t.index for t in replies if not (t.by_opener or t.is_chatter)]
        self.question = conversation.opening.stems
        self.title = stems_of(words_in(conversation.thread.title))
        self.most_shared = max(len(turn.stems & self.question) for turn in replies)


@dataclass(slots=True)
class _Afterwards:
    """What came after a post, gathered while walking the thread backwards."""

    question: frozenset[str]  # its stems
    posts: int = 0
    helper_posts: int = 0
    advice: int = 0
    branches: int = 0
    opener_likes: int = 0
    own_fix: bool = False
    confirmed: bool = False
    next_by_opener: Turn | None = None
    last_by_opener: Turn | None = None
    opener_verdicts: set[str] = field(default_factory=set)
    speakers: set[str] = field(default_factory=set)

    def add(self, turn: Turn) -> None:
        self.posts += 1
        self.branches += not turn.parent and not turn.is_chatter
        self.speakers.add(turn.speaker)
        self.confirmed |= turn.seems_to_have_helped
        if turn.by_opener:
            self.next_by_opener = turn
            self.last_by_opener = self.last_by_opener or turn
            self.opener_verdicts.add(turn.verdict)
            self.opener_likes += max(turn.post.likes, 0)
            self.own_fix |= turn.tells_own_fix
        else:
            self.helper_posts += 1
            self.advice += turn.advises


def describe(conversation: Conversation, candidates: Iterable[Turn]) -> list[Features]:
    """The features of each candidate. A name starts with who wrote it: `own` is the opener.

    Where replies nest, each feature also comes as `nested`, so that the habits of that shape
    have weights of their own.
    """
    described: dict[Turn, Features] = {turn: {} for turn in candidates}
    rivals, later = _Rivals(conversation), _Afterwards(conversation.opening.stems)
    is_nested = conversation.has_branches and not conversation.is_issue
    branches = describe_branches(conversation.replies) if is_nested else {}
    for turn in reversed(conversation.replies):
        if turn in described:
            who = "own " if turn.by_opener else "reply "
            named = (*_content(turn), *_among_rivals(turn, rivals), *_aftermath(turn, later))
            described[turn] = {who + name: value for name, value in named if value}
            if branch := branches.get(turn.parent or turn):
                described[turn] |= _nested(described[turn], branch, turn)
        later.add(turn)
    return list(described.values())


def _nested(features: Features, branch: Features, turn: Turn) -> Features:
    prefix = "in branch that " if turn.parent else "opens branch that "
    of_branch = {prefix + name: value for name, value in branch.items() if value}
    return of_branch | {f"nested {name}": value for name, value in features.items()}


def _content(turn: Turn) -> _Named:
    yield "post", 1
    yield "length", log1p(turn.word_count) / 2
    yield "has code", turn.has_code
    yield "shows code", turn.shows_code
    yield "has link", turn.has_link
    yield "names someone", "@" in turn.post.body
    yield "has error", bool(turn.errors)
    yield "asks", turn.questions > 0
    yield "share of questions", turn.questions and turn.questions / len(turn.sentences)
    yield "speaks of you", log1p(sum(sentence.words.count("you") for sentence in turn.sentences))
    yield "speaks of self", log1p(sum(sentence.words.count("i") for sentence in turn.sentences))
    yield "by staff", turn.post.role == "staff"
    yield "is chatter", turn.is_chatter
    yield "tells own fix", turn.tells_own_fix
    yield "vouches", turn.vouches
    yield "is confirmed", turn.confirmation is not None
    yield f"verdict {turn.verdict}", bool(turn.verdict)
    for cue in turn.cues:
        yield f"says {cue}", 1


def _among_rivals(turn: Turn, rivals: _Rivals) -> _Named:
    yield "position", log1p(turn.index)
    yield "answers a reply", turn.parent is not None
    yield "is first help", turn is rivals.first_help
    yield "is longest", turn.word_count == rivals.most_words
    yield "is most liked", 0 < turn.post.likes == rivals.most_likes
    yield "likes", log1p(max(turn.post.likes, 0))
    yield "posts by its author", log1p(rivals.posts_by[turn.speaker])
    yield "replies", log1p(len(turn.children))
    yield "comes after contentment", turn.index > rivals.contented_at
    yield "comes after success", turn.index > rivals.solved_at
    yield "thread ends asking", rivals.last.questions > 0
    yield "thread ends with farewell", "parting" in rivals.last.cues and not rivals.last.by_opener
    yield "earlier questions by opener", log1p(bisect_left(rivals.questions_at, turn.index))
    yield "earlier thanks by opener", log1p(bisect_left(rivals.thanks_at, turn.index))
    yield "earlier offers", log1p(bisect_left(rivals.offers_at, turn.index))
    yield "takes up the title", len(turn.stems & rivals.title) / (len(rivals.title) + 1)
    yield "takes up the question", len(turn.stems & rivals.question) / (rivals.most_shared + 1)
    yield "credits a reply", turn.subject is not None and turn.verdict == "worked"
    if confirmation := turn.confirmation:
        yield "confirmation follows at once", confirmation.index == turn.index + 1
        yield "confirmation is brief", confirmation.is_brief
        yield "confirmation has code", confirmation.shows_code
        yield "confirmation tells own fix", confirmation.tells_own_fix
    for reaction in turn.reactions:
        yield f"{'asker' if reaction.by_asker else 'other'} answers {reaction.verdict}", 1
        yield "asker answers content", reaction.by_asker and reaction.is_content


def _aftermath(turn: Turn, later: _Afterwards) -> _Named:
    yield "is last", not later.posts
    yield "is its author's last", turn.speaker not in later.speakers
    yield "later posts", log1p(later.posts)
    yield "later branches", log1p(later.branches)
    yield "later advice", log1p(later.advice)
    yield "no later help", not later.helper_posts
    yield "later likes for opener", log1p(later.opener_likes)
    yield "later reply confirmed", later.confirmed
    yield "later own fix", later.own_fix
    yield "later success", "worked" in later.opener_verdicts
    yield "later failure", "failed" in later.opener_verdicts
    yield "opener never returns", not later.next_by_opener
    if answer := later.next_by_opener:
        yield f"opener next says {answer.verdict or 'other'}", 1
        yield "opener next vouches", answer.vouches
        yield "opener next takes it up", log1p(len(answer.stems & turn.stems - later.question)) / 2
        yield "opener next asks", answer.questions > 0
        yield "opener next objects", "but" in answer.cues or "trouble" in answer.cues
        yield "opener next pastes", answer.has_code
        yield "opener next length", log1p(answer.word_count) / 2
        yield "opener next is content", answer.is_content
        yield "opener next is their last", answer is later.last_by_opener
    if last := later.last_by_opener:
        yield f"opener ends with {last.verdict or 'other'}", 1
        yield "opener ends vouching", last.vouches
        yield "opener ends taking it up", log1p(len(last.stems & turn.stems - later.question)) / 2
        yield "opener ends asking", last.questions > 0
        yield "opener ends content", last.is_content
        yield "opener ends pasting", last.has_code
        yield "opener ends at length", log1p(last.word_count) / 2
        for cue in last.cues:
            yield f"opener ends saying {cue}", 1
