"""The fix that an asker adds to their own question, after "Update:" or "Solved:"."""

import re
from collections.abc import Sequence

from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.turn import ReadPost, Turn, read_turn
from knownfix.extract.fixes.verdicts import tells_own_fix, verdict_of
from knownfix.extract.fixes.vouching import vouches
from knownfix.model.fix import Fix
from knownfix.model.thread import Block

_CONFIDENCE = 0.8
_LABEL = re.compile(
    r"(?:\n[ *_#\[(-]{0,6}|\. )(?:(?:final )?(?:edit(?:ed)?|updated?|upd)(?: ?#?\d{1,2})?"
    r"|(?P<success>(?:re)?solved|fixed|solution(?=[*_]{0,2}:)))"
    r"(?: ?\([^()\n]{0,30}\))?[*_]{0,2} ?(?:[:\]!–—]|- |\n)",
    re.IGNORECASE,
)


def edited_in_fix(opening: Turn) -> Fix | None:
    added, says_solved = _addition(opening.blocks)
    if opening.refused or not added:
        return None
    edit = read_turn(1, ReadPost(opening.post, added, ()))
    edit.by_asker = True
    if says_solved:
        edit.cues.add("solved")
    edit.verdict = verdict_of(edit) or ("worked" if says_solved else "")
    if "proposal" in edit.cues or not (vouches(edit) or says_solved):
        return None
    if not tells_own_fix(edit, unprompted=True):
        return None
    signatures = tuple(error.signature for error in opening.errors)
    return fix_of(edit, "self_solved", _CONFIDENCE, signatures)


def _addition(blocks: Sequence[Block]) -> tuple[list[Block], bool]:
    """The blocks from the first label on, and whether the label itself claims success."""
    for index, block in enumerate(blocks):
        text = f"\n{block.text}\n" if block.kind == "prose" else ""
        if label := _LABEL.search(text):
            rest = block._replace(text=text[label.start() + 1 :].strip())
            return [rest, *blocks[index + 1 :]], bool(label["success"])
    return [], False
