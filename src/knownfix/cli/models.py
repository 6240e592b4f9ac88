"""The commands that measure and fit the models: `evaluate` and `fit`.

They import scikit-learn only when they run, so that `knownfix --help` does not wait for it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict, astuple
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knownfix.cli.logs import open_log
from knownfix.cli.options import DatabaseOption, JsonOption, reading
from knownfix.cli.terminal import progress_shown, say, say_json, say_table, styled
from knownfix.exceptions import InputError
from knownfix.model.thread import Thread
from knownfix.model.wording import counted
from knownfix.sources.json_records import Value, values_in
from knownfix.store.threads import answered_threads, load_thread, thread_ids

if TYPE_CHECKING:
    from knownfix.evaluation.cases import Case
    from knownfix.evaluation.fixes import FixFigures
    from knownfix.evaluation.lookups import OfferFigures, RecallFigures

fit = typer.Typer(no_args_is_help=True, add_completion=False)
WeightsOption = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write the weights.")
]

_FIX_HEADINGS = ["Held out", "Cases", "First", "Vouched", "Right", "If unsolved"]
_RANKING_HEADINGS = [
    "Held out",
    "Cases",
    "First",
    "In ten",
    "Answered",
    "Right",
    "New bug",
    "Stranger",
]


def evaluate(as_json: JsonOption = False, db: DatabaseOption = None) -> None:
    """Measure knownfix on this database's own duplicates and accepted answers.

    A duplicate is looked up among older threads only; an accepted answer has its mark hidden.
    """
    from knownfix.evaluation.fixes import replay_accepted
    from knownfix.evaluation.lookups import replay_duplicates, replay_errors

    with reading(db) as conn, progress_shown() as progress:
        lookups = replay_duplicates(conn, progress)
        offers = replay_errors(conn, progress)
        fixes = replay_accepted(answered_threads(conn, progress))
    if as_json:
        say_json({"lookup": asdict(lookups), "trust": asdict(offers), "fix": asdict(fixes)})
    else:
        _show_lookups(lookups)
        say()
        _show_offers(offers)
        say()
        _show_fixes(fixes)


@fit.callback()
def _fit() -> None:
    """Fit one of knownfix's models on your own databases.

    knownfix fit errors forum.db tracker.db --out weights.json
    """


@fit.command()
def fixes(
    databases: Annotated[
        list[Path], typer.Argument(metavar="DB...", help="Databases with accepted answers.")
    ],
    out: WeightsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the models that read a thread's replies, on accepted answers and labelled replies.

    Each source with accepted answers is measured by a fit that has not seen it.
    """
    from knownfix.evaluation.fit_fixes import TrainingData, fit_and_measure, training_threads
    from knownfix.evaluation.training import weights_text

    threads: list[Thread] = []
    for database in databases:
        with reading(database) as conn, progress_shown() as progress:
            threads += training_threads(conn, progress)
    model, figures = fit_and_measure(TrainingData.of(threads))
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
    say_table(_FIX_HEADINGS, rows)


@fit.command()
def ranking(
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
    from knownfix.evaluation.fit_ranking import Community, fit_and_measure
    from knownfix.evaluation.training import weights_text

    with ExitStack() as stack:
        communities = [
            Community(
                str(path), stack.enter_context(reading(path)), list(_given_cases(cases, path))
            )
            for path in dict.fromkeys(databases)
        ]
        model, figures = fit_and_measure(communities, stack.enter_context(progress_shown()))
    if out:
        out.write_text(weights_text(model.to_json()), encoding="utf-8")
    if as_json:
        say_json({name: asdict(held_out) for name, held_out in figures.items()})
    elif figures:
        say_table(
            _RANKING_HEADINGS, [(name, *astuple(held_out)) for name, held_out in figures.items()]
        )
    else:
        say("No database can be measured, since a fit needs the duplicates of them all.")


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


def _show_lookups(replay: "RecallFigures") -> None:
    say(styled(f"Finding the original: {counted(replay.cases, 'duplicate')}", "bold"))
    if not replay.cases:
        say("No thread here is marked as a duplicate of an older one.")
        return
    ours, plain = replay.knownfix, replay.plain_tfidf
    say_table(
        ["", "Recall@1", "Recall@10"],
        [
            ["knownfix", ours.recall_at_1, ours.recall_at_10],
            ["Plain TF-IDF", plain.recall_at_1, plain.recall_at_10],
        ],
    )


def _show_offers(offers: "OfferFigures") -> None:
    duplicates, new_bugs = (
        counted(offers.duplicates, "duplicate"),
        counted(offers.new_bugs, "new bug"),
    )
    say(styled(f"Offering an answer to an error: {duplicates}, {new_bugs}", "bold"))
    if offers.duplicates:
        share = f"{offers.answered:.0%}"
        say(f"The original was among the first three offered in {share} of duplicates.")
        say(f"Counting only those that got an offer, it was {offers.right_when_offered:.0%}.")
    if offers.new_bugs:
        say(f"Something was offered for {offers.offered_to_new_bug:.0%} of the new bugs.")
    if not offers.duplicates and not offers.new_bugs:
        say("No report of an error here is marked as a duplicate, or was fixed by a change.")


def _show_fixes(figures: "FixFigures") -> None:
    say(styled(f"Picking the fix: {counted(figures.cases, 'accepted answer')}", "bold"))
    if not figures.cases:
        say("No thread here has an accepted answer among two or more replies.")
        return
    say_table(
        ["", "Accuracy"],
        [
            ["knownfix", figures.top1],
            ["Plain TF-IDF (closest reply)", figures.closest_reply],
            ["First reply", figures.first_reply],
            ["Most liked", figures.most_liked],
        ],
    )
    say(
        f"knownfix was sure of its pick in {figures.sure_share:.0%} of these threads,"
        f" and right in {figures.sure_right:.0%} of those."
    )
    cut_off = "With each thread cut off before its answer"
    say(f"{cut_off}, it was wrongly sure in {figures.sure_unsolved:.0%}.")
    say(
        f"It called its pick confirmed or self-solved in {figures.vouched_share:.0%},"
        f" and was right in {figures.vouched_right:.0%} of those."
    )
    say(f"{cut_off}, it wrongly did so in {figures.vouched_unsolved:.0%}.")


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


def _given_cases(folder: Path | None, database: Path) -> Iterator["Case"]:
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
