"""Reading the arguments of an everyday lookup without Typer.

Importing Typer, and Pydantic for it to check any value, takes longer than the whole lookup.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def plain_lookup(arguments: Sequence[str]) -> dict[str, Any] | None:
    """The parameters of `similar`, or None for anything that Typer should read or refuse."""
    values: dict[str, Any] = {"db": None}
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            values.setdefault("text", []).append(argument)
        elif argument == "--json":
            values["as_json"] = True
        elif (value := next(remaining, "")) and argument == "--file":
            values["file"] = Path(value)
        elif value and argument == "--db":
            values["db"] = [*(values["db"] or []), Path(value)]
        elif argument == "--limit" and value.isdecimal() and len(value) < 10:
            values["limit"] = int(value)
        else:
            return None
    return values
