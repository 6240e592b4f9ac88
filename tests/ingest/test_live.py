"""`--from`: asking a project's own sites, with no database."""

import asyncio
import json
import os
import re
import shlex
import stat
import sys
import time
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from support.discourse_site import Forum
from support.github_site import TOKEN
from support.loopback import BAD_GATEWAY, Reply, Site
from support.stackexchange_site import StackExchange

from knownfix import InputError, KnowledgeBase

ERROR = "ImportError: libfrob.so.3: cannot open shared object file: No such file or directory"
FIX = "Install the runtime first: run `apt install libfrob3` and then `ldconfig`."
THANKS = "Thanks, that fixed it!"
LOG = f"""building for jdoe in /home/jdoe/skunkworks
Traceback (most recent call last):
  File "/home/jdoe/skunkworks/train.py", line 3, in <module>
{ERROR}
"""


@pytest.fixture(autouse=True)
def no_database(environment, tmp_path, monkeypatch, github):
    """Whatever is meant for github.com goes to the mock, and so does every other HTTPS request."""
    settings = {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "GITHUB_SERVER_URL": "https://github.com",
        "GITHUB_API_URL": f"{github.url}/api/v3",
        "HTTPS_PROXY": github.url,
    }
    del environment["KNOWNFIX_DB"]
    environment |= settings
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


def report(github, error=ERROR, fix=FIX, kind="issue"):
    number = getattr(github, f"open_{kind}")()
    github.threads[number] |= {"title": error, "body": f"It stops with:\n\n```\n{error}\n```"}
    github.comment(number, fix)
    github.comment(number, THANKS)["author"] = {"login": "asker"}
    return number


def post(forum, **fields):
    topic = forum.open_topic(slug="importerror-libfrob-so-3-cannot-open", title=ERROR, **fields)
    forum.posts(topic)[0]["cooked"] = f"<pre>{ERROR}</pre>"
    forum.reply(topic, f"<p>{FIX}</p>", accepted_answer=True)
    forum.reply(topic, f"<p>{THANKS}</p>", username="asker")
    return topic


def everything_sent(site):
    return " ".join(f"{one.target} {one.body.decode()}" for one in site.requests)


def install(folder, name, repository):
    """A Python of the user's own, with one package in it. Returns the PATH that has it first."""
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").symlink_to(sys.executable)
    package = folder / f"lib/python3.12/site-packages/{name}-3.0.2.dist-info"
    package.mkdir(parents=True)
    metadata = f"Name: {name}\nVersion: 3.0.2\nProject-URL: Issues, {repository}/issues\n"
    (package / "METADATA").write_text(metadata)
    return {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def test_the_first_example_of_the_readme(run, github):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    program, *arguments = shlex.split(re.search(r"```sh\n(.*)", readme)[1], comments=True)
    github.name = "numpy/numpy"
    report(github, arguments[-1], "Pin it with `pip install 'numpy<2'` and rebuild the extension.")
    done = run(*arguments)
    assert (program, done.returncode) == ("knownfix", 0)
    assert "pip install 'numpy<2'" in done.stdout
    assert 'Asked github.com/numpy/numpy for "' in done.stderr


def test_a_log_is_answered_and_only_the_words_shown_are_sent(call, github):
    report(github)
    done = call("similar", "--from", "github:acme/widget", "--json", stdin=LOG)
    answer = json.loads(done.stdout)
    assert "apt install libfrob3" in answer["advice"][0]["text"]
    searches = [one.value("q") for one in github.requests if one.value("q")]
    assert searches == [f"repo:acme/widget is:issue {words}" for words in answer["live"][0]["sent"]]
    assert "libfrob.so.3" in done.stderr
    assert "GITHUB_TOKEN" in done.stderr
    assert not re.search("jdoe|skunkworks|train", everything_sent(github))


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("FileNotFoundError: [Errno 2] No such file or directory: '/srv/skunk/works.csv'", "FileNotFoundError"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'Skunk Works.xlsx'", "FileNotFoundError"),
        (r"error: cannot read C:\Users\Skunk W Works\My Skunk\a.txt: locked", "locked"),
        ("error: skunkworks.csv is truncated", "truncated"),
        ("fatal: unable to access 'https://git.skunk.example/works/': handshake failed", "handshake"),
        ("curl: (6) Could not resolve host: skunkworks", "resolve"),
        ("ssh: connect to host skunk-works port 22: Connection refused", "refused"),
        ("ConnectionError: HTTPConnectionPool(host='skunkworks', port=80): Max retries exceeded", "retries"),
        ("dial tcp: lookup skunk.works.internal on 10.0.0.2:53: no such host", "dial"),
        ("error: replica skunk.works.corp is lagging", "lagging"),
        ("error: replica skunk-db01 is lagging", "lagging"),
        ("Error: getaddrinfo ENOTFOUND skunkworks", "ENOTFOUND"),
        ("java.net.UnknownHostException: skunkworks", "UnknownHostException"),
        ("srun: error: skunk042: task 0: Exited with exit code 1", "task"),
        ("export SECRET_TOKEN=skunkworks fails", "SECRET_TOKEN"),
        ("how do I rotate password skunk2 for works", "rotate"),
        ('error: bad key "skunkworks"', "key"),
        ("app: symbol lookup error: /opt/a.so: undefined symbol: frob_start_addr", "frob_start_addr"),
        ("error: frobHostRegister failed", "frobHostRegister"),
        ("error: timed out waiting for skunkworks", "waiting"),
        ("Error: NCCL failure on skunkworks", "NCCL"),
        ('ERROR: role "skunkworks" does not exist', "role"),
        ("ValueError: Incorrect API key provided: skunkA8f3kQ92xLm4Zt7Bv", "Incorrect"),
        ("RuntimeError: HIP error: invalid device function gfx1030", "gfx1030"),
        ("error: cannot reach skunkworks:5432 in time", "reach"),
        ("error: quota exceeded for skunk@works.example.org", "quota"),
        ("ValueError: rejected password=skunkW0rks99", "rejected"),
        ('FATAL: password authentication failed for user "skunkworks"', "authentication"),
        ("ModuleNotFoundError: No module named 'frob.pixels'", "frob.pixels"),
        ("a.c:1:10: fatal error: frob.h: No such file or directory", "frob.h"),
    ],
)  # fmt: skip
def test_no_path_host_or_secret_is_sent(github, line, kept):
    with KnowledgeBase(ask="github:acme/widget") as known:
        (search,) = known.similar(line).live
    assert kept in " ".join(search.sent).split()
    assert not re.search("skunk|works", everything_sent(github), re.IGNORECASE)


