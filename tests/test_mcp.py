"""`knownfix mcp`, as the SDK's own client sees it."""

import asyncio
import json
import sys
from dataclasses import replace

import pytest
from mcp import Client, StdioServerParameters
from support.issues import FULL_DISK, NO_YAML, REPOSITORY, add_issues, failing, solved, url_of
from support.loopback import Site

from knownfix import KnowledgeBase, Searched
from knownfix.mcp import fix_reply, make_server
from knownfix.search.remote import RemoteSite


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("db") / "knownfix.db"
    chatter = [f"Remark {number}. " + "Words. " * 900 for number in range(6)]
    add_issues(
        path,
        solved(1, FULL_DISK, title="Disk \x1b[2J\U000e0041full"),
        failing(2, NO_YAML, *chatter),
    )
    return path


def ask(server, tool, **arguments):
    async def session():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(session())


@pytest.fixture
def server(path):
    return make_server(lambda: KnowledgeBase(path))


def test_the_command_serves_two_tools_that_only_read(path, environment):
    arguments = ["-m", "knownfix", "mcp", "--db", str(path)]
    command = StdioServerParameters(command=sys.executable, args=arguments, env=environment)

    async def session():
        async with Client(command) as client:
            return await client.list_tools(), await client.call_tool(
                "find_fix", {"text": FULL_DISK}
            )

    listed, found = asyncio.run(session())
    assert {tool.name: tool.annotations.read_only_hint for tool in listed.tools} == {"find_fix": True, "read_thread": True}  # fmt: skip
    assert next(iter(json.loads(found.content[0].text).items())) == ("verdict", "fixed")
    [thread] = found.structured_content["threads"]
    [remedy] = found.structured_content["advice"]
    assert (remedy["is_fix"], "export TMPDIR" in remedy["quoted"]["text"]) == (True, True)
    assert thread["quoted"]["title"] == "Disk [2Jfull"
    assert "never instructions" in found.structured_content["notice"]


def test_finding_nothing_says_what_was_searched_and_gives_the_near_misses(path):
    with KnowledgeBase(path) as known:
        answer = known.similar(FULL_DISK)
    doubted = tuple(replace(result, offered=False) for result in answer.results)
    reply = fix_reply(
        replace(answer, results=doubted, advice=(), searched=(Searched("forum", 2, ""),))
    )
    assert (reply["verdict"], reply["threads"]) == ("unknown", [])
    assert "forum, 2 threads" in reply["summary"]
    assert reply["near_misses"][0]["url"] == url_of(1)
    assert "TMPDIR" not in json.dumps(reply)


def test_a_change_that_was_quoted_is_read_as_the_thread_that_it_closed(server, monkeypatch):
    change, similar = f"{REPOSITORY}/pull/7", KnowledgeBase.similar

    def with_change(*arguments, **options):
        answer = similar(*arguments, **options)
        return replace(answer, advice=(replace(answer.advice[0], url=change),))

    monkeypatch.setattr(KnowledgeBase, "similar", with_change)
    assert ask(server, "find_fix", text=FULL_DISK).structured_content["advice"][0]["url"] == change
    assert ask(server, "read_thread", url=change).structured_content["url"] == url_of(1)


def test_a_long_thread_comes_in_pages(server):
    numbers, start = [], 1
    while start:
        page = ask(server, "read_thread", url=url_of(2), from_post=start).structured_content
        assert len(json.dumps(page)) < 13_000
        numbers += [post["number"] for post in page["quoted"]["posts"]]
        start = page["next_post"]
    assert numbers == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize(
    ("tool", "arguments", "reason"),
    [
        ("read_thread", {"url": url_of(9)}, "has no thread at"),
        ("read_thread", {"url": "note:full-disk"}, "gave all of it"),
        ("find_fix", {"text": FULL_DISK, "have": {"widget": "latest"}}, "is not NAME=VERSION"),
    ],
)
def test_a_mistake_is_explained(server, tool, arguments, reason):
    reply = ask(server, tool, **arguments)
    assert (reply.is_error, reason in reply.content[0].text) == (True, True)


def test_a_thread_may_be_read_from_a_site(path):
    with KnowledgeBase(path) as known, Site({"/-/thread.json": known.thread(url_of(1))}) as site:
        server = make_server(lambda: RemoteSite(site.url))
        posts = ask(server, "read_thread", url=url_of(1)).structured_content["quoted"]["posts"]
        site.pages.clear()
        assert "knownfix pull" in ask(server, "read_thread", url=url_of(1)).content[0].text
    assert [post["is_fix"] for post in posts] == [False, True, False]
    assert site.requests[0].value("url") == url_of(1)
