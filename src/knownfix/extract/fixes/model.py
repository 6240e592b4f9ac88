"""Two linear models: which reply is best, and how likely a reply is to be the answer."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from math import exp, log

from knownfix.extract.fixes.features import Features

Weights = dict[str, float]


@dataclass(frozen=True, slots=True)
class Model:
    """Weights by feature name, as `knownfix.evaluation.fit` makes them."""

    merit: Weights  # scores a reply against its rivals, and against "no answer yet" at zero
    confidence: Weights  # turns a reply's standing among them into a probability

    def confidences(self, replies: Sequence[Features]) -> list[float]:
        """For each reply of one thread, the chance that its asker would accept it."""
        standings = self.standings(replies)
        return [1 / (1 + exp(-_weigh(self.confidence, standing))) for standing in standings]

    def standings(self, replies: Sequence[Features]) -> list[Features]:
        """How each reply compares with the rest of its thread."""
        merits = [_weigh(self.merit, reply) for reply in replies]
        odds = [exp(merit) for merit in merits]
        total = sum(odds)
        return [
            {
                "base": 1,
                "merit": merit,
                "lead": merit - log(1 + max(total - own, 0)),
                "rivals": log(len(replies)),
            }
            for merit, own in zip(merits, odds, strict=True)
        ]


@cache
def shipped_model() -> Model:
    return Model(**json.loads(files(__package__).joinpath("weights.json").read_text("utf-8")))


def _weigh(weights: Weights, features: Features) -> float:
    total = sum([weights.get(name, 0) * value for name, value in features.items()])
    return max(-50, min(total, 50))  # beyond this, `exp` only risks overflow
