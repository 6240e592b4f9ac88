"""Whether a thread asks for anything. An announcement or a showcase has nothing to fix."""

import re
from typing import Literal

from knownfix.extract.fixes.cues import sentences_in
from knownfix.extract.fixes.turn import Turn
from knownfix.model.thread import Thread

Purpose = Literal["trouble", "question", "news"]

_QUESTION_MARK = re.compile(r"\?(?!\w+=)|\N{FULLWIDTH QUESTION MARK}")
_TROUBLE = frozenset({"trouble", "failed", "ping"})
_CHARACTERS_READ = 3000


def purpose_of(thread: Thread, opening: Turn) -> Purpose:
    """Whether a thread was opened to report trouble, to ask something else, or only to tell."""
    if opening.errors:
        return "trouble"
    heading = _cues_in(thread.title) | _cues_in(thread.category)
    if "news" in heading | opening.cues and "?" not in thread.title and "trouble" not in heading:
        return "news"
    if not _TROUBLE.isdisjoint(heading | opening.cues):
        return "trouble"
    prose = "\n\n".join(block.text for block in opening.blocks if block.kind == "prose")
    if not opening.sentences or _QUESTION_MARK.search(f"{thread.title}\n{prose}"):
        return "question"
    cues = heading | _cues_in(prose[:_CHARACTERS_READ])
    return "news" if cues.isdisjoint({"request", "unsure", *_TROUBLE}) else "question"


def _cues_in(text: str) -> set[str]:
    return {cue for sentence in sentences_in(text) for cue in sentence.cues}
