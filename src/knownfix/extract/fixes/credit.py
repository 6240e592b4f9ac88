"""Find the post that a verdict is about, when "that worked" does not say."""

from collections.abc import Sequence

from knownfix.extract.fixes.cues import STEM
from knownfix.extract.fixes.turn import Turn
from knownfix.extract.fixes.verdicts import gives_the_means, tells_own_failure

_CHANGES = frozenset({"url", "patch", "pr", "commit"})
_QUOTE_OPENING, _SHORTEST_QUOTE = 40, 15
# In a long post, one word in this many is shared with any other post by chance.
_WORDS_PER_CHANCE_MATCH = 30


def quoted_offer(turn: Turn, offers: Sequence[Turn]) -> Turn | None:
    """The offer that a post's first quotation comes from."""
    quotes = [block.text for block in turn.blocks if block.kind == "quote"]
    # A mail quotes the whole exchange, and its headers say better what it answers.
    if not quotes or turn.post.markup == "mail":
        return None
    opening = quotes[0].strip()[:_QUOTE_OPENING].partition("\n")[0]
    for offer in reversed(offers) if len(opening) >= _SHORTEST_QUOTE else ():
        if any(opening in block.text for block in offer.blocks if block.kind != "quote"):
            return offer
    return None


def most_alike(turn: Turn, offers: Sequence[Turn]) -> Turn | None:
    """The offer whose author or words a verdict takes up, else the last that gives advice."""
    if len(offers) < 2:
        return offers[0] if offers else None
    said = turn.stems
    is_brief = turn.word_count < 2 * _WORDS_PER_CHANCE_MATCH

    def likeness(offer: Turn) -> tuple[int, int]:
        named = offer.speaker.partition(" ")[0][:STEM] in said
        shared = min(len(said & offer.stems), 3) if is_brief and said else 0
        return 4 * named + 2 * offer.is_marked_fix + 2 * offer.advises + shared, offer.index

    return max(offers, key=likeness)


def is_about(turn: Turn, offer: Turn, question: Turn) -> bool:
    """Whether a verdict bears on the offer before it, and not on something else."""
    if turn.verdict == "failed" and offer.seems_to_have_helped:
        # After a success, threads go on to other troubles.
        return any(map(tells_own_failure, turn.sentences))
    if turn.verdict == "worked" and _has_another_fix_in_mind(turn):
        return _gives_credit(turn, offer, question)
    return True


def confirms(turn: Turn, offer: Turn, question: Turn) -> bool:
    """Whether a post vouches for an offer. One that tells how must take up the offer's words."""
    if not (turn.vouches and turn.tells_own_fix and gives_the_means(turn)):
        return turn.vouches
    return (
        len(turn.stems & offer.stems - question.stems) > turn.word_count // _WORDS_PER_CHANCE_MATCH
    )


def is_leading_question(turn: Turn) -> bool:
    """Such as "is the cable plugged in?", which is a fix if the asker then says thanks."""
    return turn.questions > 0 and not (turn.by_asker or turn.says("asks_more", "ping", "same"))


def _has_another_fix_in_mind(turn: Turn) -> bool:
    """Both "I solved it" and "my patch fixes this" may owe nothing to the post above."""
    if turn.tells_own_fix or turn.says("solved", "realised"):
        return True
    claims = [sentence for sentence in turn.sentences if "worked" in sentence.cues]
    return not turn.says("yes") and any(not _CHANGES.isdisjoint(s.words) for s in claims)


def _gives_credit(turn: Turn, offer: Turn, question: Turn) -> bool:
    """An "I solved it" confirms an offer only if it takes up its words, or just says thanks."""
    if any("myself" in s.words and "solved" in s.cues for s in turn.sentences):
        return False
    is_grateful = turn.says("thanks", "praise")
    if is_grateful and ("worked" in turn.cues or not turn.tells_own_fix):
        return True
    shared = turn.stems & offer.stems - question.stems
    return len(shared) > turn.word_count // _WORDS_PER_CHANCE_MATCH + (not is_grateful)
