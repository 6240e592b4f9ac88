"""The fix that an asker adds to their own question, after "Update:" or "Solved:"."""

import re
from dataclasses import replace

from knownfix.extract.fix import Fix
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.turn import ReadPost, read_turn, verdict_of
from knownfix.thread import Block

_CONFIDENCE = 0.8
_LABEL = re.compile(
    r"^[ *_#\[(-]{0,6}(?:(?:final )?(?:edit|update|upd)(?:ed|d)?(?: ?#?\d{1,2})?|"
    r"(?P<success>(?:re)?solved|fixed|solution))(?: ?\([^()\n]{0,30}\))?[*_]{0,2} ?(?:[:\]!.–—-]|$)",
    re.IGNORECASE | re.MULTILINE,
)


def edited_in_fix(conversation: Conversation) -> Fix | None:
    opening = conversation.opening
    if opening.refused or opening.cues.isdisjoint(
        ("edit", "solved", "worked", "released", "realised")
    ):
        return None
    for index, block in enumerate(opening.blocks):
        label = _LABEL.search(block.text) if block.kind == "prose" else None
        if label and (index or label.start() or "solution" not in label[0].lower()):
            added = [block._replace(text=block.text[label.start() :]), *opening.blocks[index + 1 :]]
            return _fix_in(added, bool(label["success"]), conversation)
    return None


def _fix_in(added: list[Block], says_solved: bool, conversation: Conversation) -> Fix | None:
    opening = conversation.opening
    edit = read_turn(0, ReadPost(opening.post, added, ()))
    edit.by_asker = True
    if says_solved:
        edit.cues.add("solved")
    edit.verdict = verdict_of(edit, repeats_error=False) or ("worked" if says_solved else "")
    if not edit.tells_own_fix or "proposal" in edit.cues:
        return None
    fix = fix_of(edit, "self_solved", _CONFIDENCE, ())
    return replace(fix, signatures=tuple(error.signature for error in opening.errors))