def test_a_log_without_an_error_sends_nothing(call, github):
    done = call("similar", "--from", "acme/widget", stdin="compiling a part\n" * 10)
    assert (done.returncode, github.requests) == (1, [])
    assert "Sent no words to github.com/acme/widget" in done.stderr


def test_a_search_is_loosened_until_something_comes(github):
    report(github, "TypeError: cannot coerce 'theirs' into a frozen vector")
    with KnowledgeBase(ask="acme/widget") as known:
        answer = known.similar("TypeError: cannot coerce 'my_own_thing' into a frozen vector")
    assert len(answer.live[0].sent) > 1
    assert answer.results[0].url.endswith("/issues/1")


def test_the_login_of_gh_adds_discussions(call, github, tmp_path):
    report(github, kind="discussion")
    gh = tmp_path / "gh"
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo {TOKEN}\n')
    gh.chmod(0o755)
    assert call("similar", "--from", "acme/widget", ERROR).returncode == 1
    done = call("similar", "--from", "acme/widget", ERROR, env={"PATH": str(tmp_path)})
    assert "/discussions/1" in done.stdout


@pytest.mark.parametrize(("token", "most"), [(TOKEN, 20), ("", 10)])
def test_the_requests_are_few_however_long_the_threads(call, github, token, most):
    for _ in range(30):
        number = report(github)
        for _ in range(35 * bool(token)):
            github.comment(number, "Same here.")
    done = call("similar", "--from", "acme/widget", ERROR, env={"GH_TOKEN": token})
    assert done.returncode == 0
    assert len(github.requests) <= most


@pytest.mark.parametrize("kept", [0, 50, 5000])
def test_a_damaged_cache_is_made_afresh(call, github, tmp_path, kept):
    report(github)
    arguments = ("similar", "--from", "acme/widget", ERROR)
    call(*arguments, env={"GH_TOKEN": TOKEN})
    [cache] = (tmp_path / "cache").rglob("knownfix.db")
    cache.write_bytes(cache.read_bytes()[:kept])
    assert "libfrob3" in call(*arguments, env={"GH_TOKEN": TOKEN}).stdout


