"""Make a fix of a post: its words, the errors that it solves, and what others said of it."""

from dataclasses import replace

from knownfix.extract.fixes.excerpt import quote_fix, quote_verdict
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Evidence, Fix

# A fix that failed for somebody is still worth trying, but is no longer sure.
_MOST_CONFIDENCE_WHEN_DISPUTED = 0.7


def fix_of(turn: Turn, evidence: Evidence, confidence: float, signatures: tuple[str, ...]) -> Fix:
    fix = Fix(
        url=turn.post.url,
        text=quote_fix(turn.blocks),
        evidence=evidence,
        confidence=round(confidence, 3),
        author=turn.post.author,
        created_at=turn.post.created_at,
        post=turn.post.number,
        signatures=signatures,
    )
    return with_verdicts(fix, turn.confirmation, turn.objection())


def with_sequel(fix: Fix, sequel: Turn) -> Fix:
    """Quote a later reply too, under its address."""
    return replace(fix, text=f"{fix.text}\n\n{sequel.post.url}\n\n{quote_fix(sequel.blocks)}")


def with_verdicts(fix: Fix, confirmation: Turn | None, objection: Turn | None) -> Fix:
    if confirmation:
        words = quote_verdict(confirmation)
        fix = replace(fix, confirmation=words, confirmation_url=confirmation.post.url)
    if objection:
        fix = replace(fix, objection=quote_verdict(objection), objection_url=objection.post.url)
        fix = replace(fix, confidence=min(fix.confidence, _MOST_CONFIDENCE_WHEN_DISPUTED))
    return fix
