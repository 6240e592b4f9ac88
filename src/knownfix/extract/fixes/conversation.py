"""Follow a thread from post to post: who has which error, and what they say of each reply."""

from collections import deque
from collections.abc import Mapping, Sequence

from knownfix.extract.fixes.cues import words_in
from knownfix.extract.fixes.reports import Reports
from knownfix.extract.fixes.speakers import mentions, name_speakers
from knownfix.extract.fixes.turn import ReadPost, Turn, read_turn, verdict_of
from knownfix.thread import Mark, Thread

# A verdict that names no post is about one of the last few that offered something.
_OFFERS_IN_MIND = 6
_QUOTE_OPENING = 40


class Conversation:
    """The turns of a thread's people, linked to one another. There is at least one."""

    def __init__(
        self, thread: Thread, posts: Sequence[ReadPost], marks: Mapping[str, Mark]
    ) -> None:
        turns = [
            read_turn(index, read, marks.get(read.post.key))
            for index, read in enumerate(_as_spoken(thread, posts, marks))
        ]
        self.thread = thread
        # GitHub nests one level deep, so a reply may answer any post of its parent's branch.
        self.has_branches = thread.source.kind == "github"
        self.is_issue = self.has_branches and "/discussions/" not in thread.url
        self.turns = turns
        self.opening = turns[0]
        self.reports = Reports(self.opening)
        self._offers: deque[Turn] = deque(maxlen=_OFFERS_IN_MIND)
        self._replies: dict[str, Turn] = {}
        self._latest_by: dict[str, Turn] = {}
        self.last_by_asker = self.opening
        name_speakers(turns)
        for turn in turns:
            self._hear(turn)

    def _hear(self, turn: Turn) -> None:
        turn.by_asker = turn is self.opening or self.reports.has_asked(turn.speaker)
        turn.by_opener = turn.speaker == self.opening.speaker
        if turn is not self.opening:
            turn.parent = self._replies.get(turn.post.reply_to)
            self._replies[turn.post.key] = turn
            turn.verdict = verdict_of(turn, repeats_error=self.reports.is_repeated_in(turn))
            turn.addressee = self._addressee(turn)
            self._pass_verdict(turn)
        self.reports.note(turn, last_offer=self._offers[-1] if self._offers else None)
        if turn is not self.opening and (turn.is_marked_fix or self._offers_help(turn)):
            self._offers.append(turn)
        self._latest_by[turn.speaker] = turn

    def _offers_help(self, turn: Turn) -> bool:
        if turn.by_opener and not turn.tells_own_fix:
            return "workaround" in turn.cues
        return not turn.is_chatter

    def _pass_verdict(self, turn: Turn) -> None:
        if not turn.verdict and self._bears_out_last_offer(turn):
            turn.verdict, turn.agrees, turn.addressee = "worked", True, self._offers[-1]
        subject = self._subject(turn) if turn.verdict else None
        if subject and not _gives_credit(turn, subject, self.opening):
            subject = None
        turn.unprompted = not self._offers and not self.is_issue
        if turn.by_asker:
            self.last_by_asker = turn
        if subject:
            subject.reactions.append(turn)
        if turn.by_asker and (turn.verdict == "worked" or (subject and turn.verdict == "progress")):
            self.reports.settle(turn, subject or turn)

    def _bears_out_last_offer(self, turn: Turn) -> bool:
        """Whether the asker answers "it works in the new version" with "yes" or "it does"."""
        if not (turn.by_asker and self._offers and turn.sentences) or "but" in turn.cues:
            return False
        offer, first = self._offers[-1], turn.sentences[0]
        agrees = "yes" in first.cues or " ".join(first.words) in ("it is", "it does", "so it does")
        claimed = "works" in offer.cues or "released" in offer.cues
        asked = offer.questions or turn.questions
        return agrees and claimed and not asked and offer.index == turn.index - 1

    def _addressee(self, turn: Turn) -> Turn | None:
        named = (self._latest_by.get(name) for name in mentions(turn) if name != turn.speaker)
        return self._quoted(turn) or next(filter(None, named), None) or turn.parent

    def _quoted(self, turn: Turn) -> Turn | None:
        # A mail quotes the whole exchange, and its headers say better what it answers.
        quote = next((block.text for block in turn.blocks if block.kind == "quote"), "")
        opening = quote.strip()[:_QUOTE_OPENING].partition("\n")[0]
        if turn.post.markup == "mail" or len(opening) < 15:
            return None
        for offer in reversed(self._offers):
            if any(opening in block.text for block in offer.blocks if block.kind != "quote"):
                return offer
        return None

    def _subject(self, turn: Turn) -> Turn | None:
        """The post that a verdict is about."""
        offers = [offer for offer in self._offers if offer.speaker != turn.speaker]
        if addressee := turn.addressee:
            return self._addressed_offer(turn, addressee, offers)
        spoke_last = self._latest_by.get(turn.speaker, self.opening)
        unanswered = [offer for offer in offers if offer.index > spoke_last.index]
        previous = self.turns[turn.index - 1]
        if not unanswered and turn.is_content and _is_leading_question(previous):
            return previous
        if not unanswered and turn.verdict == "thanks":
            return None
        return _most_alike(turn, unanswered or offers[-1:])

    def _addressed_offer(self, turn: Turn, addressee: Turn, offers: list[Turn]) -> Turn | None:
        if addressee is turn.parent and self.has_branches:
            branch = [offer for offer in offers if offer.parent is addressee]
            addressee = branch[-1] if branch else addressee
        if addressee.speaker == turn.speaker or addressee is self.opening:
            return offers[-1] if offers else None
        if addressee.is_chatter and not addressee.is_marked_fix:
            if turn.is_content and _is_leading_question(addressee):
                return addressee
            return next((o for o in reversed(offers) if o.speaker == addressee.speaker), None)
        return addressee


