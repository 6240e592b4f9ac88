"""Gather a thread's fixes from every kind of evidence, the strongest first."""

from collections.abc import Sequence

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.edits import edited_in_fix
from knownfix.extract.fixes.inference import inferred_fixes
from knownfix.extract.fixes.marked import marked_fixes
from knownfix.extract.fixes.merged import merged_fixes
from knownfix.extract.fixes.model import Model
from knownfix.model.fix import Fix
from knownfix.model.thread import Link


def find_fixes(conversation: Conversation, links: Sequence[Link], model: Model) -> list[Fix]:
    known = marked_fixes(conversation) + merged_fixes(conversation, links)
    inferred = inferred_fixes(conversation, model, known)
    edit = edited_in_fix(conversation.opening)
    if edit and all(fix.post != edit.post for fix in known):
        inferred.insert(0, edit)
    return known + sorted(inferred, key=lambda fix: -fix.confidence)
