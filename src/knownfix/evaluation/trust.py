"""How far the offers of a lookup can be trusted."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knownfix.evaluation.lookup_cases import Kind, LookupCase, own_cases
from knownfix.model.progress import Progress
from knownfix.search.index.reading import Index
from knownfix.search.rank.model import RankingModel
from knownfix.search.rank.ranking import answer

DEPTH = 10
_OFFERS_READ = 3


class CaseResult(NamedTuple):
    """What a lookup made of one case."""

    kind: Kind
    offers: int
    hits: list[bool]  # for each result, whether it is the original

    @property
    def is_answered(self) -> bool:
        return any(self.hits[: min(self.offers, _OFFERS_READ)])


@dataclass(frozen=True, slots=True)
class Trust:
    duplicates: int = 0
    answered: float = 0.0  # the original is among the first three offered
    right_when_offered: float = 0.0  # the same, among the duplicates that got an offer
    new_bugs: int = 0
    offered_to_new_bug: float = 0.0


def replay_errors(conn: sqlite3.Connection, progress: Progress) -> Trust:
    """Look up the errors of a database's own duplicates and new bugs, each on its day."""
    index, outcomes = Index(conn), list[CaseResult]()
    cases = [case for case in own_cases(conn) if case.query.errors]
    for case in cases:
        progress("Replaying errors", len(outcomes), len(cases))
        outcomes.append(outcome_of(conn, index, case))
    return trust_of(outcomes)


def outcome_of(
    conn: sqlite3.Connection, index: Index, case: LookupCase, model: RankingModel | None = None
) -> CaseResult:
    found = answer(conn, index, case.query, case.filters, DEPTH, model)
    hits = [case.is_answered_by(result.url, result.duplicates) for result in found.results]
    return CaseResult(case.kind, len(found.offered), hits)


def trust_of(outcomes: Sequence[CaseResult]) -> Trust:
    duplicates = [outcome for outcome in outcomes if outcome.kind == "duplicate"]
    return Trust(
        duplicates=len(duplicates),
        answered=share(outcome.is_answered for outcome in duplicates),
        right_when_offered=share(outcome.is_answered for outcome in duplicates if outcome.offers),
        new_bugs=sum(outcome.kind == "new_bug" for outcome in outcomes),
        offered_to_new_bug=offered_to("new_bug", outcomes),
    )


def offered_to(kind: Kind, outcomes: Iterable[CaseResult]) -> float:
    return share(outcome.offers > 0 for outcome in outcomes if outcome.kind == kind)


def share(flags: Iterable[bool]) -> float:
    counted = list(flags)
    return sum(counted) / len(counted) if counted else 0.0
