"""A program written against 0.1.0. It passes on that release, and must on every later one."""

import asyncio
import json
from datetime import date

import pytest
import typer
from datasette.app import Datasette

import knownfix
from knownfix.cli.app import build_app

FULL_DISK = "OSError: [Errno 28] No space left on device"
THREAD = "https://forum.example.org/t/export-no-space-left/101"

OPTIONS = {
    "similar": "--file --thread --batch --limit --source --fixed --before --after --format --url --json --db",
    "run": "--db",
    "extract": "--json",
    "show": "--json --db",
    "add": "--site --since --limit --db",
    "sync": "--full --since --limit --sources --db",
    "remove": "--db",
    "index": "--db",
    "status": "--json --db",
    "export": "--db",
    "evaluate": "--json --db",
    "mark": "--fix --not-fix --hide --clear --db",
    "publish": "--db",
    "serve": "--host --port --base-url --metadata --db",
}
ERROR = "line line_number signature kind code frames generic consequence"
RESULT = "thread_id url title source created_at score match asked line signature shared_terms fix duplicates"
FIX = "url text evidence confidence author created_at post signatures confirmation confirmation_url objection objection_url via"


def assert_has(found, keys):
    assert set(keys.split()) - set(found) == set()


def assert_is_answer(answer):
    assert_has(answer["errors"][0], ERROR)
    assert_has(answer["results"][0], RESULT)
    assert_has(answer["results"][0]["fix"], FIX)
    assert (answer["errors"][0]["line"], answer["results"][0]["match"]) == (FULL_DISK, "same")


@pytest.fixture
def release():
    return "0.1.0"


@pytest.fixture
def ask(call, old_db):
    def first_object(*arguments, **options):
        done = call(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[0])

    return first_object


def test_commands_and_options():
    commands = typer.main.get_command(build_app()).commands
    for name, flags in OPTIONS.items():
        assert_has([flag for option in commands[name].params for flag in option.opts], flags)


def test_lookups(ask, call, old_db, tmp_path):
    filters = ["--limit", 2, "--source", "forum", "--fixed", "--after", 2020, "--before", 2030]
    assert_is_answer(ask("similar", FULL_DISK, *filters, "--json", "--db", old_db))
    assert_is_answer(ask("similar", "--format", "json", stdin=FULL_DISK))
    # The manual promises a thread's matches and what the exit code means, but not their order.
    done = call("similar", "--thread", THREAD, "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == (answer["verdict"] == "unknown")
    assert_is_answer(answer | {"results": [one for one in answer["results"] if one["fix"]]})
    (tmp_path / "batch.jsonl").write_text(
        json.dumps({"id": 7, "text": FULL_DISK, "before": "2030"})
    )
    assert ask("similar", "--batch", "batch.jsonl", "--json")["id"] == 7
    assert "```" in call("similar", FULL_DISK, "--format", "markdown").stdout
    assert call("similar", "ZebraError: qqq zzz").returncode == 1


def test_the_json_of_the_other_commands(ask):
    log = ask("extract", "--json", stdin=FULL_DISK)
    assert_has(log, "file errors")
    assert_has(log["errors"][0], ERROR)
    for thread in (ask("show", THREAD, "--json"), ask("export")):
        assert_has(thread, "url title source created_at state category tags private duplicate_of")
        assert_has(thread["posts"][0], "url number author created_at accepted text")
        assert_has(thread["errors"][0], "line signature kind post")
    assert_has(ask("show", THREAD, "--json")["fixes"][0], FIX)
    status = ask("status", "--json")
    assert_has(status, "database bytes threads posts errors signatures fixes pending")
    assert_has(status["sources"][0], "name kind threads posts with_error with_fix private newest")
    assert_has(status["followed"][0], "address source last_sync failed_at last_failure")
    figures = ask("evaluate", "--json")
    assert_has(figures["lookup"], "cases knownfix plain_tfidf")
    assert_has(figures["lookup"]["knownfix"], "recall_at_1 recall_at_10")
    assert_has(figures["fix"], "cases top1 sure_share sure_right sure_unsolved first_reply most_liked closest_reply")  # fmt: skip


def test_python(old_db, tmp_path):
    with knownfix.KnowledgeBase(path=str(old_db)) as known:
        filters = {"limit": 3, "source": "forum", "fixed": True, "before": date(2030, 1, 1), "after": "2020"}  # fmt: skip
        answer = known.similar(text=iter([FULL_DISK]), **filters)
        assert known.similar_to_thread(url=THREAD, **filters).results[0].url != THREAD
        with pytest.raises(knownfix.InputError):
            known.similar(FULL_DISK, limit=0)
    known.close()
    assert_is_answer(json.loads(json.dumps(answer.to_json())))
    result = answer.results[0]
    for value, fields in (
        (answer.errors[0], f"{ERROR} context"),
        (result, RESULT),
        (result.fix, FIX),
    ):
        assert_has(dir(value), fields)
    with pytest.raises(knownfix.DatabaseError) as refusal:
        knownfix.KnowledgeBase(tmp_path / "missing.db")
    assert isinstance(refusal.value, knownfix.KnownfixError)


def test_the_types_can_be_made_with_the_fields_that_they_had():
    error = knownfix.Error(line=FULL_DISK, line_number=1, signature=FULL_DISK, kind="python")
    fix = knownfix.Fix(url=THREAD, text="Free some space.", evidence="accepted", confidence=1.0)
    thread = {"thread_id": 1, "url": THREAD, "title": "Full", "source": "forum", "created_at": ""}
    result = knownfix.Result(**thread, score=1.0, match="same", fix=fix)
    assert_is_answer(knownfix.Answer(errors=(error,), results=(result,)).to_json())


def test_routes(old_db):
    pages = ["/", "/-/similar?text=No+space+left", "/-/error/3038101886303376", "/-/thread/6"]
    pages += ["/-/reports?source=forum.example.org&period=year", "/knownfix"]
    pages += [f"/knownfix/{table}.json" for table in ("threads", "posts", "errors", "fixes", "signatures")]  # fmt: skip

    async def visit():
        client = Datasette([str(old_db)]).client
        for page in pages:
            assert (await client.get(page, follow_redirects=True)).status_code == 200, page
        fields = {"text": FULL_DISK, "limit": 2, "fixed": True, "source": "forum", "after": "2020"}
        assert_is_answer((await client.post("/-/similar.json", json=fields)).json())
        assert_is_answer((await client.get("/-/similar.json", params=fields)).json())
        assert_has((await client.post("/-/similar.json", json={})).json(), "ok error status")

    asyncio.run(visit())
