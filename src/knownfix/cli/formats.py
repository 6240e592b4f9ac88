"""Which format `--format` and `--json` ask for."""

from typing import Literal, TypeVar

from knownfix.exceptions import InputError

Form = TypeVar("Form", bound=str)


def chosen_format(form: Form | None, wants_json: bool) -> Form | Literal["text", "json"]:
    if wants_json and form not in (None, "json"):
        raise InputError(f"Give only one of --json and --format {form}.")
    return "json" if wants_json else form or "text"
