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
from knownfix.store.threads.loading import answered_threads

_HEADINGS = ["Source", "Held out", "Cases", "First", "Vouched", "Right", "If unsolved"]


def fit_fixes(
    databases: Annotated[
        list[Path], typer.Argument(metavar="DB...", help="Databases with accepted answers.")
    ],
    out: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the model that picks the reply that fixed a thread, on accepted answers.

    Each source is measured by fits that have not seen the thread, or the source at all.
    """
    # These need scikit-learn, which `knownfix --help` should not wait for.
    from knownfix.evaluation.cases import Case, cases_in
    from knownfix.evaluation.fit_fixes import fit_and_measure

    cases: list[Case] = []
    for database in databases:
        with reading(database) as conn, progress_shown() as progress:
            cases += cases_in(answered_threads(conn, progress))
    model, figures = fit_and_measure(cases)
    if out:
        out.write_text(model.to_json(), encoding="utf-8")
    trials = [
        (source, unseen, found)
        for source, held_out in figures.items()
        for unseen, found in zip(("threads", "source"), held_out, strict=True)
        if found
    ]
    if as_json:
        for source, unseen, found in trials:
            say_json({"source": source, "held_out": unseen, **asdict(found)})
        return
    rows = [
        (source, unseen, f.cases, f.top1, f.vouched_share, f.vouched_right, f.vouched_unsolved)
        for source, unseen, f in trials
    ]
    say_table(_HEADINGS, rows)
