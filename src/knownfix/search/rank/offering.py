"""Which threads are put forward as the user's problem, and in what order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from knownfix.model.fix import Fix
from knownfix.search.index.segment import Floats
from knownfix.search.rank.assessing import Assessment
from knownfix.search.rank.model import Model, Signals, weigh

OFFERED_FROM = 0.5
_RUNNER_UP_FROM = 0.2
_RUNNERS_UP_AMONG = 3
# Threads with one error match equally well within this share of relevance.
_EQUAL = math.log(0.75)
# An error is a stock phrase around its names if none of its other words is rarer than this.
_STOCK_PHRASE = 0.75
_CHANCE_WITH_OTHER_NAMES = 0.1


class Proof(IntEnum):
    """How well a thread had answered the error by the day of the question."""

    NONE = 0
    SUGGESTED = 1
    FIXED = 2


@dataclass(slots=True)
class Entry:
    """A thread on the shortlist."""

    place: int
    score: float
    chance: float
    relevance: float
    like: int  # the rank of the query's error that it has a line like, or -1
    is_same: bool
    proof: Proof
    offered: bool


def chances(model: Model, signals: Signals, *, in_words: bool) -> Floats:
    """The fitted chance, but for two cases that leave no doubt."""
    weights = model.chance_in_words if in_words else model.chance
    fitted = 1 / (1 + np.exp(-(weights["base"] + weigh(weights, signals)).clip(-30, 30)))
    has_other_names = (signals["names_absent"] > 0.5) & (signals["plainness"] >= 1 - _STOCK_PHRASE)
    capped = np.where(has_other_names, np.minimum(fitted, _CHANCE_WITH_OTHER_NAMES), fitted)
    return capped.clip(min=OFFERED_FROM * signals["first_error"])


def in_order(found: Assessment, model: Model) -> list[Entry]:
    """The offered ones first, and among those the better answers. Scores follow the order."""
    entries = _entries(found, model)
    for proof in Proof:
        for entry in entries:
            if entry.proof == proof and entry.is_same:
                entry.score = max(other.score for other in entries if _yields(other, entry))
    ranked = sorted(
        entries, key=lambda entry: (-entry.score, not entry.is_same, -entry.proof, -entry.relevance)
    )
    _offer_runners_up(ranked)
    ranked.sort(key=lambda entry: not entry.offered)
    for above, below in zip(ranked[-2::-1], ranked[::-1], strict=False):
        above.score = max(above.score, below.score)
    return ranked


def _entries(found: Assessment, model: Model) -> list[Entry]:
    columns = zip(
        found.candidates,
        weigh(model.score, found.signals).tolist(),
        chances(model, found.signals, in_words=found.in_words).tolist(),
        found.signals["relevance"].tolist(),
        strict=True,
    )
    return [
        Entry(
            place=place,
            score=score,
            chance=chance,
            relevance=relevance,
            like=candidate.like,
            is_same=candidate.is_same,
            proof=_proof(candidate.details.reply, found.as_of),
            offered=chance >= OFFERED_FROM,
        )
        for place, (candidate, score, chance, relevance) in enumerate(columns)
    ]


def _proof(reply: Fix | None, as_of: str) -> Proof:
    if reply is None or (as_of and reply.created_at >= as_of):
        return Proof.NONE
    return Proof.FIXED if reply.is_known else Proof.SUGGESTED


def _yields(other: Entry, answered: Entry) -> bool:
    """Whether a thread may not stand above one that has the very error and an answer to it."""
    if other.is_same and other.like == answered.like:
        is_equal = answered.relevance >= other.relevance + _EQUAL
        return other is answered or (is_equal and other.proof < answered.proof)
    return not other.is_same and answered.like in (0, other.like)


def _offer_runners_up(ranked: Sequence[Entry]) -> None:
    """Once the problem is known here, another report of it is worth a look at a lower chance.

    A fix is not: a wrong one costs the user more than none.
    """
    if any(entry.offered for entry in ranked):
        for entry in ranked[:_RUNNERS_UP_AMONG]:
            entry.offered |= entry.chance >= _RUNNER_UP_FROM and entry.proof < Proof.FIXED
