"""`knownfix report`."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from markdown_it import MarkdownIt
from support.databases import store
from support.site_threads import LIST, NO_YAML, UNSOLVED, fenced, topic

from knownfix import KnowledgeBase
from knownfix.ingest import decisions
from knownfix.maintain.periods import period_called
from knownfix.model.thread import Link, Source

NO_LXML = "ModuleNotFoundError: No module named 'lxml'"
SHUTTER = "KeyError: 'shutter_speed'"
TRACKER = Source("example/lenskit", "github", "https://git.example.org/example/lenskit")


def asked(number, error, day="2024-03-01", **more):
    return topic(number, "It stops", fenced(error), day=day, **more)


def issue(number, version, day, fixed_in=""):
    url = f"{TRACKER.url}/issues/{number}"
    body = f"With lenskit {version}:\n\n```\n{UNSOLVED}\n```"
    thread = topic(number, "It stops", body, source=TRACKER, url=url, day=day)
    if not fixed_in:
        return thread
    change = Link(
        thread_key=thread.key,
        kind="pull_request",
        url=f"{TRACKER.url}/pull/{number + 100}",
        title="Read the focal table",
        created_at=f"{day}T12:00:00Z",
    )
    return replace(thread, state="closed", milestone=fixed_in, links=(change,))


@pytest.fixture
def listed(call):
    def read_list(name, *options):
        done = call("report", "--json", "--list", name, *options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["lists"][name]

    return read_list


def rows(shown, *fields):
    return [tuple(row[field] for field in ("error", *fields)) for row in shown["rows"]]


def test_one_fix_does_not_hide_a_backlog(db_path, listed):
    solved = topic(1, "No yaml", fenced(NO_YAML), "Run `pip install PyYAML`.", accepted=2)
    store(db_path, solved, asked(2, NO_YAML), asked(3, NO_YAML, state="closed"), asked(4, NO_LXML))
    for name in ("unfixed", "most-reported"):
        expected = [(NO_YAML, 3, 2, 1), (NO_LXML, 1, 1, 1)]
        assert rows(listed(name), "count", "unfixed", "open") == expected


def test_a_fix_for_a_later_error_does_not_fix_the_first(db_path, listed):
    posts = [fenced(UNSOLVED), "Which lens?", fenced(NO_YAML), "Run `pip install PyYAML`."]
    store(db_path, topic(1, "It stops", *posts))
    with KnowledgeBase(db_path) as known:
        decisions.mark(db_path, "https://forum.example.org/t/topic/1/4", "fix", errors=["yaml"])
        assert known.thread("https://forum.example.org/t/topic/1")["fixes"][0]["known"]
    assert rows(listed("most-reported"), "unfixed") == [(UNSOLVED, 1)]


def test_a_row_has_its_remedy_in_every_format(db_path, call, listed):
    solved = topic(1, "No yaml", fenced(NO_YAML), "Run `pip install PyYAML`.", accepted=2)
    store(db_path, solved, asked(2, NO_YAML, "2026-01-05"))
    [row] = listed("repeated")["rows"]
    assert row["trend"] == {"2024": 1, "2025": 0, "2026": 1}
    assert row["advice"][0]["url"] == solved.posts[1].url
    for options in ([], ["--format", "markdown"]):
        assert "pip install PyYAML" in call("report", *options).stdout


def test_a_family_is_repeated_only_if_one_note_could_fit_it(db_path, listed):
    missing = "AttributeError: 'Lens' object has no attribute '{}'".format
    unlisted = "ERROR: The lens '{}' is not a registered profile".format
    errors = [*map(missing, ["zoom", "zoom", "iris", "hood"]), *map(unlisted, ["wide", "tele", "macro"])]  # fmt: skip
    store(db_path, *(asked(number, error) for number, error in enumerate(errors, 1)))
    expected = [("The lens <name> is not a registered profile", 3), (missing("zoom"), 2)]
    assert rows(listed("repeated"), "count") == expected


def test_a_thread_counts_once_by_its_main_error(db_path, listed):
    store(db_path, topic(1, "It stops", fenced(UNSOLVED), "Try again.", fenced(SHUTTER)))
    assert rows(listed("most-reported"), "count") == [(UNSOLVED, 1)]
    assert rows(listed("repeated")) == []


def test_an_error_rises_against_the_period_before_or_is_new(db_path, listed):
    errors = {
        "2022": [UNSOLVED],
        "2023": [NO_YAML] * 3,
        "2024": [NO_YAML] * 4 + [UNSOLVED] * 3 + [SHUTTER] * 2,
    }
    dated = [(error, f"{year}-05-01") for year in errors for error in errors[year]]
    store(db_path, *(asked(number, *pair) for number, pair in enumerate(dated, 1)))
    expected = [(UNSOLVED, 3, "up from 0"), (SHUTTER, 2, "new")]
    assert rows(listed("rising", "--period", "2024"), "count", "remark") == expected
    assert (NO_YAML, "up from 0") in rows(listed("rising"), "remark")  # in the latest 90 days


def test_this_year_is_compared_with_the_same_part_of_the_last():
    now = datetime.now(UTC)
    before = period_called(str(now.year)).before
    assert before.end.startswith(f"{now.year - 1}-{now:%m-%d}")


def test_an_error_is_back_only_on_a_version_that_has_its_fix(db_path, listed):
    fixed = issue(1, "2.3.0", "2024-01-05", fixed_in="2.4.0")
    store(db_path, fixed, issue(2, "2.3.1", "2024-02-01"), issue(3, "2.5.0", "2024-01-01"))
    assert rows(listed("returned")) == []
    store(db_path, issue(4, "2.4.0", "2024-03-01"))
    remark = "fixed in 2.4.0, reported on 2.4.0"
    assert rows(listed("returned"), "count", "remark") == [(UNSOLVED, 1, remark)]


def test_a_cut_list_gives_its_totals_and_its_next_page(db_path, call, listed):
    store(
        db_path, *(asked(n, error) for n, error in enumerate([NO_YAML, UNSOLVED, SHUTTER] * 2, 1))
    )
    first, last = (listed("repeated", "-n", 2, "--page", page) for page in (1, 2))
    assert (first["errors"], first["threads"], first["next_page"]) == (3, 6, 2)
    assert (len(rows(first) + rows(last)), last["next_page"]) == (3, None)
    assert (
        "1 to 2 of 3 problems in 6 threads. More: --list repeated" in call("report", "-n", 2).stdout
    )


def test_source_and_period_choose_the_threads_and_the_coverage(db_path, call):
    day = (datetime.now(UTC) - timedelta(3)).date()
    store(db_path, asked(1, NO_YAML), asked(2, UNSOLVED, day), asked(3, SHUTTER, day, source=LIST))
    report = json.loads(call("report", "--json", "--source", "FORUM", "--period", "Week").stdout)
    assert [(one["name"], one["threads"]) for one in report["sources"]] == [
        ("forum.example.org", 1)
    ]
    assert rows(report["lists"]["most-reported"]) == [(UNSOLVED,)]
    assert f"The latest is from {day}." in call("report", "--period", "2001").stdout


def test_an_error_stays_text_in_markdown(db_path, call):
    store(db_path, asked(1, "ValueError: ask @mara about <img src=x> in #12 ` now"))
    blocks = MarkdownIt().parse(call("report", "--format", "markdown").stdout)
    tokens = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in tokens if "@mara" in token.content} == {"code_inline"}


@pytest.mark.parametrize(
    "options", ["--period soon", "--source nowhere", "--page 0", "--json --format markdown"]
)
def test_a_bad_option_is_named(db_path, call, options):
    store(db_path, asked(1, NO_YAML))
    done = call("report", *options.split())
    assert (done.returncode, done.stdout, bool(done.stderr)) == (2, "", True)


def test_a_note_joins_its_errors_and_with_a_body_settles_them(db_path, call, listed, tmp_path):
    store(db_path, asked(1, SHUTTER), issue(2, "2.5.0", "2024-03-01"))
    heading = f'---\ntitle: Bad lens\nerrors: ["{SHUTTER}", "{UNSOLVED}"]\nfixed_in: "2.4"\n---\n'
    for body, repeated in (("", [("Bad lens", 2)]), ("Upgrade lenskit.\n", [])):
        (tmp_path / "lens.md").write_text(heading + body)
        assert call("add", "lens.md").returncode == 0
        assert rows(listed("repeated"), "count") == repeated
        assert rows(listed("most-reported"), "count", "note") == [("Bad lens", 2, "lens")]
    assert rows(listed("returned"), "remark") == [("Bad lens", "fixed in 2.4, reported on 2.5.0")]
