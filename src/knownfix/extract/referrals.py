"""Where a thread points: to its original, to the thread that solves it, or just elsewhere."""

import re
from collections.abc import Iterator, Sequence

from knownfix.address import thread_key
from knownfix.extract.fix import Fix, Referral
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.references import threads_in, threads_named
from knownfix.extract.fixes.turn import Turn
from knownfix.thread import Block, Link, Thread

_MOST_REFERRALS = 200
# An answer this short is little more than its link.
_WORDS_OF_A_POINTER = 40
_STRENGTH = {"duplicate": 0, "solved_there": 1, "mention": 2}

_DUPLICATE_OF = re.compile(
    r"\b(?:dup(?:e|licate)?(?: (?:issue|report|topic|bug))? (?:of|with|to)|duplicates|dupe?"
    r"|^duplicate|merg(?:ed|ing)(?: this)? (?:into|with)"
    r"|(?P<closing>in favou?r of|same (?:\w+ )?as|superseded by|subsumed by|covered by"
    r"|tracked (?:in|by|at)|moved to))\b:?\s*(?P<rest>[^\n]{0,250})",
    re.IGNORECASE,
)
_FILLER = frozenset({"the", "this", "a", "an", "issue", "bug", "topic", "thread", "discussion"})
_DENIAL = re.compile(r"(?:n['’]t|\b(?:not|never|unless|if|whether))\b[^,]{0,30}$", re.IGNORECASE)
_DOUBT = re.compile(r"\b(?:maybe|perhaps|possibl[ey]|might|may|could|potential)", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")


def find_referrals(
    conversation: Conversation, links: Sequence[Link], fixes: Sequence[Fix]
) -> list[Referral]:
    """One referral for each thread named: the strongest kind, at its earliest."""
    recorded = (
        Referral(kind="duplicate", url=u.url, target_key=thread_key(u.url), created_at=u.created_at)
        for u in links
        if u.kind == "duplicate"
    )
    found = {referral.target_key: referral for referral in recorded}
    answers = {fix.post for fix in fixes if fix.evidence not in ("suggested", "merged")}
    for turn in conversation.turns:
        for referral in _referrals_in(turn, conversation, is_answer=turn.post.number in answers):
            known = found.get(referral.target_key)
            if not known or _STRENGTH[referral.kind] < _STRENGTH[known.kind]:
                found[referral.target_key] = referral
    return sorted(found.values(), key=lambda r: _STRENGTH[r.kind])[:_MOST_REFERRALS]


def _referrals_in(turn: Turn, conversation: Conversation, *, is_answer: bool) -> Iterator[Referral]:
    thread = conversation.thread
    may_redirect = turn is not conversation.opening and not turn.refused
    for block in turn.blocks:
        if block.kind == "code" or not (urls := threads_named(block, thread)):
            continue
        original = _original(block, urls, thread) if may_redirect and block.kind == "prose" else ""
        solves = may_redirect and _points_to_fix(turn, is_answer=is_answer)
        signatures = conversation.reports.solved_by(turn) if solves and not original else ()
        for url in urls:
            key, when = thread_key(url), turn.post.created_at
            if original and key == thread_key(original):
                yield Referral(kind="duplicate", url=url, target_key=key, created_at=when)
            elif solves and not original:
                yield Referral(
                    kind="solved_there",
                    url=url,
                    target_key=key,
                    created_at=when,
                    signatures=signatures,
                )
            else:
                yield Referral(kind="mention", url=url, target_key=key, created_at=when)


def _points_to_fix(turn: Turn, *, is_answer: bool) -> bool:
    if turn.verdict == "failed" or turn.objection():
        return False
    return "elsewhere" in turn.cues or (is_answer and turn.word_count <= _WORDS_OF_A_POINTER)


def _original(block: Block, urls: list[str], thread: Thread) -> str:
    """The thread that a paragraph calls this one a duplicate of, if it does."""
    for claim in _DUPLICATE_OF.finditer(block.text):
        lead = _SENTENCE_END.split(block.text[max(claim.start() - 200, 0) : claim.start()])[-1]
        # "#7 is a duplicate of this" and "#7 was merged into this issue" point the other way.
        if threads_in(lead, thread) or _DENIAL.search(lead):
            continue
        end = _SENTENCE_END.search(claim["rest"])
        is_tentative = claim["closing"] or _DOUBT.search(lead)
        if (end and "?" in end[0]) or (is_tentative and thread.state == "open"):
            continue
        if original := _object(claim["rest"], urls, block, thread):
            return original
    return ""


def _object(rest: str, urls: list[str], block: Block, thread: Thread) -> str:
    """The thread that comes straight after "duplicate of", spelled out or behind a title."""
    word = next((word for word in rest.split() if word.lower().rstrip(":") not in _FILLER), "")
    if named := threads_in(f"issue {word}", thread):
        return named[0]
    is_behind_words = len(urls) == 1 and not threads_in(block.text, thread)
    return urls[0] if is_behind_words else ""
