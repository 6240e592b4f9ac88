"""The fitted weights: which guesses are errors, and which error tells most."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from knownfix.extract.errors.features import Features, wording

SHIPPED = Path(__file__).with_name("weights.json")


@dataclass(frozen=True, slots=True)
class ErrorModel:
    """Two linear models. `knownfix fit errors` makes them."""

    wording: dict[str, float]
    order: dict[str, float]

    def sounds_like_error(self, message: str) -> float:
        """The log odds that these words are a tool's error message."""
        weight = self.wording.get
        return sum([weight(term, 0.0) for term in sorted(wording(message))], weight("", 0.0))

    def score(self, features: Features) -> float:
        weight = self.order.get
        return sum([weight(name, 0.0) * value for name, value in features.items()])

    def to_json(self) -> str:
        parts = {"wording": self.wording, "order": self.order}
        return json.dumps(parts, indent=0, sort_keys=True) + "\n"


@cache
def shipped_model() -> ErrorModel:
    return ErrorModel(**json.loads(SHIPPED.read_bytes()))
