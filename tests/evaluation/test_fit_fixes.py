import json
from dataclasses import replace

import pytest
from support.conversations import ADVICE, asked, said

from knownfix import KnownfixError
from knownfix.evaluation.fit_fixes import TrainingData, fit
from knownfix.evaluation.fixes import replay_accepted, score, without_marks
from knownfix.model.thread import Source
from knownfix.store.connection import writable
from knownfix.store.save import save_all


def answered(number=0):
    thread = asked(
        said("bystander", "My build fails with this too, what am I doing wrong?", likes=2),
        said("other", "Try a reboot."),
        said("helper", ADVICE, accepted=True),
        said("asker", "Installing the parser worked for me."),
    )
    return replace(thread, key=f"forum.example.org/t/{number}")


def store(db, threads):
    with writable(db) as database, database.atomic():
        save_all(database, threads)


def test_a_replay_sets_our_pick_beside_the_simple_ones():
    figures = replay_accepted([answered(), asked(said("helper", ADVICE))])
    assert (figures.cases, figures.top1, figures.sure_unsolved) == (1, 1, 0)
    assert (figures.first_reply, figures.most_liked, figures.closest_reply) == (0, 0, 0)


def test_a_replay_cannot_see_the_mark():
    thread = asked(
        said("bystander", "Same here.", accepted=True),
        said("helper", ADVICE),
        title="[Solved] It fails",
    )
    assert replay_accepted([thread]).top1 == 0
    assert next(without_marks([thread])).thread.title == "It fails"


def test_a_replay_of_nothing_has_no_cases():
    assert replay_accepted([]).cases == 0


def test_a_fit_learns_what_a_community_accepts():
    replies = said("first", "Try clearing the cache."), said("second", ADVICE)
    for favourite in (0, 1):
        posts = [reply | {"accepted": index == favourite} for index, reply in enumerate(replies)]
        data = TrainingData.of([asked(*posts)] * 60)
        assert score(data.accepted, fit(data)).top1 == 1


def test_the_command_writes_weights_and_measures_each_source_held_out(call, db_path, tmp_path):
    other = Source("help.example.org", "discourse")
    threads = [answered(number) for number in range(50)]
    store(db_path, [*threads[:30], *(replace(thread, source=other) for thread in threads[30:])])
    done = call("fit", "fixes", db_path, "--out", tmp_path / "weights.json", "--json")
    weights = json.loads((tmp_path / "weights.json").read_text())
    assert weights.keys() == {"roles", "subject", "helpful", "accepted"}
    rows = map(json.loads, done.stdout.splitlines())
    assert [(row["source"], row["held_out"], row["cases"], row["top1"]) for row in rows] == [
        ("forum.example.org", "source", 30, 1),
        ("help.example.org", "source", 20, 1),
    ]


def test_the_command_refuses_too_few_answers(call, db_path):
    store(db_path, [answered()])
    done = call("fit", "fixes", db_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs 20" in done.stderr


def test_a_fit_refuses_answers_without_rivals():
    data = TrainingData.of([asked(said("helper", ADVICE, accepted=True))] * 30)
    with pytest.raises(KnownfixError, match="other replies"):
        fit(data)