def test_the_cache_answers_again_and_offline(call, github, tmp_path):
    report(github)
    arguments = ("similar", "--from", "acme/widget")
    call(*arguments, ERROR, env={"GH_TOKEN": TOKEN})
    github.requests.clear()
    assert "libfrob3" in call(*arguments, LOG, env={"GH_TOKEN": TOKEN}).stdout
    assert github.requests == []
    github.fail("", BAD_GATEWAY)
    done = call(*arguments, "libfrob.so.3 cannot be opened")
    assert (done.returncode, "HTTP 502" in done.stderr, "/issues/1" in done.stdout) == (
        0,
        True,
        True,
    )
    kept = b"".join(
        file.read_bytes() for file in (tmp_path / "cache").rglob("*.*") if file.is_file()
    )
    assert b"skunkworks" not in kept
    assert TOKEN.encode() not in kept


def test_a_private_repository_stays_private(call, github, tmp_path):
    report(github)
    github.facts["isPrivate"] = True
    arguments, env = ("similar", "--from", "acme/widget", ERROR), {"GH_TOKEN": TOKEN}
    assert json.loads(call(*arguments, "--json", env=env).stdout)["advice"][0]["private"]
    assert "libfrob3" not in call(*arguments, "--format", "markdown", env=env).stdout
    (folder,) = (tmp_path / "cache").glob("*/live/*")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_forum_is_searched_through_its_sitemap(call, forum):
    for _ in range(30):
        forum.open_topic(posts=2)
    topic = post(forum)
    done = call("similar", "--from", f"{forum.base}/latest", stdin=LOG)
    assert "libfrob3" in done.stdout
    assert f"Sent no words to {forum.host}" in done.stderr
    paths = [request.path.rpartition("/")[2] for request in forum.requests]
    assert paths == ["robots.txt", "sitemap.xml", "sitemap_1.xml", f"{topic}.json"]


def test_a_forums_search_is_used_where_it_is_allowed(call, forum):
    forum.topics[post(forum)]["slug"] = "help"
    del forum.pages["/robots.txt"]
    done = call("similar", "--from", forum.base, ERROR)
    assert ("libfrob3" in done.stdout, f"Asked {forum.host}" in done.stderr) == (True, True)


def test_what_only_a_key_sees_is_private(call):
    with Forum(key="secret-key") as forum:
        post(forum, category_id=forum.add_category(read_restricted=True))
        env = {"DISCOURSE_API_KEY": "secret-key"}
        done = call("similar", "--from", forum.base, ERROR, "--json", env=env)
    assert json.loads(done.stdout)["advice"][0]["private"]


def test_stack_overflow_needs_no_dump_and_its_backoff_is_obeyed(call):
    with StackExchange() as api:
        api.solved("Can&#39;t load libfrob", f"<pre>{ERROR}</pre>", f"<p>{FIX}</p>", THANKS)
        env = {"STACKEXCHANGE_API_URL": api.url}
        answer = json.loads(
            call("similar", "--from", "stackoverflow", ERROR, "--json", env=env).stdout
        )
        assert answer["advice"][0]["url"] == "https://stackoverflow.com/a/11"
        assert answer["results"][0]["title"] == "Can't load libfrob"
        api.requests.clear()
        api.extra = {"backoff": 60}
        done = call("similar", "--from", "stackoverflow", "KeyError: 'gadget_size'", env=env)
    assert (len(api.requests), "asks for a pause" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Reply({"message": "API rate limit exceeded"}, 403, {"Retry-After": 600}), "10 minutes"),
        (BAD_GATEWAY, "HTTP 502"),
        (Reply({"items": [7]}), "not what that kind of site gives"),
    ],
)
def test_a_failing_source_gets_one_line_and_the_others_answer(call, github, forum, reply, said):
    post(forum)
    github.fail("search", reply)
    done = call("similar", "--from", "acme/widget", "--from", forum.base, "--from", "wdgt", ERROR)
    assert (done.returncode, "libfrob3" in done.stdout, len(github.requests)) == (0, True, 1)
    (line,) = (line for line in done.stderr.splitlines() if line.startswith("github.com/acme"))
    assert said in line
    assert "No installed package is called wdgt" in done.stderr


def test_a_site_that_hangs_is_left_behind(call, monkeypatch):
    monkeypatch.setattr("knownfix.ingest.live._SECONDS", 0.5)
    with Site() as site:
        site.fail("", lambda request: time.sleep(30))
        done = call("similar", "--from", site.url, ERROR)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"{site.host}: It did not answer in time." in done.stderr


