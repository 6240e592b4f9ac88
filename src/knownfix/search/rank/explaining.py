"""A ranked thread as a result: why it matched, and the fix for the error that did."""

import sqlite3

from knownfix.model.answer import Match, Result
from knownfix.search.rank import weights
from knownfix.search.rank.grouping import Group
from knownfix.search.rank.lines import Likeness
from knownfix.search.rank.matching import Matching
from knownfix.store.fixes import best_answer


def explain(conn: sqlite3.Connection, matching: Matching, group: Group, before: str) -> Result:
    """The group's thread, with the match of whichever member matched best."""
    thread_id, first = group.thread_id, next(iter(group.members))
    lines = {member: like for member in group.members if (like := matching.best_line(member))}
    member = max(lines, key=lambda m: (lines[m].is_same, lines[m].cosine), default=first)
    best = lines.get(member)
    if best and best.cosine < weights.SHOWN_COSINE:
        best = None
    member_id = group.members[member]
    line, signature = _error(conn, member_id, best) if best else ("", "")
    match = _verdict(best)
    # A thread can solve one error and leave the next open, so a match has only its own fix.
    if match == "related":
        reply = best_answer(conn, thread_id)
    else:
        reply = best_answer(conn, member_id, signature)
    [(url, title, source, created_at)] = conn.execute(
        "SELECT threads.url, title, name, created_at FROM threads"
        " JOIN sources ON sources.id = source_id WHERE threads.id = ?",
        [thread_id],
    )
    return Result(
        thread_id=thread_id,
        url=url,
        title=title,
        source=source,
        created_at=created_at,
        score=round(group.score, 4),
        match=match,
        asked=best.asked.line if best and best.asked else "",
        line=line,
        signature=signature,
        shared_terms=matching.words.shared_terms(member),
        fix=reply if reply and reply.is_known else None,
        suggestion=reply if reply and not reply.is_known else None,
        chance=min(round(group.relevance, 4), 1.0),
        offered=match != "related" or group.relevance >= weights.SIMILAR_COSINE,
        duplicates=_duplicates(conn, thread_id, before),
    )


def _verdict(line: Likeness | None) -> Match:
    if line and line.is_same:
        return "same"
    return "similar" if line and line.cosine >= weights.SIMILAR_COSINE else "related"


def _error(conn: sqlite3.Connection, thread_id: int, line: Likeness) -> tuple[str, str]:
    [row] = conn.execute(
        "SELECT line, signature FROM errors JOIN signatures ON signatures.id = signature_id"
        " WHERE thread_id = ? AND signature_id = ?",
        [thread_id, line.signature_id],
    )
    return row[0], row[1]


def _duplicates(conn: sqlite3.Connection, thread_id: int, before: str) -> tuple[str, ...]:
    rows = conn.execute(
        "SELECT url FROM duplicates JOIN threads ON id = thread_id WHERE original_id = :id"
        " AND (:before = '' OR duplicates.created_at < :before) ORDER BY threads.created_at",
        {"id": thread_id, "before": before},
    )
    return tuple(url for (url,) in rows)
