"""The fitted weights: which guesses are errors, and which error tells most."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import repeat
from operator import mul
from pathlib import Path

from knownfix.extract.errors.ci_steps import CiSteps
from knownfix.extract.errors.describing import Candidate
from knownfix.extract.errors.features import features_of, wording

SHIPPED = Path(__file__).with_name("weights.json")
INTERCEPT = "(intercept)"


@dataclass(frozen=True, slots=True)
class ErrorModel:
    """Linear models, as weights by name. `knownfix fit errors` makes them."""

    wording: dict[str, float]
    # A paste and the log of a whole job are read differently, so each has its own order.
    paste: dict[str, float] = field(default_factory=dict)
    job: dict[str, float] = field(default_factory=dict)

    def sounds_like_error(self, message: str) -> float:
        """The log odds that these words are a tool's error message."""
        return sum(map(self.wording.get, [INTERCEPT, *wording(message)], repeat(0.0)))

    def scores(self, candidates: Sequence[Candidate], steps: CiSteps) -> list[float]:
        """How telling each candidate is, beside the others."""
        weight = (self.job if steps.is_job else self.paste).get
        return [
            sum(map(mul, map(weight, features, repeat(0.0)), features.values()))
            for features in features_of(candidates, steps, self.sounds_like_error)
        ]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=0, sort_keys=True) + "\n"


@cache
def shipped_model() -> ErrorModel:
    return ErrorModel(**json.loads(SHIPPED.read_bytes()))
