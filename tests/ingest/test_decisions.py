"""Marks, hides and removals are kept in a file, which a database built from nothing follows."""

import json
import lzma
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.communities import mbox
from support.discourse_site import Forum
from support.issues import FULL_DISK, NO_YAML, REPOSITORY, failing, issue, url_of, write_issues

from knownfix import KnowledgeBase

SECRET = "Our customer Zebrafish Ltd runs this on its main server"
COMMIT = f"{REPOSITORY}/commit/{'ab12' * 10}"
ISSUES = [
    failing(1, f"{FULL_DISK}\n{NO_YAML}", SECRET, ("helper", f"> {SECRET}\n\nMaybe the quota.")),
    failing(2, NO_YAML, f"Fixed in {COMMIT}", state="closed"),
    issue(3, "Buy okapi pills."),
]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "corpus" / "decisions.txt"


@pytest.fixture
def do(call, tmp_path):
    """Run a command that must go well, on the default database."""
    write_issues(tmp_path / "issues.jsonl", ISSUES)

    def run_well(*arguments):
        result = call(*arguments, env={"KNOWNFIX_DB": None})
        assert result.returncode == 0, result.stderr
        return result

    return run_well


@pytest.fixture
def lose_database(tmp_path):
    return lambda: shutil.rmtree(tmp_path / "index")


@pytest.fixture
def shown(do):
    return lambda url: json.loads(do("show", url, "--json").stdout)


def comment(number, place):
    return f"{url_of(number)}#issuecomment-{place}"


def titles(path):
    with closing(sqlite3.connect(path)) as conn:
        return [title for (title,) in conn.execute("SELECT title FROM threads ORDER BY key")]


def decide(do):
    do("mark", comment(1, 1), "--hide")
    do("mark", comment(1, 2), "--fix", "--error", "yaml")
    do("mark", COMMIT, "--not-fix")
    do("remove", url_of(3))


def test_a_database_built_again_follows_every_decision(do, shown, lose_database, file, tmp_path):
    do("add", "issues.jsonl")
    assert shown(url_of(2))["fixes"][0]["url"] == COMMIT
    decide(do)
    before, lines = [shown(url_of(number)) for number in (1, 2)], file.read_text()
    lose_database()
    assert "left out 1 that you removed" in do("add", "issues.jsonl").stdout
    assert [shown(url_of(number)) for number in (1, 2)] == before
    assert file.read_text() == lines
    do("publish", "site")
    published = (tmp_path / "site" / "knownfix.db").read_bytes().lower()
    assert [word for word in (b"zebrafish", b"okapi") if word in published] == []


def test_the_file_gives_nothing_away(do, file):
    do("add", "issues.jsonl")
    decide(do)
    lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
    assert [re.fullmatch(r"[\dT:Z-]+ (\w+) [\da-f/: ]+", line)[1] for line in lines] == [
        "hide", "fix", "not_fix", "remove",
    ]  # fmt: skip


def test_only_the_first_decision_asks_to_be_committed(do, file):
    assert (do("add", "issues.jsonl").stderr, file.exists()) == ("", False)
    assert f"{file}: commit it" in do("mark", comment(1, 1), "--hide").stderr
    assert do("mark", comment(1, 2), "--fix").stderr == ""


@pytest.mark.parametrize("command", [["sync"], ["index"], ["publish", "site"], ["add", "issues.jsonl"]])  # fmt: skip
def test_a_database_follows_what_was_decided_in_another(do, shown, tmp_path, command):
    do("add", "issues.jsonl")
    shutil.copytree(tmp_path / "index", tmp_path / "cache")
    decide(do)
    decided = [shown(url_of(number)) for number in (1, 2)]
    shutil.copytree(tmp_path / "cache", tmp_path / "index", dirs_exist_ok=True)
    do(*command)
    assert [shown(url_of(number)) for number in (1, 2)] == decided
    assert len(titles(tmp_path / "index" / "knownfix.db")) == 2


def test_a_mark_that_was_cleared_stays_so(do, shown, lose_database):
    do("add", "issues.jsonl")
    unmarked = shown(url_of(1))
    for flag in ("--fix", "--hide", "--clear", "--not-fix", "--clear"):
        do("mark", comment(1, 1), flag)
    lose_database()
    do("add", "issues.jsonl")
    assert shown(url_of(1)) == unmarked


def test_a_lost_line_takes_nothing_back_and_is_written_again(do, shown, file):
    do("add", "issues.jsonl")
    do("mark", comment(1, 1), "--hide")
    lines = file.read_text()
    file.unlink()
    do("sync")
    assert (file.read_text(), "Zebrafish" in str(shown(url_of(1)))) == (lines, False)


def test_two_maintainers_files_join_and_the_hide_stands(do, shown, lose_database, file):
    sides = []
    for flags in (["--hide"], ["--not-fix", "--fix", "--clear"]):
        do("add", "issues.jsonl")
        for flag in flags:
            do("mark", comment(1, 1), flag)
        sides.append(file.read_text())
        file.unlink()
        lose_database()
    merged = "<<<<<<< HEAD\n{}=======\n\n{}>>>>>>> theirs".format(*sides)
    file.write_text(merged.upper(), encoding="utf-16", newline="\r\n")
    do("add", "issues.jsonl")
    assert "Zebrafish" not in str(shown(url_of(1)))


