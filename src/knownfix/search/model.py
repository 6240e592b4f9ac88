"""The fitted models of a lookup, as `knownfix fit ranking` writes them."""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from knownfix.model.scorer import Floats, Scorer, Trees
from knownfix.search.index.terms import Hashes, find_terms, term_hashes

# A word's rarity runs from 0, if every thread has it, to 1, if at most this share of them does.
RAREST_SHARE = 1e-4
RARITY_STEPS = 20

_SCORERS = ("error_order", "question_order", "thread")


@dataclass(frozen=True)
class RankingModel:
    # That a thread is the one to send the user to. They favour live threads.
    error_order: Scorer
    question_order: Scorer
    thread: Scorer  # that a thread is about the user's problem, whatever its age
    passage: Trees  # that a passage helps the user
    # What a small database cannot know: for each step of rarity, the terms that have it elsewhere.
    common_terms: list[str]

    def to_json(self) -> dict[str, Any]:
        scorers = {name: getattr(self, name).to_json() for name in (*_SCORERS, "passage")}
        return scorers | {"common_terms": self.common_terms}

    @cached_property
    def rarities(self) -> "CommonTerms":
        return CommonTerms(self.common_terms)


class CommonTerms:
    """The rarity of the terms that are common in every community. Any other has the rarity 1."""

    def __init__(self, steps: list[str]) -> None:
        terms = [step.split() for step in steps]
        hashes = term_hashes([*chain(*terms)])
        rarities = (np.arange(len(steps)) / RARITY_STEPS).repeat([*map(len, terms)])
        order = hashes.argsort()
        self._hashes, self._rarities = hashes[order], rarities[order]

    def rarities_of(self, hashes: Hashes) -> Floats:
        rarities, (at, common) = np.ones(len(hashes)), find_terms(hashes, self._hashes)
        rarities[common] = self._rarities[at]
        return rarities


@cache
def shipped_model() -> RankingModel:
    data = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    scorers = {name: Scorer.from_json(data[name]) for name in _SCORERS}
    return RankingModel(
        **scorers, passage=Trees(**data["passage"]), common_terms=data["common_terms"]
    )


def rarity_of(shares: Floats) -> Floats:
    """The rarity of terms that these shares of all threads have."""
    return np.log(np.maximum(shares, RAREST_SHARE)) / math.log(RAREST_SHARE)
