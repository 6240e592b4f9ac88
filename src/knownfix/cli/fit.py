"""`knownfix fit`."""

import sqlite3
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading
from knownfix.cli.fit_fixes import fit_fixes
from knownfix.cli.fit_ranking import fit_ranking
from knownfix.cli.logs import open_log
from knownfix.cli.options import JsonOption, WeightsOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.tables import say_table
from knownfix.cli.terminal import say, say_json
from knownfix.exceptions import InputError
from knownfix.model.thread import Thread
from knownfix.sources.json_records import Value, values_in
from knownfix.store.threads import load_thread, thread_ids

fit = typer.Typer(no_args_is_help=True, add_completion=False)


@fit.callback()
def _fit() -> None:
    """Fit one of knownfix's models on your own databases.

    knownfix fit errors forum.db tracker.db --out weights.json
    """


fit.command("fixes")(fit_fixes)
fit.command("ranking")(fit_ranking)


@fit.command()
def errors(
    databases: Annotated[
        list[Path], typer.Argument(metavar="DB...", help="Databases, one for each community.")
    ],
    logs: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="CI logs, as JSON lines of project, log and reason."),
    ] = None,
    out: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the model that picks the main error, on the threads whose title quotes one.

    Each database, and each project's logs, is measured by a fit that has not seen it.
    """
    # These need scikit-learn, which `knownfix --help` should not wait for.
    from knownfix.evaluation.error_labels import label_logs, mine_threads
    from knownfix.evaluation.fit_errors import fit_errors, measure_held_out

    projects, communities = label_logs(_labelled_logs(logs or [])), {}
    for database in databases:
        with reading(database) as conn:
            communities[str(database)] = mine_threads(_threads(conn, database))
    model = fit_errors([*communities.values(), *projects.values()])
    if out:
        out.write_text(model.to_json(), encoding="utf-8")
    figures = measure_held_out(communities, projects)
    if as_json:
        say_json({name: asdict(held_out) for name, held_out in figures.items()})
    elif figures:
        rows = [(name, found.cases, found.top1, found.top3) for name, found in figures.items()]
        say_table(["Held out", "Cases", "First", "First three"], rows)
    else:
        say("Give two or more databases, and each is measured by a fit on the others.")


def _labelled_logs(files: list[Path]) -> Iterator[tuple[str, str, str]]:
    for file in files:
        with open_log(file) as lines:
            for value in values_in(lines):
                match value:
                    case Value(_, {"project": str(project), "log": str(log), "reason": str(why)}):
                        yield project, log, why
                    case _:
                        raise InputError(
                            f"{lines.name}:{value.line}: A labelled log is an object with the"
                            ' texts "project", "log" and "reason".'
                        )


def _threads(conn: sqlite3.Connection, database: Path) -> Iterator[Thread]:
    ids = list(thread_ids(conn))
    with progress_shown() as progress:
        for done, thread_id in enumerate(ids):
            progress(f"Reading {database.name}", done, len(ids))
            yield load_thread(conn, thread_id)
