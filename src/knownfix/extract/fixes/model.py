"""Two linear models: which reply is best, and how likely that one is to be the answer."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from math import exp, log

from knownfix.extract.fixes.features import Features

Weights = dict[str, float]


@dataclass(frozen=True, slots=True)
class FixModel:
    """Weights by feature name, as `knownfix fit fixes` makes them."""

    merit: Weights  # scores a reply against its rivals, and against "no answer yet" at zero
    confidence: Weights  # turns the best reply's lead into a probability

    def confidences(self, replies: Sequence[Features]) -> list[float]:
        """For each reply of one thread, the chance that its asker would accept it."""
        merits = self.merits(replies)
        best = max(merits)
        chance = 1 / (1 + exp(-weigh(self.confidence, lead_features(replies, merits))))
        return [chance * exp(merit - best) for merit in merits]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def merits(self, replies: Sequence[Features]) -> list[float]:
        return [weigh(self.merit, reply) for reply in replies]


def lead_features(replies: Sequence[Features], merits: Sequence[float]) -> Features:
    """The best reply's features, and how it compares with the rest of its thread."""
    best, *rest = sorted(merits, reverse=True)
    lead = best - log(1 + sum(map(exp, rest)))
    compared = {"base": 1, "merit": best, "lead": lead, "rivals": log(len(replies))}
    return replies[merits.index(best)] | compared


@cache
def shipped_model() -> FixModel:
    return FixModel(**json.loads(files(__package__).joinpath("weights.json").read_text("utf-8")))


def weigh(weights: Weights, features: Features) -> float:
    total = sum([weights.get(name, 0) * value for name, value in features.items()])
    return max(-50, min(total, 50))  # beyond this, `exp` only risks overflow
