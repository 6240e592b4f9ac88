"""A lookup in one database: query, threads, passages, remedies, answer."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from weakref import WeakKeyDictionary

import numpy as np

from knownfix.model.answer import MOST_ADVICE, Advice, Answer, Result, Searched
from knownfix.model.scorer import chance_of
from knownfix.model.thread import DOCUMENTATION
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import UNDATED
from knownfix.search.installed import Installed
from knownfix.search.model import RankingModel, shipped_model
from knownfix.search.passages import Passages
from knownfix.search.query import (
    Filters,
    Query,
    with_boilerplate_last,
    without_own_names,
    without_typed_error,
)
from knownfix.search.remedies import advice_of, remedies_among, with_evidence
from knownfix.search.retrieve import Matches
from knownfix.search.threads import Candidates
from knownfix.store.derived import load_versions
from knownfix.store.queries.candidates import (
    have_known_fix,
    load_duplicates,
    load_reply,
    load_source_names,
)

# The chance from which a thread is a report of the problem. Once there is one, less will do.
OFFERED_FROM, _RUNNER_UP_FROM = 0.5, 0.2
_SPARE_REMEDIES = 2  # in case the user's version makes the first ones history
_SHARED_TERMS_SHOWN = 8
_SCORE_UNIT = 8  # so that a score is about 1 for a very good match
_SCORE_FLOOR = 8

# Counting what was searched walks every thread, and the next lookup mostly has the same filters.
_last_searched: WeakKeyDictionary[Index, tuple[Filters, tuple[Searched, ...]]] = WeakKeyDictionary()


def look_up(
    conn: sqlite3.Connection,
    index: Index,
    query: Query,
    filters: Filters,
    limit: int,
    installed: Installed | None = None,
    model: RankingModel | None = None,
) -> Answer:
    """A filter only removes: it never gives a surer verdict than the lookup without it."""
    model, installed = model or shipped_model(), installed or Installed()
    query = with_boilerplate_last(conn, query)
    searched = without_own_names(index, without_typed_error(conn, query))
    matches = Matches(index, searched, is_stored=bool(filters.except_thread))

    def answer_of(ranking: _Ranking, fixed: bool = False) -> Answer:
        advice = ranking.advice()
        results = tuple(islice(ranking.results(advice, fixed), limit))
        found = Answer(errors=tuple(query.errors), results=results, advice=advice)
        return installed.applied_to(found, query.environment, filters.before)

    ranking = _Ranking(conn, matches, filters, model, limit)
    answer = answer_of(ranking, filters.fixed)
    advice = answer.advice[: min(limit, MOST_ADVICE)]
    if filters.hide_threads:
        unfiltered = Filters(except_thread=filters.except_thread, public=filters.public)
        is_narrowed = replace(filters, fixed=False) != unfiltered
        whole = _Ranking(conn, matches, unfiltered, model, limit) if is_narrowed else ranking
        if answer.verdict != "fixed" or (is_narrowed and answer_of(whole).verdict != "fixed"):
            advice = tuple(replace(one, likely=False) for one in advice)
        advice = tuple(one for one in advice if one.is_known or not filters.fixed)
        answer = replace(answer, filtered_out=whole.count_hidden(filters))
    answer = replace(answer, advice=advice)
    if answer.verdict == "unknown":
        if index not in _last_searched or _last_searched[index][0] != filters:
            _last_searched[index] = filters, tuple(_searched(conn, index, filters))
        return replace(answer, searched=_last_searched[index][1])
    return answer


class _Ranking:
    """The candidate threads in their order, each duplicate folded under its original."""

    def __init__(
        self,
        conn: sqlite3.Connection,
        matches: Matches,
        filters: Filters,
        model: RankingModel,
        limit: int,
    ) -> None:
        self._conn, self._matches, self._model, self._as_of = conn, matches, model, filters.before
        self._candidates = found = Candidates(conn, matches, filters, model.rarities, 2 * limit)
        self._odds = found.odds(model.thread)
        self._chances = chance_of(self._odds)
        order = model.error_order if matches.errors else model.question_order
        scores = order.log_odds(found.features)
        # A section of documentation can be a remedy, but is no report of the problem.
        is_thread = np.array([not thread.is_section for thread in found.threads], bool)
        is_known_here = self._chances[is_thread].max(initial=0) >= OFFERED_FROM
        least = _RUNNER_UP_FROM if is_known_here else OFFERED_FROM
        self._is_offered = self._chances >= least
        self._scores = np.logaddexp(0, scores + _SCORE_FLOOR) / _SCORE_UNIT
        # For each original, the place of the one of its group that matched best.
        self._groups: dict[int, int] = {}
        ranked = np.lexsort((-scores, ~self._is_offered))
        # The best thread with each of the user's very errors stands above any look-alike.
        errors, firsts = np.unique(matches.same_as[found.rows[ranked]], return_index=True)
        leads = np.isin(np.arange(len(ranked)), firsts[errors >= 0]) & self._is_offered[ranked]
        ranked = ranked[np.argsort(~leads, kind="stable")]
        for at in ranked[is_thread[ranked]].tolist():
            original = found.originals.get(found.threads[at].thread_id, 0)
            self._groups.setdefault(found.places.get(original, at), at)

    def advice(self) -> tuple[Advice, ...]:
        conn, candidates = self._conn, self._candidates
        passages = Passages(conn, candidates, self._odds)
        chances = self._model.passage.chances(passages.features)
        chances = with_evidence(chances, passages, self._chances[passages.places] >= OFFERED_FROM)
        remedies = islice(remedies_among(passages, chances), MOST_ADVICE + _SPARE_REMEDIES)
        return tuple(advice_of(conn, remedy, passages, candidates) for remedy in remedies)

    def results(self, advice: Sequence[Advice], fixed: bool) -> Iterator[Result]:
        """`fixed` keeps those with a known fix."""
        groups, ceiling = [*self._groups.items()], np.inf
        for (original, at), has_fix in zip(groups, self._have_fix(fixed), strict=True):
            ceiling = min(ceiling, self._scores[at])  # scores follow the order
            if has_fix:
                yield self._result(original, at, float(ceiling), advice)

    def count_hidden(self, filters: Filters) -> int:
        """How many of the offered threads do not pass these filters."""
        is_admitted = np.append(filters.admit(self._conn, *self._matches.records()), True)
        is_shown = is_admitted[self._candidates.rows[[*self._groups.values()]]]
        is_shown &= np.array(self._have_fix(filters.fixed), bool)
        return int((self._is_offered[[*self._groups.values()]] & ~is_shown).sum())

    def _have_fix(self, is_needed: bool) -> list[bool]:
        places, found = [*self._groups.values()], self._candidates
        if not is_needed:
            return [True] * len(places)
        subjects = self._matches.subjects(found.rows[places]).tolist()
        ids = [found.threads[at].thread_id for at in places]
        return have_known_fix(self._conn, [*zip(ids, subjects, strict=True)])

    def _result(self, original: int, at: int, score: float, advice: Sequence[Advice]) -> Result:
        conn, matches, found = self._conn, self._matches, self._candidates
        shown, matched, row = found.threads[original], found.threads[at], found.rows[at]
        asked, is_offered = matches.asked(row), bool(self._is_offered[at])
        has_subject = matches.subjects(found.rows[[at]]).any()
        reply = load_reply(conn, matched.thread_id, matched.signature if has_subject else "")
        fix = reply if reply and reply.is_known else None
        same_fix = (one.confirmed_in for one in advice if fix and shown.url in one.confirmed_in)
        return Result(
            thread_id=shown.thread_id,
            url=shown.url,
            title=shown.title,
            source=shown.source,
            created_at=shown.created_at,
            score=round(score, 4),
            match=matches.match(row),
            asked=asked.line if asked else "",
            line=matched.line,
            signature=matched.signature,
            shared_terms=matches.rarest_words(found.has_terms[at], _SHARED_TERMS_SHOWN),
            fix=fix,
            suggestion=None if fix else reply,
            duplicates=load_duplicates(conn, shown.thread_id, self._as_of)
            if shown.duplicates
            else (),
            chance=round(float(self._chances[at]), 4),
            offered=is_offered,
            same_fix=tuple(url for url in next(same_fix, ()) if url != shown.url),
            versions=load_versions(conn, shown.thread_id) if is_offered else {},
        )


def _searched(conn: sqlite3.Connection, index: Index, filters: Filters) -> Iterator[Searched]:
    catalog = index.catalog
    records = catalog.thread_ids, catalog.thread_sources, catalog.thread_times
    is_admitted = filters.admit(conn, *records)
    for source_id, name, _, kind in load_source_names(conn):
        if len(times := catalog.thread_times[is_admitted & (catalog.thread_sources == source_id)]):
            newest = times.max()
            until = "" if newest == UNDATED else f"{datetime.fromtimestamp(newest, UTC):%FT%TZ}"
            sections = len(times) * (kind == DOCUMENTATION)
            yield Searched(name, len(times) - sections, until, sections)
