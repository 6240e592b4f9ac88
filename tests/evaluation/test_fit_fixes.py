import json
from dataclasses import replace

import pytest
from knownfix.extract.fixes.model import FixModel
from support.conversations import ADVICE, asked, said

from knownfix.evaluation.cases import cases_in
from knownfix.evaluation.fit_fixes import examples_of, fit
from knownfix.evaluation.fixes import replay_accepted, score
from knownfix.exceptions import KnownfixError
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
    assert next(cases_in([thread])).thread.title == "It fails"


def test_a_replay_of_nothing_has_no_cases():
    assert replay_accepted([]).cases == 0


def test_a_fit_learns_what_a_community_accepts():
    replies = said("first", "Try clearing the cache."), said("second", ADVICE)
    for favourite in (0, 1):
        posts = [reply | {"accepted": index == favourite} for index, reply in enumerate(replies)]
        cases = list(cases_in([asked(*posts)] * 30))
        model = fit([lesson for case in cases for lesson in examples_of(case)])
        assert score([(case, model) for case in cases]).top1 == 1


def test_the_command_writes_weights_and_measures_each_source_held_out(call, db_path, tmp_path):
    other = Source("help.example.org", "discourse")
    threads = [answered(number) for number in range(25)]
    store(db_path, [*threads[:15], *(replace(thread, source=other) for thread in threads[15:])])
    done = call("fit", "fixes", db_path, "--out", tmp_path / "weights.json", "--json")
    model = FixModel(**json.loads((tmp_path / "weights.json").read_text()))
    assert model.merit["reply asker answers worked"] > 0
    rows = map(json.loads, done.stdout.splitlines())
    assert [(row["source"], row["held_out"], row["cases"], row["top1"]) for row in rows] == [
        ("forum.example.org", "threads", 15, 1),
        ("forum.example.org", "source", 15, 1),
        ("help.example.org", "threads", 10, 1),
        ("help.example.org", "source", 10, 1),
    ]


def test_the_command_refuses_too_few_answers(call, db_path):
    store(db_path, [answered()])
    done = call("fit", "fixes", db_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert "needs 20" in done.stderr


def test_a_fit_refuses_answers_without_rivals():
    cases = cases_in([asked(said("helper", ADVICE, accepted=True))] * 30)
    with pytest.raises(KnownfixError, match="other replies"):
        fit([lesson for case in cases for lesson in examples_of(case)])
