"""Which threads are put forward as the user's problem, and in what order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from knownfix.model.fix import Fix
from knownfix.search.index.segment import Floats
from knownfix.search.rank.assessing import Assessment
from knownfix.search.rank.doubts import least_chances_of_fixes, outlives
from knownfix.search.rank.model import RankingModel, Signals, Weights, weigh
from knownfix.search.rank.shortlist import Candidate

OFFERED_FROM = 0.5
_REPORT_FROM = 0.45  # a thread with the error and no fix does less harm if it is beside the point
_RUNNER_UP_FROM = 0.2
_RUNNERS_UP_AMONG = 3
# Threads with one error match equally well within this share of relevance.
_EQUAL = math.log(0.75)
_CHANCE_OF_A_LOOK_ALIKE = 0.1
_SCORE_UNIT = 8  # so that a score is positive, and about 1 for a very good match


class Proof(IntEnum):
    """How well a thread had answered the error by the day of the question."""

    NONE = 0
    SUGGESTED = 1
    FIXED = 2
    MODERATED = 3  # a fix that a moderator chose


@dataclass(slots=True)
class RankedThread:
    """A thread on the shortlist."""

    place: int
    score: float
    chance: float
    relevance: float
    candidate: Candidate
    proof: Proof
    offered: bool
    may_show_fix: bool

    @property
    def reply(self) -> Fix | None:
        """If it is offered as a report that had no fix yet, a later one must pass as any other."""
        reply = self.candidate.details.reply
        is_withheld = reply and reply.is_known and self.offered and not self.may_show_fix
        return None if is_withheld else reply


def chances(weights: Weights, signals: Signals) -> Floats:
    """The fitted chance, but for the cases that leave no doubt."""
    fitted: Floats = 1 / (1 + np.exp(-(weights["base"] + weigh(weights, signals))))
    highest = np.where(signals["other_name"] + signals["only_vague"], _CHANCE_OF_A_LOOK_ALIKE, 1)
    return fitted.clip(OFFERED_FROM * signals["first_error"], highest)


def in_order(found: Assessment, model: RankingModel) -> list[RankedThread]:
    """The offered ones first, and among those the better answers. Scores follow the order."""
    entries = _entries(found, model)
    for entry in sorted(entries, key=lambda entry: entry.proof):
        if entry.candidate.is_same:
            entry.score = max(other.score for other in entries if _yields(other, entry))
    ranked = sorted(entries, key=_merit, reverse=True)
    ranked.sort(key=lambda entry: not entry.offered)
    if not found.in_words:
        _offer_runners_up(ranked)
        ranked.sort(key=lambda entry: not entry.offered)
    for above, below in zip(ranked[-2::-1], ranked[::-1], strict=False):
        above.score = max(above.score, below.score)
    return ranked


def _entries(found: Assessment, model: RankingModel) -> list[RankedThread]:
    weighting = model.weighting(in_words=found.in_words)
    scores = np.logaddexp(0, weigh(weighting.score, found.signals)) / _SCORE_UNIT
    found_chances = chances(weighting.chance, found.signals)
    columns = zip(
        found.candidates,
        scores.tolist(),
        found_chances.tolist(),
        found.signals["relevance"].tolist(),
        least_chances_of_fixes(found, found_chances).tolist(),
        strict=True,
    )
    entries, least_of_report = [], OFFERED_FROM if found.in_words else _REPORT_FROM
    for place, (candidate, score, chance, relevance, least_of_fix) in enumerate(columns):
        proof = _proof(candidate.details.reply, found.as_of)
        may_show_fix = chance >= max(OFFERED_FROM, least_of_fix)
        offered = may_show_fix if proof >= Proof.FIXED else chance >= least_of_report
        entries.append(
            RankedThread(place, score, chance, relevance, candidate, proof, offered, may_show_fix)
        )
    return entries


def _proof(reply: Fix | None, as_of: str) -> Proof:
    if reply is None or (as_of and reply.created_at >= as_of):
        return Proof.NONE
    if reply.evidence == "moderator":
        return Proof.MODERATED
    return Proof.FIXED if reply.is_known else Proof.SUGGESTED


def _merit(entry: RankedThread) -> tuple[float, bool, Proof, float]:
    return entry.score, entry.candidate.is_same, entry.proof, entry.relevance


def _yields(other: RankedThread, entry: RankedThread) -> bool:
    """Whether a thread may not stand above one that has the very error.

    A look-alike may not. Nor may an equal match with a worse answer, unless it shows that the
    error outlived the change that was to end it.
    """
    ours, theirs = entry.candidate, other.candidate
    if not theirs.is_same:
        return ours.like in (0, theirs.like)
    if theirs.like != ours.like or other.proof >= entry.proof:
        return other is entry
    if outlives(theirs, ours):
        return False
    return entry.proof == Proof.MODERATED or entry.relevance >= other.relevance + _EQUAL


def _offer_runners_up(ranked: Sequence[RankedThread]) -> None:
    """Once the problem is known here, another report of it is worth a look at a lower chance.

    A fix is not, for it would decide the verdict.
    """
    if any(entry.offered for entry in ranked):
        for entry in ranked[:_RUNNERS_UP_AMONG]:
            entry.offered |= entry.chance >= _RUNNER_UP_FROM and entry.proof < Proof.FIXED
