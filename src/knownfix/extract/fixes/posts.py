"""Make a fix of a post: its words, the errors that it solves, and what others said of it."""

from dataclasses import replace

from knownfix.extract.fixes.excerpt import is_quoted_whole, points_back, quote_post, quote_verdict
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Evidence, Fix

# A fix that failed for somebody is still worth trying, but is no longer sure.
_MOST_CONFIDENCE_WHEN_DISPUTED = 0.7


def fix_of(
    turn: Turn,
    evidence: Evidence,
    confidence: float,
    signatures: tuple[str, ...],
    *,
    answer: Turn | None = None,
) -> Fix:
    """`answer` is a later reply for which this post stands, and which is quoted with it."""
    fix = Fix(
        url=turn.post.url,
        text=quote_post(turn),
        evidence=evidence,
        confidence=round(confidence, 3),
        author=turn.post.author,
        created_at=turn.post.created_at,
        post=turn.post.number,
        signatures=signatures,
    )
    if companion := answer or _companion(turn):
        fix = with_post(fix, companion)
    is_vouched_for = evidence not in ("suggested", "explained")
    last = answer if answer and _went_better(answer, turn) else turn
    confirmation = last.confirmation or turn.confirmation
    return with_verdicts(fix, confirmation if is_vouched_for else None, last.objection())


def with_post(fix: Fix, other: Turn) -> Fix:
    """Quote another post too, under its address."""
    return replace(fix, text=f"{fix.text}\n\n{other.post.url}\n\n{quote_post(other)}")


def quotes(fix: Fix, other: Turn) -> bool:
    """Whether `with_post` has added this post to a fix."""
    return f"\n\n{other.post.url}\n\n" in fix.text


def _went_better(answer: Turn, first_try: Turn) -> bool:
    """Whether a later reply helped after all that was said against the first."""
    objection = first_try.objection()
    helped = answer.confirmation is not None or (answer.vouches and answer.by_asker)
    return helped and (not objection or objection.index < answer.index)


def _companion(turn: Turn) -> Turn | None:
    """The post without which this one would not tell a reader what to do."""
    confirmation = turn.confirmation
    is_echo = turn.is_brief or (turn.subject is not None and turn.subject.confirmation is turn)
    stands_alone = turn.has_code or turn.advises or (turn.tells_own_fix and not is_echo)
    if turn.subject and turn.verdict != "failed" and not stands_alone:
        companion: Turn | None = turn.subject  # "thanks, that did it"
    elif confirmation and confirmation.tells_own_fix and not is_quoted_whole(confirmation):
        companion = confirmation  # "right, I had to ..."
    else:
        companion = turn.previous if points_back(turn) else None
    return companion if companion and companion.index and not companion.refused else None


def with_verdicts(fix: Fix, confirmation: Turn | None, objection: Turn | None) -> Fix:
    if confirmation:
        words = quote_verdict(confirmation)
        fix = replace(fix, confirmation=words, confirmation_url=confirmation.post.url)
    if objection:
        fix = replace(fix, objection=quote_verdict(objection), objection_url=objection.post.url)
        fix = replace(fix, confidence=min(fix.confidence, _MOST_CONFIDENCE_WHEN_DISPUTED))
    return fix
