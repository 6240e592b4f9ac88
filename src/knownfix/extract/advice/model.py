"""The models that read a thread, as `knownfix fit fixes` writes them."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from knownfix.extract.advice.roles import RoleModel
from knownfix.model.scorer import Scorer


class AdviceModel(NamedTuple):
    """Each is given what those before it found."""

    roles: RoleModel
    subject: Scorer  # that a reaction, such as "it worked", is about a given earlier reply
    helpful: Scorer  # that a reply answers the thread's question, for any reader
    accepted: Scorer  # that the asker would accept it: often a thank-you, or the start of a branch

    def to_json(self) -> dict[str, Any]:
        roles, *scorers = self
        return {
            **{name: s.to_json() for name, s in zip(self._fields[1:], scorers, strict=True)},
            "roles": {"base": roles.base, "weights": roles.weights},
        }


@cache
def shipped_model() -> AdviceModel:
    data = json.loads(Path(__file__).with_name("weights.json").read_bytes())
    scorers = (Scorer.from_json(data[name]) for name in AdviceModel._fields[1:])
    return AdviceModel(RoleModel(**data["roles"]), *scorers)
