"""`add` reads what `export` wrote."""

import json
from pathlib import Path

import pytest
from support.exports import SITE, rest_issue

EXAMPLES = Path(__file__).parents[2] / "corpus" / "examples"
EARLY_THREAD = {
    "url", "title", "source", "created_at", "state", "category", "tags", "private", "duplicate_of",
    "errors", "fixes",
}  # fmt: skip
EARLY_POST = {"url", "number", "author", "created_at", "accepted", "text"}


def as_early(line):
    """The keys that 0.2.0 wrote."""
    thread = json.loads(line)
    posts = [{name: post[name] for name in EARLY_POST} for post in thread["posts"]]
    return {name: thread[name] for name in EARLY_THREAD} | {"posts": posts}


@pytest.fixture
def exported(call, tmp_path):
    private = rest_issue(repository={"private": True})
    (tmp_path / "private.json").write_text(json.dumps(private))
    call("add", EXAMPLES, "private.json", "--site", SITE)
    lines = call("export").stdout
    assert '"accepted": true' in lines
    assert '"private": true' in lines
    (tmp_path / "now.jsonl").write_text(lines)
    early = (json.dumps(as_early(line)) for line in lines.splitlines())
    (tmp_path / "early.jsonl").write_text("\n".join(early))
    return lines


def test_an_export_comes_back_whole(call, exported):
    assert call("add", "now.jsonl", "--db", "new.db").returncode == 0
    assert call("export", "--db", "new.db").stdout == exported


def test_an_early_export_gives_its_threads_posts_and_marks(call, exported):
    def kept(lines):
        threads = (as_early(line) | {"errors": [], "fixes": []} for line in lines.splitlines())
        return sorted(threads, key=lambda thread: thread["url"])

    assert call("add", "early.jsonl", "--db", "new.db").returncode == 0
    assert kept(call("export", "--db", "new.db").stdout) == kept(exported)


@pytest.mark.parametrize("name", ["now.jsonl", "early.jsonl"])
def test_an_export_takes_nothing_from_its_own_database(call, exported, name):
    assert call("add", name).returncode == 0
    assert set(call("export").stdout.splitlines()) >= set(exported.splitlines())


def test_an_export_does_not_delete_the_hidden_post_that_it_lacks(call, exported, tmp_path):
    thread = next(t for t in map(json.loads, exported.splitlines()) if len(t["posts"]) > 2)
    hidden = thread["posts"][1]
    call("mark", hidden["url"], "--hide")
    (tmp_path / "less.jsonl").write_text(call("export").stdout)
    assert call("add", "less.jsonl").returncode == 0
    call("mark", hidden["url"], "--clear")
    assert hidden in json.loads(call("show", thread["url"], "--json").stdout)["posts"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"state": "gone"}, "`state` should be one of open"), ({"posts": [{}]}, "has no `number`")],
)
def test_a_spoilt_line_is_named(call, exported, tmp_path, change, reason):
    line = json.dumps(json.loads(exported.splitlines()[0]) | change)
    (tmp_path / "spoilt.jsonl").write_text(line)
    assert reason in call("add", "spoilt.jsonl").stderr
