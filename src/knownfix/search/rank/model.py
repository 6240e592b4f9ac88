"""The fitted numbers of the ranking, as `knownfix fit ranking` writes them."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from knownfix.search.index.segment import Floats

Weights = dict[str, float]
Signals = dict[str, Floats]  # by name, a value for each candidate

# A word's rarity runs from 0, if every thread has it, to 1, if at most this share of them does.
RAREST_SHARE = 1e-4
RARITY_STEPS = 20


@dataclass(frozen=True, slots=True)
class Weighting:
    score: Weights  # orders the threads of one lookup
    chance: Weights  # the log-odds that a thread is about the user's problem


@dataclass(frozen=True)
class RankingModel:
    """Linear models, and what a small database cannot know: which words are ordinary."""

    errors: Weighting
    words: Weighting  # for a text with no error
    common_words: list[str]  # for each step of rarity, the words that have it in most communities

    def weighting(self, *, in_words: bool) -> Weighting:
        return self.words if in_words else self.errors

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"

    @cached_property
    def rarities(self) -> dict[str, float]:
        """Of the words that are common everywhere. Any other has the rarity 1."""
        found: dict[str, float] = {}
        for step, words in enumerate(self.common_words):
            found |= dict.fromkeys(words.split(), step / RARITY_STEPS)
        return found


@cache
def shipped_model() -> RankingModel:
    data = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    return RankingModel(
        Weighting(**data["errors"]), Weighting(**data["words"]), data["common_words"]
    )


def weigh(weights: Weights, signals: Mapping[str, Floats]) -> Floats:
    """A signal with no weight counts for nothing."""
    total: Floats = np.dot([weights.get(name, 0.0) for name in signals], [*signals.values()])
    return total


def rarity_of(shares: Floats) -> Floats:
    """The rarity of words that these shares of all threads have."""
    return np.log(np.maximum(shares, RAREST_SHARE)) / math.log(RAREST_SHARE)
