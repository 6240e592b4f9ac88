"""Gather a thread's fixes from every kind of evidence, the strongest first."""

from collections.abc import Mapping, Sequence

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.edits import edited_in_fix
from knownfix.extract.fixes.inference import inferred_fixes
from knownfix.extract.fixes.marked import marked_fixes
from knownfix.extract.fixes.merged import merged_fixes
from knownfix.extract.fixes.model import FixModel
from knownfix.extract.fixes.moderation import moderated, not_overruled
from knownfix.extract.fixes.votes import voted_fixes
from knownfix.model.fix import Fix, MarkDetails


def find_fixes(
    conversation: Conversation, model: FixModel, details: Mapping[str, MarkDetails] | None = None
) -> list[Fix]:
    recorded = marked_fixes(conversation)
    marked = {fix.url for fix in recorded}
    recorded += [fix for fix in merged_fixes(conversation) if fix.url not in marked]
    recorded = [moderated(fix, conversation, details or {}) for fix in recorded]
    if conversation.ranks_by_votes:
        inferred = voted_fixes(conversation, recorded)
    else:
        inferred = inferred_fixes(conversation, model, recorded)
    edit = edited_in_fix(conversation.opening)
    if edit and all(fix.post != edit.post for fix in recorded):
        inferred.insert(0, edit)
    return _best_first(recorded, list(not_overruled(inferred, recorded)))


def _best_first(recorded: Sequence[Fix], inferred: Sequence[Fix]) -> list[Fix]:
    """What is on record leads, unless it is in doubt."""
    leading = [fix for fix in recorded if fix.is_known]
    others = [*(fix for fix in recorded if not fix.is_known), *inferred]
    return [
        fix for group in (leading, others) for fix in sorted(group, key=lambda f: -f.confidence)
    ]
