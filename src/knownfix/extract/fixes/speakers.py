"""Tell who wrote each post, even on a copied page that names no authors."""

import re
from collections.abc import Sequence

from knownfix.extract.fixes.turn import Turn

_MENTION = re.compile(r"@(?<![\w.]@)([\w-]{2,40}(?:\.[\w-]{1,40})?)")
_ASKER, _HELPER = "(asker)", "(helper)"
_ASKERS_CUES = frozenset({"worked", "solved", "failed", "progress", "will_try"})


def mentions(turn: Turn) -> list[str]:
    """The names that a post calls on with `@`, in lower case."""
    if "@" not in turn.post.body:
        return []
    prose = (block.text for block in turn.blocks if block.kind == "prose")
    return [name.lower() for text in prose for name in _MENTION.findall(text)]


def name_speakers(turns: Sequence[Turn]) -> None:
    """Set each turn's `speaker`. A post with no author is the asker's or a helper's."""
    opening, *replies = turns
    opening.speaker = opening.post.author.lower() or _ASKER
    # A named asker did not write the unsigned posts: those are of deleted accounts.
    guessing = not opening.post.author
    name = _askers_name(opening, replies) if guessing else ""
    for turn in replies:
        is_askers = guessing and _sounds_like_asker(turn, name)
        turn.speaker = turn.post.author.lower() or (_ASKER if is_askers else _HELPER)


def _askers_name(opening: Turn, replies: Sequence[Turn]) -> str:
    """Whom the first reply greets."""
    called_on = mentions(opening)
    greeted = mentions(replies[0]) if replies else []
    return next((name for name in greeted if name not in called_on), "")


def _sounds_like_asker(turn: Turn, askers_name: str) -> bool:
    if askers_name and (names := mentions(turn)):
        return askers_name not in names
    if not _ASKERS_CUES.isdisjoint(turn.cues):
        return turn.index > 1 or "solved" in turn.cues
    return not turn.advises and turn.index > 1 and (bool(turn.errors) or "thanks" in turn.cues)
