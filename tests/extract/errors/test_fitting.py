import json

import pytest
from support.issues import add_issues, failing, issue

from knownfix.extract.errors import candidates_in_log
from knownfix.extract.errors.model import ErrorModel

NAMES = ["shelf", "cart", "till", "scales", "basket", "ledger"]


def output(name):
    return f"KeyError: 'the {name} has no colour'\n\nerror: the {name} cannot carry its load"


@pytest.fixture
def databases(tmp_path):
    """Two communities, whose reporters always quote the second of two errors."""
    paths = [tmp_path / "shop.db", tmp_path / "bank.db"]
    for path in paths:
        reports = [
            failing(number, output(name), title=f"The {name} cannot carry its load")
            for number, name in enumerate(NAMES, 1)
        ]
        add_issues(path, *reports, issue(9, "I am not sure about the colour.", title="A question"))
    return paths


def test_titles_teach_the_order_and_each_database_is_held_out(call, databases, tmp_path):
    done = call("fit", "errors", *databases, "--out", "weights.json", "--json")
    held_out = {"cases": len(NAMES), "top1": 1, "top3": 1}
    assert json.loads(done.stdout) == dict.fromkeys(map(str, databases), held_out)
    model = ErrorModel(**json.loads((tmp_path / "weights.json").read_text()))
    first, _ = candidates_in_log([output("crate")]).errors(model)
    assert first.signature == "the crate cannot carry its load"


def test_labelled_logs_are_measured_too(call, databases, tmp_path):
    logs = [
        {"project": name, "log": output(name), "reason": output(name).splitlines()[-1]}
        for name in NAMES
    ]
    (tmp_path / "logs.jsonl").write_text("\n".join(map(json.dumps, logs)))
    done = call("fit", "errors", *databases, "--logs", "logs.jsonl")
    assert done.stdout.splitlines()[-1].split() == ["logs", "6", "1.00", "1.00"]


def test_a_log_without_its_reason_is_named(call, databases, tmp_path):
    (tmp_path / "logs.jsonl").write_text('{"project": "shop", "log": "it broke"}')
    done = call("fit", "errors", *databases, "--logs", "logs.jsonl")
    assert done.returncode == 2
    assert "logs.jsonl:1: A labelled log is" in done.stderr


def test_a_database_with_nothing_to_teach_is_refused(call, tmp_path):
    add_issues(tmp_path / "k.db", issue(1, "Hello."))
    done = call("fit", "errors", "k.db")
    assert done.returncode == 2
    assert "too few" in done.stderr
