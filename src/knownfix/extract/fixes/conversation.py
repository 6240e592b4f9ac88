"""Follow a thread from post to post: who has which error, and what they say of each reply."""

from collections import deque
from collections.abc import Mapping, Sequence
from functools import cached_property

from knownfix.extract.fixes import credit, verdicts
from knownfix.extract.fixes.question import Purpose, purpose_of
from knownfix.extract.fixes.reports import Reports
from knownfix.extract.fixes.speakers import mentions, name_speakers
from knownfix.extract.fixes.turn import ReadPost, Turn, read_turn
from knownfix.extract.fixes.vouching import vouches
from knownfix.model.thread import Link, Mark, Thread

# A verdict that names no post is about one of the last few that offered something.
_OFFERS_IN_MIND = 6
# A confirmation this short repeats the advice, and is no fix of its own.
_WORDS_OF_AN_ECHO = 20


class Conversation:
    """The turns of a thread's people, linked to one another. There is at least one."""

    def __init__(
        self, thread: Thread, posts: Sequence[ReadPost], marks: Mapping[str, Mark]
    ) -> None:
        self.thread, self.marks = thread, marks
        traits = thread.source.traits
        # Replies nest one level deep, so one may answer any post of its parent's branch.
        self.has_branches = traits.nests_replies
        self.is_issue = traits.is_tracker and "/discussions/" not in thread.url
        self.ranks_by_votes = traits.ranks_by_votes
        self.turns = [
            read_turn(index, read, marks.get(read.post.key))
            for index, read in enumerate(_as_spoken(posts, marks))
        ]
        name_speakers(self.turns)
        self.opening, *self.replies = self.turns
        self.opening.by_opener = self.opening.by_asker = True
        self.last_by_asker = self.opening
        self.reports = Reports(self.opening, has_branches=self.has_branches)
        self._offers: deque[Turn] = deque(maxlen=_OFFERS_IN_MIND)
        self._replies_by_key: dict[str, Turn] = {}
        self._latest_by = {self.opening.speaker: self.opening}
        for turn in self.replies:
            self._link(turn)
            self._judge(turn)
            self._pass_verdict(turn)
            self._remember(turn)

    @cached_property
    def purpose(self) -> Purpose:
        return purpose_of(self.thread, self.opening)

    def has_problem_for(self, turn: Turn) -> bool:
        """Whether there is anything for a reply to fix: the thread's question, or an error."""
        return self.is_issue or self.purpose != "news" or bool(self.reports.solved_by(turn))

    def is_struck(self, link: Link) -> bool:
        """Whether a moderator refused a link, or the comment whose author and time it bears."""
        if link.url in self.marks:
            return self.marks[link.url] == "not_fix"
        refused = (post for post in self.thread.posts if self.marks.get(post.key) == "not_fix")
        origin = link.author, link.created_at
        return bool(link.created_at) and any((p.author, p.created_at) == origin for p in refused)

    def _link(self, turn: Turn) -> None:
        turn.by_opener = turn.speaker == self.opening.speaker
        turn.by_asker = self.reports.has_asked(turn.speaker)
        turn.is_voted_answer = self.ranks_by_votes and not turn.post.reply_to
        turn.parent = self._replies_by_key.get(turn.post.reply_to)
        siblings = turn.parent.children if turn.parent and self.has_branches else []
        before = siblings[-1] if siblings else turn.parent or self.turns[turn.index - 1]
        if turn.parent:
            turn.parent.children.append(turn)
        named = [self._latest_by.get(name) for name in mentions(turn) if name != turn.speaker]
        quoted = credit.quoted_offer(turn, self._offers)
        turn.addressee = quoted or next(filter(None, named), turn.parent)
        is_new_branch = self.has_branches and not (self.is_issue or turn.parent)
        turn.previous = quoted or (None if is_new_branch else before)

    def _judge(self, turn: Turn) -> None:
        if turn.is_voted_answer:
            turn.tells_own_fix = turn.vouches = turn.by_opener
            return
        turn.verdict = verdicts.verdict_of(turn, repeats_error=self.reports.is_repeated_in(turn))
        unprompted = not (self._offers or self.is_issue)
        turn.tells_own_fix = verdicts.tells_own_fix(turn, unprompted=unprompted)
        previous = self.turns[turn.index - 1]
        if not turn.verdict and previous in self._offers and verdicts.bears_out(turn, previous):
            turn.verdict, turn.addressee = "worked", previous
        turn.vouches = vouches(turn)
        turn.is_chatter = verdicts.is_chatter(turn)
        turn.is_content = verdicts.is_content(turn)

    def _pass_verdict(self, turn: Turn) -> None:
        subject = self._subject(turn) if turn.verdict else None
        if subject and credit.is_about(turn, subject, self.opening):
            turn.subject = subject
            subject.reactions.append(turn)
            if turn.verdict in ("worked", "progress"):
                turn.tells_own_fix &= turn.has_code or turn.word_count > _WORDS_OF_AN_ECHO
                if not subject.confirmation and credit.confirms(turn, subject, self.opening):
                    subject.confirmation = turn
                self.reports.settle(turn, subject)
        elif turn.verdict == "worked":
            self.reports.settle(turn, turn)

    def _remember(self, turn: Turn) -> None:
        if not turn.is_voted_answer:
            self.reports.note(turn, last_offer=self._offers[-1] if self._offers else None)
        if turn.is_marked_fix or _offers_help(turn):
            self._offers.append(turn)
        if turn.by_asker:
            self.last_by_asker = turn
        self._replies_by_key[turn.post.key] = turn
        self._latest_by[turn.speaker] = turn

    def _subject(self, turn: Turn) -> Turn | None:
        """The post that a verdict is about."""
        if self.ranks_by_votes:
            return turn.parent if turn.parent and turn.parent.speaker != turn.speaker else None
        offers = [offer for offer in self._offers if offer.speaker != turn.speaker]
        if turn.addressee:
            return self._addressed_offer(turn, turn.addressee, offers)
        spoke_last = self._latest_by.get(turn.speaker, self.opening)
        if unanswered := [offer for offer in offers if offer.index > spoke_last.index]:
            return credit.most_alike(turn, unanswered)
        previous = self.turns[turn.index - 1]
        if turn.is_content and credit.is_leading_question(previous):
            return previous
        return offers[-1] if offers and turn.verdict != "thanks" else None

    def _addressed_offer(self, turn: Turn, addressee: Turn, offers: list[Turn]) -> Turn | None:
        if addressee is turn.parent and self.has_branches:
            addressee = next((o for o in reversed(offers) if o.parent is addressee), addressee)
        if addressee.speaker == turn.speaker or addressee is self.opening:
            return offers[-1] if offers else None
        if not addressee.is_chatter or addressee.is_marked_fix:
            return addressee
        if turn.is_content and credit.is_leading_question(addressee):
            return addressee
        return next((o for o in reversed(offers) if o.speaker == addressee.speaker), None)


def _offers_help(turn: Turn) -> bool:
    if turn.by_opener:
        return turn.tells_own_fix or "workaround" in turn.cues
    return not turn.is_chatter


def _as_spoken(posts: Sequence[ReadPost], marks: Mapping[str, Mark]) -> list[ReadPost]:
    """The opening post, then what people replied, in order of time."""
    opening, *others = posts
    replies = [
        read
        for read in others
        if read.post.role != "bot" or read.post.accepted or read.post.key in marks
    ]
    if all(read.post.created_at for read in replies):
        replies.sort(key=lambda read: read.post.created_at)
    return [opening, *replies]
