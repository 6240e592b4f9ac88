"""Fitting the ranking on several communities, and measuring each under a fit without it."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from knownfix.evaluation.lookup_cases import LookupCase, own_cases, stranger_cases
from knownfix.evaluation.ranking_weights import LookupExample, common_words, example_of, fit
from knownfix.evaluation.small_databases import small_databases
from knownfix.evaluation.trust import CaseResult, offered_to, outcome_of, share, trust_of
from knownfix.exceptions import InputError
from knownfix.model.progress import Progress, quietly
from knownfix.search.index.reading import Index
from knownfix.search.rank.model import RankingModel, shipped_model


@dataclass(slots=True)
class Community:
    name: str
    conn: sqlite3.Connection
    given: list[LookupCase] = field(default_factory=list)  # besides those mined from it


@dataclass(frozen=True, slots=True)
class RankingFigures:
    """The figures of a community's errors: its given cases if it has any, else the mined ones."""

    duplicates: int
    recall_at_1: float
    recall_at_10: float
    answered: float
    right_when_offered: float
    offered_to_new_bug: float
    offered_to_stranger: float


@dataclass(slots=True)
class _Trial:
    """What is asked of one community, and what that teaches."""

    community: Community
    index: Index
    own: list[LookupCase]
    strangers: list[tuple[str, LookupCase]] = field(default_factory=list)  # with where from
    examples: list[tuple[str, LookupExample]] = field(default_factory=list)  # likewise


def fit_and_measure(
    communities: Sequence[Community], progress: Progress = quietly
) -> tuple[RankingModel, dict[str, RankingFigures]]:
    """The weights that fit all, and the figures of each that the others are enough to fit."""
    if len(communities) < 2:
        raise InputError("Give two or more databases, each of another community.")
    trials = [_Trial(c, Index(c.conn), [*c.given, *own_cases(c.conn)]) for c in communities]
    for trial in trials:
        hosts = [other for other in trials if other is not trial]
        for turn, case in enumerate(stranger_cases(trial.community.conn)):
            hosts[turn % len(hosts)].strangers.append((trial.community.name, case))
    words = common_words((trial.community.conn, trial.index) for trial in trials)
    start = replace(shipped_model(), common_words=words)
    for trial in trials:
        trial.examples += _examples(trial, start, progress)
    model = fit([example for trial in trials for _, example in trial.examples], words)
    figures = {}
    for trial in trials:
        name = trial.community.name
        others = (other for other in trials if other is not trial)
        try:
            without = fit([one for t in others for home, one in t.examples if home != name], words)
        except InputError:
            continue
        figures[name] = _held_out(list(_outcomes(trial, without, progress)))
    return model, figures


def _examples(
    trial: _Trial, model: RankingModel, progress: Progress
) -> Iterator[tuple[str, LookupExample]]:
    name, conn = trial.community.name, trial.community.conn
    asked = [*((name, case) for case in trial.own), *trial.strangers]
    for done, (home, case) in enumerate(asked):
        progress(f"Learning from {name}", done, len(asked))
        yield home, example_of(conn, trial.index, case, model)
    for in_words in (False, True):
        cases = [case for case in trial.own if (not case.query.errors) == in_words]
        for sample, sample_cases in small_databases(conn, cases):
            index = Index(sample)
            for case in sample_cases:
                yield name, example_of(sample, index, case, model)._replace(in_sample=True)


def _outcomes(trial: _Trial, model: RankingModel, progress: Progress) -> Iterator[CaseResult]:
    community = trial.community
    own = community.given or [case for case in trial.own if case.query.errors]
    cases = own + [case for _, case in trial.strangers if case.query.errors]
    for done, case in enumerate(cases):
        progress(f"Measuring {community.name}", done, len(cases))
        yield outcome_of(community.conn, trial.index, case, model)


def _held_out(outcomes: Sequence[CaseResult]) -> RankingFigures:
    trust = trust_of(outcomes)
    hits = [outcome.hits for outcome in outcomes if outcome.kind == "duplicate"]
    return RankingFigures(
        duplicates=trust.duplicates,
        recall_at_1=share(any(found[:1]) for found in hits),
        recall_at_10=share(map(any, hits)),
        answered=trust.answered,
        right_when_offered=trust.right_when_offered,
        offered_to_new_bug=trust.offered_to_new_bug,
        offered_to_stranger=offered_to("stranger", outcomes),
    )
