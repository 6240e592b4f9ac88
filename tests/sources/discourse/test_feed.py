"""A forum that is copied from its feed of posts is stored as if each topic had been fetched."""

import signal

import pytest
from support.loopback import BAD_GATEWAY, Reply

WITH_KEY = {"DISCOURSE_API_KEY": "key-of-the-test"}


def asked(forum, start):
    return [request.target for request in forum.requests if request.path.startswith(start)]


@pytest.fixture
def varied(forum):
    """200 ordinary topics, and in their midst one of every awkward kind."""
    old = [forum.open_topic(posts=5) for _ in range(100)]
    forum.muted = {forum.add_category(), "noisy"}
    forum.open_topic(posts=70, category_id=forum.add_category(read_restricted=True))
    forum.open_topic(posts=2, category_id=2)
    forum.open_topic(posts=2, tags=["noisy"])
    forum.accept(forum.open_topic(posts=45, tags=["cuda"]), 43)
    forum.reply(forum.open_topic(closed=True), "", post_type=3)
    forum.reply(forum.open_topic(), "<p>A moderator's advice</p>", post_type=2)
    forum.reply(forum.open_topic(), "<p>Flagged</p>", hidden=True)
    forum.posts(forum.open_topic(posts=2))[0]["hidden"] = True
    forum.posts(forum.open_topic()).append(forum.posts(old[9]).pop())  # a post that was moved
    forum.open_topic(posts=2, pinned=True)
    for _ in range(100):
        forum.open_topic(posts=5)
    forum.reply(old[0], "<p>Still broken, years later</p>")


@pytest.mark.usefixtures("varied")
@pytest.mark.parametrize("env", [WITH_KEY, {}], ids=["key", "no key"])
@pytest.mark.parametrize("feed", ["current", "window"])
def test_a_copy_is_the_same_for_far_fewer_requests(forum, succeed, stored, tmp_path, feed, env):
    forum.feed = None
    succeed("add", forum.base, "--db", tmp_path / "slow.db", env=env)
    forum.feed = feed
    forum.requests.clear()
    succeed("add", forum.base, env=env)
    assert stored() == stored(tmp_path / "slow.db")
    assert len(asked(forum, "/t/")) < 25
    assert len(forum.requests) < 70
    forum.requests.clear()
    assert "nothing new" in succeed("sync", env=env).stdout
    assert not asked(forum, "/posts.json")


@pytest.mark.usefixtures("varied")
@pytest.mark.parametrize("failure", [BAD_GATEWAY, Reply({"latest_posts": [{}]}), Reply("<p>")])
def test_a_feed_that_fails_costs_only_requests(forum, succeed, stored, tmp_path, failure):
    succeed("add", forum.base, "--db", tmp_path / "calm.db")
    forum.fail("before=", *[lambda request: None] * 5, *[failure] * 5)
    succeed("add", forum.base)
    assert stored() == stored(tmp_path / "calm.db")


@pytest.mark.usefixtures("varied")
def test_a_copy_that_was_killed_goes_on_from_there(forum, succeed, stored, interrupt, tmp_path):
    succeed("add", forum.base, "--db", tmp_path / "calm.db")
    pages = asked(forum, "/posts.json")
    interrupt(forum, pages[12], signal.SIGKILL, "add", forum.base)
    assert len(stored()) >= 100
    forum.requests.clear()
    succeed("sync")
    assert asked(forum, "/posts.json") == pages[12:]
    assert stored() == stored(tmp_path / "calm.db")


@pytest.mark.parametrize("counts_notices", [True, False])
def test_a_closing_notice_is_told_from_a_moderators_post(forum, succeed, stored, counts_notices):
    topics = [forum.open_topic(closed=True) for _ in range(60)]
    forum.reply(topics[20], "<p>A moderator's advice</p>", post_type=2)
    for topic in topics if counts_notices else ():
        forum.reply(topic, "", post_type=3)
    succeed("add", forum.base)
    assert len(stored()[topics[20]].posts) == 2
    assert len(asked(forum, "/t/")) <= 6


@pytest.mark.usefixtures("varied")
def test_a_public_copy_has_nothing_of_a_private_topic(forum, succeed, db_path):
    succeed("add", forum.base, "--since", "1d")
    succeed("sync", "--public", env=WITH_KEY)
    assert not asked(forum, "/t/101")
    assert b"part101" not in db_path.read_bytes()
