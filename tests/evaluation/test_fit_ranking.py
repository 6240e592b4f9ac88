"""`knownfix fit ranking`, and the measures of trust in `knownfix evaluate`."""

import json
import random

import pytest
from support.issues import FULL_DISK, NO_SYMBOL, NO_YAML, add_issues, duplicate, failing, url_of

from knownfix.search.model import shipped_model


def community(path, name):
    """Bugs in made-up words, each of which is reported again a year later."""
    dice, repository = random.Random(name), f"https://git.example.org/tools/{name}"
    vocabulary = ["".join(dice.choices("bdfgklmnprstaeiou", k=8)) for _ in range(40)]
    issues = []
    for number in range(1, 70, 2):
        words = dice.sample(vocabulary, 4)
        error = f"RuntimeError: cannot open the {' '.join(words)}"
        details = {"title": " ".join(words[:2]), "repository": repository}
        issues.append(failing(number, error, day="2023-01-01", **details))
        issues.append(duplicate(number + 1, error, number, day="2024-01-01", **details))
    add_issues(path, *issues)
    return path


def test_a_fit_learns_from_duplicates_and_is_measured_on_other_databases(call, tmp_path):
    databases = [community(tmp_path / f"{name}.db", name) for name in ("anvil", "bellows")]
    (tmp_path / "cases").mkdir()
    unknown = {"text": NO_YAML, "before": "2025", "answers": [url_of(999), "mid:9@example.org"]}
    (tmp_path / "cases/anvil.jsonl").write_text(json.dumps(unknown))
    out = tmp_path / "weights.json"
    done = call("fit", "ranking", *databases, "--cases", tmp_path / "cases", "--out", out, "--json")
    given, mined = json.loads(done.stdout).values()
    assert (given["duplicates"], given["answered"]) == (1, 0)
    assert (mined["duplicates"], mined["answered"], mined["offered_to_stranger"]) == (35, 1, 0)
    weights, shipped = json.loads(out.read_text()), shipped_model().to_json()
    assert "cannot" in " ".join(weights["common_terms"]).split()
    for model in ("error_order", "question_order", "thread"):
        assert weights[model]["weights"].keys() == shipped[model]["weights"].keys()


@pytest.mark.parametrize(("count", "sentence"), [(1, "two or more"), (2, "there are only 0")])
def test_a_fit_says_what_it_lacks(call, tmp_path, count, sentence):
    databases = [tmp_path / f"{number}.db" for number in range(count)]
    for database in databases:
        add_issues(database, failing(1, NO_YAML))
    done = call("fit", "ranking", *databases)
    assert (done.returncode, sentence in done.stderr) == (2, True)


@pytest.mark.parametrize("answers", [[23], ["#23"], "https://git.example.org/issues/23"])
def test_a_fit_refuses_answers_that_are_no_list_of_addresses(call, tmp_path, answers):
    databases = [tmp_path / "anvil.db", tmp_path / "bellows.db"]
    for database in databases:
        add_issues(database, failing(1, NO_YAML))
    case = {"text": NO_YAML, "before": "2025", "answers": answers}
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases/anvil.jsonl").write_text(json.dumps(case))
    done = call("fit", "ranking", *databases, "--cases", tmp_path / "cases")
    assert done.returncode == 2
    assert "anvil.jsonl:1: A case is an object" in done.stderr


def test_evaluate_measures_the_offers(call, db_path):
    add_issues(
        db_path,
        failing(1, FULL_DISK),
        failing(2, NO_YAML),
        duplicate(3, FULL_DISK, 1, day="2024-05-01"),
        duplicate(4, NO_SYMBOL, 2, day="2024-05-01"),
    )
    trust = json.loads(call("evaluate", "--json").stdout)["trust"]
    assert (trust["duplicates"], trust["answered"], trust["right_when_offered"]) == (2, 0.5, 1)
    assert "first three offered in 50%" in call("evaluate").stdout
