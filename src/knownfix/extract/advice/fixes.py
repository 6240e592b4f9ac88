"""A thread's own fixes, the strongest first: what is on record, then what the replies show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from knownfix.extract.advice.changes import changes_in, last_report_after
from knownfix.extract.advice.conversation import LIKELY, Conversation
from knownfix.extract.advice.excerpts import quoted
from knownfix.extract.advice.passages import Reply, with_answer, with_reports
from knownfix.extract.advice.problems import Problems
from knownfix.extract.errors import find_errors
from knownfix.model.fix import VOUCHED, Fix, MarkDetails

_MOST_MARKED, _MOST_INFERRED, _MOST_SUGGESTIONS = 100, 30, 3
_PARTS_QUOTED = 2
_CONFIDENCE_WHEN_EMPTY = 0.4
# A reply that is this likely to be only a request, thanks or a complaint is no fix by itself.
_EMPTY = 0.6
_LEAST_SUGGESTION = 0.15
# Words of success are often about something else, so the model of answers has to agree.
_LEAST_TO_VOUCH = 0.6


def find_fixes(
    conversation: Conversation,
    problems: Problems,
    replies: Sequence[Reply],
    details: Mapping[str, MarkDetails],
) -> list[Fix]:
    marked = sorted((r for r in replies if r.turn.is_marked), key=lambda r: r.turn.mark != "fix")
    recorded = [_fix_of(reply, replies, conversation) for reply in marked[:_MOST_MARKED]]
    if conversation.opening.is_marked:
        recorded.insert(0, _marked_opening(conversation, problems))
    urls = {fix.url for fix in recorded}
    changes = (fix for fix in changes_in(conversation, problems) if fix.url not in urls)
    recorded += [_with_outcome(change, conversation) for change in changes]
    recorded = [_moderated(fix, conversation, details) for fix in recorded]
    inferred = [*_not_overruled(_inferred(conversation, replies, recorded), recorded)]
    leading = [fix for fix in recorded if fix.is_known]
    rest = [*(fix for fix in recorded if not fix.is_known), *inferred]
    leading.sort(key=lambda fix: fix.evidence != "moderator")
    return leading + sorted(rest, key=lambda fix: (-fix.confidence, not fix.is_known))


def _inferred(
    conversation: Conversation, replies: Sequence[Reply], recorded: Sequence[Fix]
) -> list[Fix]:
    """Each reply that somebody vouches for, and the few likeliest others."""
    fixes: list[Fix] = []
    taken = {fix.post for fix in recorded}
    suggestions = _MOST_SUGGESTIONS - len(recorded)
    for reply in sorted(replies, key=lambda reply: -reply.confidence):
        is_vouched = reply.evidence in VOUCHED
        is_suggested = len(fixes) < suggestions and reply.features["disputed"] < LIKELY
        is_suggested &= reply.confidence >= _LEAST_SUGGESTION or not fixes
        is_suggested &= reply.turn.is_voted_answer or not conversation.ranks_by_votes
        if reply.turn.post.number in taken or reply.turn.post.likes < 0:
            continue
        answer = (is_vouched or is_suggested) and _answer_for(reply, replies, conversation)
        if answer and answer.says_something:
            fix = _fix_of(reply, replies, conversation)
            if answer is not reply and answer.turn.post.number in taken:
                continue
            taken |= {fix.post, answer.turn.post.number}
            is_unsure = fix.evidence in VOUCHED and fix.confidence < _LEAST_TO_VOUCH
            fixes.append(replace(fix, evidence="suggested") if is_unsure else fix)
    return fixes[:_MOST_INFERRED]


def _fix_of(reply: Reply, replies: Sequence[Reply], conversation: Conversation) -> Fix:
    """A reply, quoted together with the one that it stands for if it says nothing itself."""
    fix = reply.quotation(_parts_to_quote(reply, conversation))
    answer = _answer_for(reply, replies, conversation)
    if answer is None:
        return replace(fix, confidence=min(fix.confidence, _CONFIDENCE_WHEN_EMPTY))
    if answer is reply:
        return fix
    other = answer.quotation(_parts_to_quote(answer, conversation))
    confidence = min(fix.confidence, other.confidence) if other.objection else fix.confidence
    if reply.turn.is_marked and not reply.says_something and answer.helpful < LIKELY:
        confidence = min(confidence, _CONFIDENCE_WHEN_EMPTY)  # it is only a guess which they meant
    return replace(
        other,
        url=fix.url,
        text=with_answer(fix.text, other),
        evidence=fix.evidence if reply.turn.is_marked else other.evidence,
        confidence=confidence,
        author=fix.author,
        created_at=fix.created_at,
        post=fix.post,
        signatures=fix.signatures or other.signatures,
    )


def _answer_for(reply: Reply, replies: Sequence[Reply], conversation: Conversation) -> Reply | None:
    """The reply that tells a reader what to do, when an asker points to this one.

    Askers accept their own "thanks, that did it", or the request for logs that began a branch.
    """
    turn, roles = reply.turn, reply.turn.roles
    is_empty = roles.request + roles.problem + roles.thanks + roles.worked + roles.failed > _EMPTY
    is_empty &= reply.is_english
    is_empty |= set(turn.words) == {"NAME"}
    if turn.is_voted_answer:
        return reply
    if conversation.has_branches and not turn.parent:
        beneath = [other for other in replies if other.turn.parent is turn and other.says_something]
        best = max(beneath, key=lambda other: other.helpful, default=None)
        if best and (is_empty or best.helpful > reply.helpful):
            return best
    if turn.subject and roles.answer < LIKELY and roles.failed < LIKELY:
        return next((other for other in replies if other.turn is turn.subject), None)
    is_vouched = reply.features["confirmed"] > LIKELY or turn.mark == "fix"
    return None if is_empty and not is_vouched else reply


def _parts_to_quote(reply: Reply, conversation: Conversation) -> list[int]:
    """An answer that was written for votes leads with its point."""
    best, *others = reply.best_parts
    if conversation.ranks_by_votes:
        return [*{0, best}]
    return [best, *(at for at in others if reply.part_roles[at].answer > LIKELY)][:_PARTS_QUOTED]


def _marked_opening(conversation: Conversation, problems: Problems) -> Fix:
    opening = conversation.opening
    return Fix(
        url=opening.post.url,
        text=quoted([opening.own or opening.blocks], [0]),
        evidence="accepted",
        confidence=_CONFIDENCE_WHEN_EMPTY,
        author=opening.post.author,
        created_at=opening.post.created_at,
        post=opening.post.number,
        signatures=problems.addressed_by(opening),
    )


def _with_outcome(change: Fix, conversation: Conversation) -> Fix:
    """Add the last word on whether a change ended the error."""
    last = last_report_after(change, conversation)
    worked = last is not None and last.roles.worked > LIKELY
    return with_reports(change, last if worked else None, None if worked else last)


def _moderated(fix: Fix, conversation: Conversation, details: Mapping[str, MarkDetails]) -> Fix:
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


def _not_overruled(inferred: Sequence[Fix], recorded: Sequence[Fix]) -> Iterator[Fix]:
    """The inferred fixes, less what they claim for an error that a moderator has settled."""
    marked = [fix for fix in recorded if fix.evidence == "moderator"]
    settled = {signature for fix in marked for signature in fix.signatures}
    for fix in inferred:
        left = tuple(signature for signature in fix.signatures if signature not in settled)
        if left or not marked:
            yield replace(fix, signatures=left)


def _signatures(lines: Sequence[str], conversation: Conversation) -> tuple[str, ...]:
    """The signatures of a moderator's lines, which an older extractor may have cut otherwise."""
    afresh = {error.signature for line in lines for error in find_errors(line)}
    errors = (error for turn in conversation.turns for error in turn.errors)
    chosen = (e.signature for e in errors if e.line in lines or e.signature in afresh)
    return tuple(dict.fromkeys(chosen))
