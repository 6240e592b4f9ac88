"""From a query to an answer."""

import sqlite3
from collections.abc import Sequence

from knownfix.model.answer import Answer, Result
from knownfix.search.filters import Filters
from knownfix.search.index.reading import Index
from knownfix.search.query import Query, with_boilerplate_last
from knownfix.search.rank.assessing import Assessment, assess
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import RankingModel, shipped_model
from knownfix.search.rank.offering import Proof, RankedThread, in_order
from knownfix.search.rank.same_fix import fold_same_fixes

_SHORTLIST = 12  # or a few more than the limit, so that a small limit changes no verdict
_SPARE = 2
_SHARED_TERMS_SHOWN = 8


def answer(
    conn: sqlite3.Connection,
    index: Index,
    query: Query,
    filters: Filters,
    limit: int,
    model: RankingModel | None = None,
) -> Answer:
    model, length = model or shipped_model(), max(_SHORTLIST, limit + _SPARE)
    query = with_boilerplate_last(conn, query)
    matching = Matching(index, query, is_stored=bool(filters.except_thread))
    found = assess(conn, matching, filters, model, length)
    entries = in_order(found, model)
    # Each offered one is needed to fold the same fixes, but of the rest only so many.
    needed = entries[: sum(entry.offered for entry in entries) + limit]
    results = fold_same_fixes(_result(matching, found, entry) for entry in needed)
    hidden = 0
    if filters.hide_threads:
        hidden = _count_hidden(conn, matching, filters, model)
    return Answer(errors=tuple(query.errors), results=best_of(results, limit), filtered_out=hidden)


def best_of(results: Sequence[Result], limit: int) -> tuple[Result, ...]:
    """The best results, but among them the first with a fix, and the best for each error."""
    fixed = [place for place, result in enumerate(results) if result.offered and result.fix]
    by_error: dict[str, int] = {}
    for place, result in enumerate(results):
        if result.match == "same":
            by_error.setdefault(result.asked, place)
    places = list(dict.fromkeys([0, *fixed[:1], *by_error.values(), *range(limit)]))[:limit]
    return tuple(results[place] for place in sorted(places) if place < len(results))


def _result(matching: Matching, found: Assessment, entry: RankedThread) -> Result:
    thread_id, row, _, match, details = entry.candidate
    asked, reply = matching.asked(row), entry.reply
    return Result(
        thread_id=thread_id,
        url=details.url,
        title=details.title,
        source=details.source,
        created_at=details.created_at,
        score=round(entry.score, 4),
        match=match,
        asked=asked.line if asked else "",
        line=details.line,
        signature=details.signature,
        shared_terms=matching.words.rarest(found.has_terms[entry.place], _SHARED_TERMS_SHOWN),
        fix=reply if reply and reply.is_known else None,
        suggestion=reply if reply and not reply.is_known else None,
        duplicates=details.duplicates,
        chance=round(entry.chance, 4),
        offered=entry.offered,
    )


def _count_hidden(
    conn: sqlite3.Connection, matching: Matching, filters: Filters, model: RankingModel
) -> int:
    """How many threads would be offered with no filters, and do not pass these."""
    is_admitted = filters.admit(conn, *matching.records())
    if not filters.fixed and is_admitted.all():
        return 0
    found = assess(conn, matching, Filters(except_thread=filters.except_thread), model, _SHORTLIST)
    offered = [entry for entry in in_order(found, model) if entry.offered]
    least_proof = Proof.FIXED if filters.fixed else Proof.NONE
    return sum(not is_admitted[one.candidate.row] or one.proof < least_proof for one in offered)