def test_a_forums_crawl_delay_is_obeyed(call, forum):
    post(forum)
    forum.pages["/robots.txt"] += "Crawl-delay: 60\n"
    done = call("similar", "--from", forum.base, ERROR)
    assert (done.returncode, len(forum.requests)) == (2, 1)
    assert "robots.txt asks for longer pauses" in done.stderr
    assert "was sent" not in done.stderr


def test_a_site_that_is_no_forum_is_sent_no_words(call):
    with Site() as site:
        done = call("similar", "--from", site.host, ERROR)
    assert (done.returncode, "no search or sitemap" in done.stderr) == (2, True)
    assert "libfrob" not in everything_sent(site)


def test_a_thread_that_could_not_be_fetched_is_asked_for_again(call, github):
    report(github)
    github.fail("/comments", BAD_GATEWAY)
    assert call("similar", "--from", "acme/widget", ERROR).returncode == 2
    assert call("similar", "--from", "acme/widget", ERROR).returncode == 0


def test_a_renamed_repository_is_followed(call, github):
    report(github)
    github.pages["/api/v3/repos/acme/old"] = {"full_name": "acme/widget"}
    assert "libfrob3" in call("similar", "--from", "acme/old", ERROR).stdout


def test_a_missing_repository_is_named(call):
    done = call("similar", "--from", "github:acme/gadget", ERROR)
    assert (done.returncode, done.stdout) == (2, "")
    assert "There is no public repository acme/gadget" in done.stderr


def test_only_the_users_own_settings_name_a_source(call, github, tmp_path):
    report(github)
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/sources.toml").write_text('[[source]]\nurl = "github:acme/widget"\n')
    assert (call("similar", ERROR).returncode, github.requests) == (2, [])
    assert "libfrob3" in call("similar", ERROR, env={"KNOWNFIX_FROM": "acme/widget"}).stdout


def test_with_no_database_the_command_to_type_is_shown(call, tmp_path):
    env = install(tmp_path / "venv", "widget", "https://github.com/acme/widget")
    log = LOG.replace("skunkworks/train.py", "lib/site-packages/widget/core.py")
    done = call("similar", stdin=log, env=env)
    assert (done.returncode, done.stdout) == (2, "")
    assert "| knownfix similar --from widget\n" in done.stderr


def test_a_pulled_copy_is_used_in_place_of_its_source(call, github, tmp_path):
    report(github)
    call("add", "github:acme/widget", "--db", "theirs.db")
    assert call("publish", "site", "--db", "theirs.db").returncode == 0
    files = (file for file in (tmp_path / "site").iterdir() if file.is_file())
    with Site({f"/{file.name}": file.read_bytes() for file in files}) as site:
        assert call("pull", site.url).returncode == 0
    github.requests.clear()
    done = call("similar", "--from", "acme/widget", ERROR)
    assert ("libfrob3" in done.stdout, "your copy" in done.stderr, github.requests) == (
        True,
        True,
        [],
    )


def test_run_asks_and_knows_the_installed_version(run, github, tmp_path):
    number = report(github, fix="This is fixed in 3.0.10. Upgrade with `pip install -U widget`.")
    github.threads[number]["milestone"] = {"title": "3.0.10"}
    github.close_issue(number)
    env = install(tmp_path / "venv", "widget", "https://github.com/acme/widget")
    done = run("run", "--from", "widget", "--", "sh", "-c", f"echo '{ERROR}'; exit 3", env=env)
    assert done.returncode == 3
    assert "You have 3.0.2: upgrade" in done.stderr


def test_a_version_may_be_typed_with_a_space(github):
    with KnowledgeBase(ask="acme/widget") as known:
        assert known.similar(ERROR, have="widget 3.0.2").versions == {"widget": "3.0.2"}


def test_an_agent_asks_only_the_sources_of_its_server(github, forum, environment):
    report(github)
    arguments = ["-m", "knownfix", "mcp", "--from", "acme/widget"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=environment)

    async def session():
        async with Client(server) as client:
            await client.call_tool("find_fix", {"text": ERROR, "source": forum.base})
            found = (await client.call_tool("find_fix", {"text": LOG})).structured_content
            return found, await client.call_tool("read_thread", {"url": found["advice"][0]["url"]})

    found, thread = asyncio.run(session())
    assert 'Asked github.com/acme/widget for "' in found["summary"]
    assert "libfrob3" in thread.structured_content["quoted"]["posts"][1]["text"]
    assert forum.requests == []


def test_a_program_with_only_sources_cannot_write():
    with KnowledgeBase(ask="acme/widget") as known, pytest.raises(InputError, match="database"):
        known.add()
