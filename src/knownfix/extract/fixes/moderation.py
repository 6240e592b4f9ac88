"""What a moderator's word settles: which fix comes first, and for which errors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from knownfix.extract.errors import find_errors
from knownfix.extract.fixes.conversation import Conversation
from knownfix.model.fix import Fix, MarkDetails


def moderated(fix: Fix, conversation: Conversation, details: Mapping[str, MarkDetails]) -> Fix:
    """A fix as the moderator has it, if they marked its post or its change."""
    keys = [fix.url, *(t.post.key for t in conversation.turns if t.post.number == fix.post)]
    key = next((key for key in keys if conversation.marks.get(key) == "fix"), None)
    if key is None:
        return fix
    marked_at, lines = details.get(key, MarkDetails())
    signatures = _signatures(lines, conversation) if lines else fix.signatures
    fix = replace(fix, evidence="moderator", confidence=1.0, signatures=signatures)
    later = (t.post.url for t in conversation.replies if t.post.created_at > marked_at)
    is_news = marked_at and fix.objection_url in later
    return fix if is_news else replace(fix, objection="", objection_url="")


def not_overruled(inferred: Sequence[Fix], recorded: Sequence[Fix]) -> Iterator[Fix]:
    """The inferred fixes, less what they claim for an error that a moderator has settled."""
    rulings = [fix for fix in recorded if fix.evidence == "moderator"]
    settled = {signature for fix in rulings for signature in fix.signatures}
    for fix in inferred:
        left = tuple(signature for signature in fix.signatures if signature not in settled)
        if left or not rulings:
            yield replace(fix, signatures=left)


def _signatures(lines: Sequence[str], conversation: Conversation) -> tuple[str, ...]:
    """A line was kept as extraction once gave it, so it may now be known only by its signature."""
    afresh = {error.signature for line in lines for error in find_errors(line)}
    errors = (error for turn in conversation.turns for error in turn.errors)
    chosen = (e.signature for e in errors if e.line in lines or e.signature in afresh)
    return tuple(dict.fromkeys(chosen))
