"""`knownfix fit fixes`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading
from knownfix.cli.options import JsonOption, WeightsOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.tables import say_table
from knownfix.cli.terminal import say_json
from knownfix.model.thread import Thread

_HEADINGS = ["Held out", "Cases", "First", "Vouched", "Right", "If unsolved"]


def fit_fixes(
    databases: Annotated[
        list[Path], typer.Argument(metavar="DB...", help="Databases with accepted answers.")
    ],
    out: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the models that read a thread's replies, on accepted answers and labelled replies.

    Each source with accepted answers is measured by a fit that has not seen it.
    """
    # These need scikit-learn, which `knownfix --help` should not wait for.
    from knownfix.evaluation.fit_fixes import Lessons, fit_and_measure, instructive_threads
    from knownfix.evaluation.training import weights_text

    threads: list[Thread] = []
    for database in databases:
        with reading(database) as conn, progress_shown() as progress:
            threads += instructive_threads(conn, progress)
    model, figures = fit_and_measure(Lessons.of(threads))
    if out:
        out.write_text(weights_text(model.to_json()), encoding="utf-8")
    if as_json:
        for source, found in figures.items():
            say_json({"source": source, "held_out": "source", **asdict(found)})
        return
    rows = [
        (source, f.cases, f.top1, f.vouched_share, f.vouched_right, f.vouched_unsolved)
        for source, f in figures.items()
    ]
    say_table(_HEADINGS, rows)
