"""What a site takes back leaves the publication, and what merely fails stays in it."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from support.discourse_site import NOT_FOUND, NOT_LOGGED_IN, NOT_PERMITTED
from support.github_site import NOT_FOUND as NOT_ON_GITHUB
from support.github_site import TOKEN
from support.issues import FULL_DISK, solved, write_issues
from support.list_archives import Pipermail
from support.loopback import BAD_GATEWAY, BOT_CHECK, Reply
from support.mails import Letter

from knownfix import KnowledgeBase
from knownfix.sources.fetcher import Job, recheck_in_turn
from knownfix.store.public_copy import count_left_out

WITH_KEY = {"DISCOURSE_API_KEY": "key-of-the-test"}
WITH_TOKEN = {"GITHUB_TOKEN": TOKEN}
KEY_OR_NOT = pytest.mark.parametrize("env", [WITH_KEY, {}], ids=["key", "no key"])


@pytest.fixture
def public(stored):
    return lambda: {number for number, thread in stored().items() if not thread.private}


@pytest.fixture
def withdrawn(db_path):
    def count():
        with closing(sqlite3.connect(db_path)) as conn:
            return count_left_out(conn)

    return count


@pytest.fixture
def next_night(monkeypatch):
    def advance():
        today = time.time
        monkeypatch.setattr(time, "time", lambda: today() + 24 * 60 * 60)

    return advance


@pytest.fixture
def declare(tmp_path):
    def write(url, private, name="corpus/sources.toml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'[[source]]\nurl = "{url}"\nprivate = {json.dumps(private)}\n')
        return path

    return write


def topics_asked(forum):
    return [request.path for request in forum.requests if request.path.startswith("/t/")]


def test_six_nights_read_every_topic_and_a_second_sync_reads_few(forum, succeed, next_night):
    forum.feed = None
    topics = [forum.open_topic() for _ in range(240)]
    succeed("add", forum.base)
    asked = []
    for _ in range(6):
        next_night()
        forum.requests.clear()
        succeed("sync")
        assert len(topics_asked(forum)) == 40
        asked += topics_asked(forum)
    assert set(asked) == {f"/t/{topic}.json" for topic in topics}
    forum.requests.clear()
    succeed("sync")
    assert len(topics_asked(forum)) == 30


@KEY_OR_NOT
def test_a_copied_forum_is_copied_again_within_a_week(
    forum, succeed, stored, public, next_night, env
):
    staff = forum.add_category(read_restricted=True)
    *_, deleted, unlisted, moved, edited, flagged = [forum.open_topic(posts=2) for _ in range(299)]
    succeed("add", forum.base, env=env)
    del forum.topics[deleted]
    forum.topics[unlisted]["visible"] = False
    forum.topics[moved]["category_id"] = staff
    forum.posts(edited)[1]["cooked"] = "<p>Edited</p>"
    forum.posts(flagged)[1]["hidden"] = True
    for _ in range(6):
        next_night()
        forum.requests.clear()
        succeed("sync", "--limit", 9, env=env)
    assert len(forum.requests) < 70
    assert public() == set(forum.topics) - {unlisted, moved}
    assert (stored()[edited].posts[1].body, len(stored()[flagged].posts)) == ("<p>Edited</p>", 1)


def test_a_limit_does_not_put_off_withdrawals(forum, succeed, public):
    deleted = forum.open_topic()
    kept = forum.open_topic()
    succeed("add", forum.base)
    del forum.topics[deleted]
    *_, newest = [forum.open_topic() for _ in range(3)]
    assert "deleted 1" in succeed("sync", "--limit", 1).stdout
    assert public() == {kept, newest}


@KEY_OR_NOT
@pytest.mark.parametrize("change", [{"category_id": 2}, {"visible": False}])
def test_a_topic_is_out_until_it_is_public_again(forum, succeed, public, withdrawn, env, change):
    forum.add_category(read_restricted=True)
    topic, other = forum.open_topic(), forum.open_topic()
    succeed("add", forum.base, env=env)
    forum.topics[topic] |= change
    succeed("sync", env=env)
    assert (public(), withdrawn()) == ({other}, 1)
    forum.topics[topic] |= {"category_id": 1, "visible": True}
    succeed("sync", env=env)
    assert (public(), withdrawn()) == ({topic, other}, 0)


def test_a_deleted_topic_that_a_stale_list_showed_goes_next_time(forum, call, succeed, stored):
    deleted, kept = forum.open_topic(), forum.open_topic()
    succeed("add", forum.base)
    forum.pages[f"/t/{deleted}.json"] = NOT_FOUND
    call("sync")
    assert set(stored()) == {deleted, kept}
    del forum.topics[deleted]
    succeed("sync")
    assert set(stored()) == {kept}


def test_a_site_may_shrink_by_what_was_withdrawn(forum, succeed, tmp_path):
    *deleted, _ = [forum.open_topic() for _ in range(25)]
    succeed("add", forum.base)
    succeed("publish", "site")
    for topic in deleted:
        del forum.topics[topic]
    succeed("sync")
    succeed("publish", "site")
    published = (tmp_path / "site" / "knownfix.db").read_bytes()
    assert (b"part25" in published, b"part24" in published) == (True, False)


def test_an_unlisted_topic_stays_stored(forum, succeed, stored):
    topic = forum.open_topic()
    succeed("add", forum.base)
    forum.topics[topic]["visible"] = False
    assert "made 1 private" in succeed("sync").stdout
    assert stored()[topic].private


def test_an_unlisted_topic_from_a_file_is_private(forum, succeed, public, tmp_path):
    listed, _ = forum.open_topic(visible=True), forum.open_topic(visible=False)
    saved = write_issues(tmp_path / "topics.jsonl", forum.topics.values())
    succeed("add", saved, "--site", forum.base)
    assert public() == {listed}


def test_a_followed_category_that_is_restricted_loses_its_topics(forum, call, succeed, public):
    forum.open_topic()
    forum.open_topic(category_id=forum.add_category())
    succeed("add", f"{forum.base}/c/area-2/2")
    forum.categories[2]["read_restricted"] = True
    forum.pages["/c/area-2/2.json"] = NOT_FOUND
    assert (call("sync").returncode, public()) == (2, set())


@KEY_OR_NOT
@pytest.mark.parametrize("path", ["", "/t/1"])
def test_a_forum_behind_a_login_is_out_until_it_opens(forum, call, stored, public, env, path):
    forum.open_topic()
    call("add", forum.base + path, env=env)
    forum.login_required = True
    call("sync", env=env)
    assert (set(stored()), public()) == ({1}, set())
    forum.login_required = False
    forum.posts(1)[0]["cooked"] = "<p>Cleaned up meanwhile</p>"
    assert call("sync", env=env).returncode == 0
    assert (public(), stored()[1].posts[0].body) == ({1}, "<p>Cleaned up meanwhile</p>")


def test_threads_from_files_follow_their_forum(forum, call, succeed, public, tmp_path):
    saved, unlisted = forum.open_topic(), forum.open_topic(visible=False)
    file = write_issues(tmp_path / "topics.jsonl", [forum.topics[t] for t in (saved, unlisted)])
    succeed("add", file, "--site", forum.base)
    followed = forum.open_topic()
    succeed("add", f"{forum.base}/t/{followed}")
    forum.login_required = True
    call("sync")
    assert public() == set()
    forum.login_required = False
    succeed("sync")
    assert public() == {saved, followed}


@KEY_OR_NOT
@pytest.mark.parametrize(
    ("part", "reply", "times"),
    [
        ("/", BAD_GATEWAY, 99),
        ("/", BOT_CHECK, 99),
        ("/", NOT_FOUND, 99),
        ("/", Reply("<html>Forbidden</html>", 403), 99),
        ("/", Reply("Crawler is not allowed!", 403), 99),
        ("/", Reply("<html>Down for maintenance</html>"), 99),
        ("/latest", NOT_LOGGED_IN, 99),
        ("/categories", NOT_FOUND, 99),
        ("/t/", NOT_FOUND, 999),
        ("/t/", NOT_PERMITTED, 999),
        ("/t/1.json", NOT_FOUND, 1),
    ],
)
def test_a_forums_outage_withdraws_nothing(forum, call, public, env, part, reply, times):
    topics = {forum.open_topic() for _ in range(32)}
    call("add", forum.base, "--limit", 32, env=env)
    forum.fail(part, *[reply] * times)
    call("sync", env=env)
    call("sync", env=env)
    assert public() == topics


def test_a_revoked_key_withdraws_nothing(forum, call, succeed, public):
    topic = forum.open_topic()
    succeed("add", forum.base, env=WITH_KEY)
    call("sync", env={"DISCOURSE_API_KEY": "revoked"})
    assert public() == {topic}


def test_issues_and_discussions_are_rechecked_25_to_a_request(github, succeed, stored, next_night):
    for _ in range(120):
        github.open_issue(comments=1)
        github.open_discussion(comments=1)
    succeed("add", github.repository, env=WITH_TOKEN)
    del github.threads[7], github.threads[8]
    for thread in github.threads.values():
        thread["comments"][0]["body"] = "Edited"
    for _ in range(6):
        next_night()
        github.requests.clear()
        succeed("sync", env=WITH_TOKEN)
        assert sum(b"ById" in request.body for request in github.requests) == 4
    bodies = {number: thread.posts[1].body for number, thread in stored().items()}
    assert bodies == dict.fromkeys(github.threads, "Edited")


def test_without_a_token_rechecks_leave_some_of_the_hours_requests(github, succeed):
    for _ in range(30):
        github.open_issue()
    succeed("add", github.repository)
    left = iter(range(24, -1, -1))

    def counted(request):
        reply = github.answer(request)
        body = reply.body if isinstance(reply, Reply) else reply
        return Reply(body, headers={"x-ratelimit-remaining": next(left)})

    github.fail("/issues", *[counted] * 25)
    succeed("sync")
    assert next(left) == 14


@pytest.mark.parametrize(
    ("env", "sees_private"), [(WITH_TOKEN, True), (WITH_TOKEN, False), ({}, False)]
)
@pytest.mark.parametrize("path", ["", "/issues/1"])
def test_a_private_repository_is_out_until_it_opens(
    github, call, stored, public, withdrawn, env, sees_private, path
):
    github.token_sees_private = sees_private
    github.open_issue()
    call("add", github.repository + path, env=env)
    github.facts["isPrivate"] = True
    assert "made 1 private" in call("sync", env=env).stdout
    call("sync", "--full", env=env)
    assert (set(stored()), public(), withdrawn()) == ({1}, set(), 1)
    github.facts["isPrivate"] = False
    assert call("sync", env=env).returncode == 0
    assert (public(), withdrawn()) == ({1}, 0)


def test_discussions_are_out_while_they_are_switched_off(github, succeed, public):
    issue, discussion = github.open_issue(), github.open_discussion()
    succeed("add", github.repository, env=WITH_TOKEN)
    for is_on, expected in ((False, {issue}), (True, {issue, discussion})):
        github.facts["hasDiscussionsEnabled"] = is_on
        succeed("sync", env=WITH_TOKEN)
        assert public() == expected


@pytest.mark.parametrize(
    ("env", "part", "reply", "times"),
    [
        (WITH_TOKEN, "/", BAD_GATEWAY, 99),
        (WITH_TOKEN, "/", Reply({"message": "Bad credentials"}, 401), 99),
        (WITH_TOKEN, "query Repository", Reply({"data": {"repository": None}}), 1),
        (WITH_TOKEN, "ById", Reply({"data": {"nodes": [None, None]}}), 99),
        (WITH_TOKEN, "ById", BAD_GATEWAY, 99),
        ({}, "/", Reply("<html>Not found</html>", 404), 99),
        ({}, "/issues", NOT_ON_GITHUB, 99),
        ({}, "/issues/", NOT_ON_GITHUB, 99),
        ({}, "/issues/1", NOT_ON_GITHUB, 1),
    ],
)
def test_githubs_outage_withdraws_nothing(github, call, succeed, public, env, part, reply, times):
    issues = {github.open_issue(), github.open_issue()}
    succeed("add", github.repository, env=env)
    github.fail(part, *[reply] * times)
    call("sync", env=env)
    assert public() == issues


@pytest.mark.parametrize("name", ["corpus/sources.toml", "elsewhere/list.toml"])
def test_a_source_declared_private_is_not_published(forum, succeed, declare, tmp_path, name):
    forum.open_topic()
    succeed("add", write_issues(tmp_path / "issues.jsonl", [solved(2, FULL_DISK)]))
    succeed("sync", "--sources", declare(forum.base, False, name))
    declare(forum.base, True, name)
    succeed("publish", "site")
    published = (tmp_path / "site" / "knownfix.db").read_bytes()
    assert (b"No space left" in published, b"part1" in published) == (True, False)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://www.forum.example.org/c/help/1", {2}),
        ("github:git.example.org/Tools/Widget", {1}),
        ("https://git.example.org/tools/widget/", {1}),
        ("https://git.example.org/tools/widget-docs", {1, 2}),
    ],
)
def test_a_declaration_holds_for_threads_from_files(
    forum, succeed, declare, public, tmp_path, url, expected
):
    records = [forum.topics[forum.open_topic()], solved(2, FULL_DISK)]
    for record in records:
        saved = write_issues(tmp_path / "saved.json", [record])
        succeed("add", saved, *["--site", "forum.example.org"] * ("slug" in record))
    declare(url, True)
    succeed("status")
    assert public() == expected


def test_a_public_sync_fetches_no_private_topic(forum, succeed, stored, db_path):
    staff = forum.add_category(read_restricted=True, name="Zebra", slug="zebra")
    shown, private = forum.open_topic(), forum.open_topic(category_id=staff)
    unlisted = forum.open_topic(visible=False, title="Zebra merger")
    succeed("add", forum.base, "--since", "1d")
    succeed("sync", "--public", env=WITH_KEY)
    assert set(stored()) == {shown}
    assert f"/t/{private}.json" not in topics_asked(forum)
    assert not any(word in db_path.read_bytes().lower() for word in (b"zebra", b"part3"))
    succeed("sync", env=WITH_KEY)
    assert set(stored()) == {shown, private, unlisted}


@KEY_OR_NOT
def test_a_public_sync_erases_what_turns_private(forum, call, stored, withdrawn, db_path, env):
    forum.open_topic(title="Zebra merger")
    call("add", forum.base, env=env)
    forum.login_required = True
    assert "Erased 1 private thread" in call("sync", "--public", env=env).stdout
    assert (stored(), withdrawn()) == ({}, 1)
    assert not any(word in db_path.read_bytes().lower() for word in (b"zebra", b"part1"))
    forum.login_required = False
    call("sync", "--public", env=env)
    assert (set(stored()), withdrawn()) == ({1}, 0)


def test_a_public_sync_passes_over_a_private_repository(github, succeed, stored, db_path):
    github.facts["isPrivate"] = True
    issue = github.open_issue()
    succeed("add", github.repository, env=WITH_TOKEN)
    github.requests.clear()
    succeed("sync", "--public", env=WITH_TOKEN)
    assert (len(github.requests), b"part1" in db_path.read_bytes()) == (1, False)
    succeed("sync", env=WITH_TOKEN)
    assert stored()[issue].private


def test_a_public_sync_passes_over_a_source_declared_private(succeed, declare, db_path):
    with Pipermail([Letter("q", "2024-04-30", body="The zebra merger")]) as archive:
        declare(archive.url + archive.path, True)
        succeed("sync")
        archive.requests.clear()
        succeed("sync", "--public")
        assert (archive.requests, b"zebra" in db_path.read_bytes()) == ([], False)
        assert "added 1 thread" in succeed("sync").stdout


def test_a_public_sync_keeps_what_no_sync_could_bring_back(forum, succeed, stored, tmp_path):
    topic = forum.open_topic(archetype="private_message")
    succeed("add", write_issues(tmp_path / "pm.json", forum.topics.values()), "--site", forum.base)
    succeed("sync", "--public")
    assert stored()[topic].private


@pytest.mark.parametrize(("count", "nights"), [(20_000, 7), (21_000, 7), (30_000, 10)])
def test_a_large_source_comes_round_at_3000_a_night(next_night, count, nights):
    names, memory, read = [f"topic {number}" for number in range(count)], {}, []

    def recheck(group):
        read.extend(group)
        return []

    for night in range(1, nights + 1):
        next_night()
        for batch in recheck_in_turn(Job(address="", http=None, memory=memory), names, recheck):
            memory |= batch.remember
        assert len(read) == night * 3_000
    assert set(read) == set(names)


def test_an_open_knowledge_base_sees_a_source_turn_private(succeed, declare, forum, db_path):
    forum.open_topic()
    forum.reply(1, f"<pre><code>{FULL_DISK}</code></pre>")
    declare(forum.base, False)
    succeed("sync")
    with KnowledgeBase(db_path) as known:
        assert known.similar(FULL_DISK, public=True).results
        declare(forum.base, True)
        assert not known.similar(FULL_DISK, public=True).results
        assert known.similar(FULL_DISK).results[0].private


@pytest.mark.parametrize("command", ["add", "remove"])
@pytest.mark.parametrize("scheme", ["http://", ""])
def test_no_part_of_a_password_is_taken_for_the_host(call, succeed, forum, command, scheme):
    forum.open_topic()
    succeed("add", forum.base)
    forum.requests.clear()
    host = forum.base.removeprefix("http://")
    done = call(command, f"{scheme}me:p@{host}/zebra@{host}")
    assert (done.returncode, forum.requests) == (2, [])
    assert "zebra" not in done.stdout + done.stderr


def test_a_password_in_an_address_needs_no_escapes(succeed, forum, stored):
    forum.open_topic()
    address = forum.base.replace("://", "://me:ze/b#ra@")
    succeed("add", address)
    assert set(stored()) == {1}
    succeed("remove", address)
    assert not stored()