def test_a_damaged_line_stops_the_command_and_is_named(do, call, file):
    do("add", "issues.jsonl")
    do("mark", comment(1, 1), "--hide")
    file.write_text(file.read_text()[:-5])
    refused = call("add", "issues.jsonl")
    assert (refused.returncode, f"{file}, line 4" in refused.stderr) == (2, True)


def test_chosen_errors_are_found_even_if_extraction_gives_other_lines(
    do, shown, lose_database, monkeypatch
):
    do("add", "issues.jsonl")
    do("mark", comment(1, 2), "--fix", "--error", "yaml")
    marked = shown(url_of(1))
    lose_database()
    monkeypatch.setattr("knownfix.store.decisions.load_errors", lambda *_: [])
    do("add", "issues.jsonl")
    assert shown(url_of(1)) == marked


def test_a_mail_stays_hidden_when_an_earlier_one_opens_its_thread(do, shown, lose_database, tmp_path):  # fmt: skip
    whole = mbox("It fails.", "Which version?", SECRET, "Upgrade it.")
    (tmp_path / "late.mbox").write_text(whole[whole.index("From maintainer") :].replace("In-Reply-To: <letter1", "X: <"))  # fmt: skip
    (tmp_path / "whole.mbox").write_text(whole)
    do("add", "late.mbox")
    do("mark", "mid:letter3@laptop.example.org", "--hide")
    lose_database()
    do("add", "whole.mbox")
    assert [post["number"] for post in shown("mid:letter1@laptop.example.org")["posts"]] == [
        1,
        2,
        4,
    ]


def test_python_keeps_decisions_beside_the_database(do, tmp_path, monkeypatch):
    path = tmp_path / "index" / "knownfix.db"
    do("add", "issues.jsonl")
    monkeypatch.chdir(tmp_path / "index")
    with KnowledgeBase(path) as known:
        known.mark(comment(1, 1), "hide")
    path.unlink()
    with KnowledgeBase(path, create=True) as known:
        known.add(tmp_path / "issues.jsonl")
        assert "Zebrafish" not in str(known.thread(url_of(1)))


def test_an_earlier_releases_decisions_reach_the_file(do, shown, lose_database, tmp_path):
    old = Path(__file__).parents[1] / "releases" / "0.1.0.db.xz"
    (tmp_path / "index").mkdir()
    (tmp_path / "index" / "knownfix.db").write_bytes(lzma.decompress(old.read_bytes()))
    do("index")
    lose_database()
    write_issues(tmp_path / "new.jsonl", [failing(n, NO_YAML, SECRET, "Add it.") for n in (1, 3)])
    assert "left out 1 that you removed" in do("add", "new.jsonl").stdout
    thread = shown(url_of(1))
    assert [post["number"] for post in thread["posts"]] == [1, 3]
    assert (thread["fixes"][0]["post"], thread["fixes"][0]["evidence"]) == (3, "moderator")


@pytest.fixture
def forum(file):
    with Forum() as site:
        site.open_topic(posts=3)
        site.open_topic(posts=2)
        file.parent.mkdir()
        file.with_name("sources.toml").write_text(f'[[source]]\nurl = "{site.base}"\n')
        yield site


def test_a_renamed_topics_post_stays_hidden_where_others_quote_it(do, shown, lose_database, forum):
    forum.posts(1)[1]["cooked"] = f"<p>{SECRET}</p>"
    forum.reply(2, f'<aside class="quote" data-post="2" data-topic="1">{SECRET}</aside>')
    do("sync")
    do("mark", f"{forum.base}/t/topic-1/1/2", "--hide")
    forum.topics[1] |= {"slug": "renamed", "title": "Renamed"}
    lose_database()
    do("sync")
    assert [n for n in (1, 2) if "Zebrafish" in str(shown(f"{forum.base}/t/{n}"))] == []


def test_a_removed_address_is_skipped_everywhere_until_it_is_added_again(
    do, lose_database, forum, tmp_path
):
    path = tmp_path / "index" / "knownfix.db"
    do("sync")
    shutil.copytree(tmp_path / "index", tmp_path / "cache")
    do("remove", forum.base)
    shutil.copytree(tmp_path / "cache", tmp_path / "index", dirs_exist_ok=True)
    assert ("was removed" in do("sync").stderr, titles(path)) == (True, [])
    lose_database()
    assert ("was removed" in do("sync").stderr, titles(path)) == (True, [])
    do("add", forum.base)
    lose_database()
    do("sync")
    assert titles(path) == ["Topic 1", "Topic 2"]


def test_a_database_elsewhere_follows_the_file_beside_its_sources(do, forum, tmp_path):
    first, second = (tmp_path / name / "knownfix.db" for name in ("first", "second"))
    do("sync", "--db", first)
    do("remove", f"{forum.base}/t/1", "--db", first)
    do("sync", "--db", first)
    do("sync", "--db", second)
    assert titles(second) == ["Topic 2"]
