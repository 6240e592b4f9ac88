"""`knownfix extract`."""

from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.options import JsonOption
from knownfix.cli.terminal import NOTHING_FOUND, TROUBLE, joined, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.extract.errors import scan_log
from knownfix.model.answer import error_json
from knownfix.model.error import Error


def extract(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Logs. Without any, standard input is read."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the errors in logs, the main one first, with their signatures.

    knownfix extract build.log
    """
    found = failed = False
    for file in files or [STANDARD_INPUT]:
        try:
            with open_log(file) as log:
                errors = scan_log(log)
            if not errors:
                log.refuse_if_binary()
        except InputError as problem:
            warn(str(problem))
            failed = True
            continue
        found = found or bool(errors)
        if as_json:
            say_json({"file": str(file), "errors": [error_json(error) for error in errors]})
        else:
            _show(log.name, errors)
    if failed or not (found or as_json):
        raise typer.Exit(TROUBLE if failed else NOTHING_FOUND)


def _show(name: str, errors: list[Error]) -> None:
    if not errors:
        say(f"{name}: no errors found")
    for error in errors:
        notes = [error.kind, "generic" * error.generic, "a consequence" * error.consequence]
        say(joined(styled(f"{name}:{error.line_number}: ", "dim"), styled(error.line, "bold")))
        remark = styled(f"({', '.join(filter(None, notes))})", "dim")
        say(joined("    signature:", styled(error.signature, "cyan"), remark, between=" "))