def _as_spoken(
    thread: Thread, posts: Sequence[ReadPost], marks: Mapping[str, Mark]
) -> list[ReadPost]:
    """The opening post, blank if it is hidden, then what people replied, in order of time."""
    first = thread.posts[0]
    opening = posts[0] if posts and posts[0].post is first else ReadPost(first, (), ())
    replies = [
        read
        for read in posts
        if read is not opening
        and (read.post.role != "bot" or read.post.accepted or read.post.key in marks)
    ]
    if all(read.post.created_at for read in replies):
        replies.sort(key=lambda read: read.post.created_at)
    return [opening, *replies]


def _is_leading_question(turn: Turn) -> bool:
    """Such as "is the cable plugged in?", which is a fix if the asker then says thanks."""
    is_request = not turn.cues.isdisjoint(("asks_more", "ping", "same"))
    return turn.questions > 0 and not (turn.by_asker or is_request)


def _gives_credit(turn: Turn, offer: Turn, question: Turn) -> bool:
    """An "I solved it" confirms an offer only if it takes up its words, or just says thanks."""
    if turn.verdict != "worked" or not turn.cues & {"solved", "realised"}:
        return True
    is_grateful = "thanks" in turn.cues or "praise" in turn.cues
    if is_grateful and ("worked" in turn.cues or not turn.tells_own_fix):
        return True
    shared = _stems(turn) & _stems(offer) - _stems(question)
    return len(shared) > turn.word_count // 30 + (not is_grateful)


def _most_alike(turn: Turn, offers: Sequence[Turn]) -> Turn | None:
    """The offer whose words a verdict takes up, else the last that gives advice."""
    if len(offers) < 2:
        return offers[0] if offers else None
    said = _stems(turn)

    def likeness(offer: Turn) -> tuple[int, int]:
        named = offer.speaker.partition(" ")[0][:5] in said
        shared = min(len(said & _stems(offer)), 3) if turn.word_count < 60 else 0
        return 4 * named + 2 * offer.is_marked_fix + shared + 2 * offer.advises, offer.index

    return max(offers, key=likeness)


def _stems(turn: Turn) -> set[str]:
    words = [word for sentence in turn.sentences for word in sentence.words]
    code = [block.text[:200] for block in turn.blocks[:20] if block.kind == "code"]
    return {word[:5] for word in words + words_in(" ".join(code)) if len(word) > 4} - {"thank"}
