"""`knownfix fit ranking`."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knownfix.cli.databases import reading
from knownfix.cli.logs import open_log
from knownfix.cli.options import JsonOption, WeightsOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.tables import say_table
from knownfix.cli.terminal import say, say_json
from knownfix.exceptions import InputError
from knownfix.sources.json_records import Value, values_in

if TYPE_CHECKING:
    from knownfix.evaluation.cases import Case

_HEADINGS = ["Held out", "Cases", "First", "In ten", "Answered", "Right", "New bug", "Stranger"]


def fit_ranking(
    databases: Annotated[
        list[Path], typer.Argument(metavar="DB...", help="Databases, one for each community.")
    ],
    cases: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="More cases: for NAME.db, NAME.jsonl with lines of text, before and answers.",
        ),
    ] = None,
    out: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the models that rank threads and their advice, on duplicates and on labelled lookups.

    Each database is measured by a fit that has not seen it.
    """
    # This needs scikit-learn, which `knownfix --help` should not wait for.
    from knownfix.evaluation.fit_ranking import Community, fit_and_measure
    from knownfix.evaluation.training import weights_text

    with ExitStack() as stack:
        communities = [
            Community(str(path), stack.enter_context(reading(path)), list(_given(cases, path)))
            for path in dict.fromkeys(databases)
        ]
        model, figures = fit_and_measure(communities, stack.enter_context(progress_shown()))
    if out:
        out.write_text(weights_text(model.to_json()), encoding="utf-8")
    if as_json:
        say_json({name: asdict(held_out) for name, held_out in figures.items()})
    elif figures:
        say_table(_HEADINGS, [(name, *astuple(held_out)) for name, held_out in figures.items()])
    else:
        say("No database can be measured, since a fit needs the duplicates of them all.")


def _given(folder: Path | None, database: Path) -> Iterator["Case"]:
    from knownfix.evaluation.cases import given_case

    if folder is None or not (file := folder / f"{database.stem}.jsonl").exists():
        return
    with open_log(file) as lines:
        for value in values_in(lines):
            match value:
                case Value(
                    _, {"text": str(text), "before": str(before), "answers": list(urls)}
                ) if all(map(_is_address, urls)):
                    yield given_case(text, before, urls)
                case _:
                    raise InputError(
                        f'{lines.name}:{value.line}: A case is an object with a "text", a'
                        ' "before" date, and "answers", a list of addresses.'
                    )


def _is_address(value: object) -> bool:
    """Of any scheme, since a mail's thread has a `mid:`."""
    return isinstance(value, str) and ":" in value
