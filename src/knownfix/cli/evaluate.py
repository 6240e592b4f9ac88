"""`knownfix evaluate`."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from knownfix.cli.databases import reading
from knownfix.cli.options import DatabaseOption, JsonOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.tables import say_table
from knownfix.cli.terminal import say, say_json, styled
from knownfix.model.wording import counted
from knownfix.store.threads import answered_threads

if TYPE_CHECKING:
    from knownfix.evaluation.fixes import FixFigures
    from knownfix.evaluation.lookups import Replay, Trust


def evaluate(as_json: JsonOption = False, db: DatabaseOption = None) -> None:
    """Measure knownfix on this database's own duplicates and accepted answers.

    A duplicate is looked up among older threads only; an accepted answer has its mark hidden.
    """
    # These need scikit-learn, which `knownfix --help` should not wait for.
    from knownfix.evaluation.fixes import replay_accepted
    from knownfix.evaluation.lookups import replay_duplicates, replay_errors

    with reading(db) as conn, progress_shown() as progress:
        lookups = replay_duplicates(conn, progress)
        trust = replay_errors(conn, progress)
        fixes = replay_accepted(answered_threads(conn, progress))
    if as_json:
        say_json({"lookup": asdict(lookups), "trust": asdict(trust), "fix": asdict(fixes)})
    else:
        _show_lookups(lookups)
        say()
        _show_trust(trust)
        say()
        _show_fixes(fixes)


def _show_lookups(replay: "Replay") -> None:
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


def _show_trust(trust: "Trust") -> None:
    duplicates, new_bugs = (
        counted(trust.duplicates, "duplicate"),
        counted(trust.new_bugs, "new bug"),
    )
    say(styled(f"Offering an answer to an error: {duplicates}, {new_bugs}", "bold"))
    if trust.duplicates:
        say(
            f"The original was among the first three offered in {trust.answered:.0%} of duplicates."
        )
        say(f"Counting only those that got an offer, it was {trust.right_when_offered:.0%}.")
    if trust.new_bugs:
        say(f"Something was offered for {trust.offered_to_new_bug:.0%} of the new bugs.")
    if not trust.duplicates and not trust.new_bugs:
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
