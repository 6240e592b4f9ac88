import signal

import pytest
from support.discourse_site import NOT_FOUND, NOT_PERMITTED, Forum
from support.loopback import BAD_GATEWAY, BOT_CHECK, DROPPED, Reply, Site

KEY = "key-of-the-test"
RECHECKED = 30  # topics, in a second sync of the same day


def with_key(forum, key=KEY):
    return {"DISCOURSE_API_KEY": key, "DISCOURSE_HOST": forum.host}


def fill(forum, count):
    return [forum.open_topic(posts=2) for _ in range(count)]


def accepted(thread):
    return [post.number for post in thread.posts if post.accepted]


def test_a_forum_in_a_subfolder_comes_with_every_visible_post(succeed, stored):
    with Forum(folder="/community") as forum:
        forum.mega_from = 70
        long, mega, guarded = (forum.open_topic(posts=posts) for posts in (45, 80, 1))
        forum.accept(long, 43)
        forum.reply(guarded, "<p>For staff only</p>", post_type=4)
        forum.reply(guarded, "<p>Flagged</p>", hidden=True)
        succeed("add", f"{forum.base}/latest")
    threads = stored()
    assert [len(threads[topic].posts) for topic in (long, mega, guarded)] == [45, 80, 1]
    assert accepted(threads[long]) == [43]
    assert threads[long].url == f"{forum.base}/t/topic-1/1"
    assert (threads[long].source.name, threads[long].category) == (
        f"{forum.host}/community",
        "Help",
    )
    assert "topic-2/2" in succeed("similar", "ModuleNotFoundError: No module named 'part2'").stdout


@pytest.mark.parametrize(
    ("path", "expected"),
    [("/c/gpu/2", {2}), ("/tag/cuda/l/latest", {3}), ("/t/topic-1/1/2?u=asker", {1})],
)
def test_a_category_a_tag_or_a_topic_brings_only_its_own(forum, succeed, stored, path, expected):
    forum.categories[2] = {"id": 2, "name": "GPU", "slug": "gpu"}
    forum.open_topic(posts=2)
    forum.open_topic(category_id=2)
    forum.open_topic(tags=["cuda"])
    succeed("add", forum.base + path)
    assert set(stored()) == expected


def test_muted_categories_and_tags_are_found_too(forum, succeed, stored):
    forum.categories[2] = {"id": 2, "name": "Builds", "slug": "builds"}
    forum.muted = {2, "noisy"}
    forum.open_topic()
    quiet = forum.open_topic(category_id=2)
    forum.open_topic(tags=["noisy"])
    succeed("add", forum.base)
    forum.reply(quiet, "<p>Any news?</p>")
    succeed("sync")
    assert {number: len(thread.posts) for number, thread in stored().items()} == {1: 1, 2: 2, 3: 1}


@pytest.mark.parametrize("has_solved_plugin", [True, False])
def test_a_sync_with_nothing_changed_is_cheap(forum, succeed, has_solved_plugin):
    forum.has_solved_plugin = has_solved_plugin
    for topic in fill(forum, 120):
        forum.accept(topic, 2)
    succeed("add", forum.base)
    forum.requests.clear()
    assert "nothing new" in succeed("sync").stdout
    assert len(forum.requests) <= 8 + RECHECKED


def test_changes_are_found_behind_a_pin_and_without_a_bump(forum, succeed, stored):
    pinned = forum.open_topic(pinned=True)
    topics = fill(forum, 100)
    for topic in topics[2:70]:
        forum.accept(topic, 2)
    succeed("add", forum.base)
    forum.reply(topics[1], "<p>Same here</p>")
    forum.accept(topics[0], 2)
    forum.accept(topics[40], None)
    new = forum.open_topic()
    forum.requests.clear()
    succeed("sync")
    threads = stored()
    assert threads[topics[1]].posts[-1].body == "<p>Same here</p>"
    assert (accepted(threads[topics[0]]), accepted(threads[topics[40]])) == ([2], [])
    assert {pinned, new} <= set(threads)
    assert sum(request.path.startswith("/t/") for request in forum.requests) <= 4 + RECHECKED


@pytest.mark.parametrize("has_solved_plugin", [True, False])
def test_a_first_limit_takes_the_most_useful_topics(forum, succeed, stored, has_solved_plugin):
    forum.has_solved_plugin = has_solved_plugin
    forum.open_topic(posts=2, pinned=True, views=9000)
    forum.open_topic(posts=1, views=9000)
    solved, most, second = (forum.open_topic(posts=2, views=n) for n in (200, 900, 500))
    forum.accept(solved, 2)
    fill(forum, 40)
    succeed("add", forum.base, "--limit", 2)
    assert set(stored()) == {most, solved if has_solved_plugin else second}
    succeed("sync", "--limit", 1)
    assert set(stored()) == {most, solved, second}
    succeed("sync")
    *_, newest = forum.open_topic(posts=2, views=9000), forum.open_topic()
    succeed("sync", "--limit", 1)
    assert set(stored()) == set(forum.topics) - {newest - 1}


def test_since_takes_the_newest_and_a_later_run_the_rest(forum, succeed, stored):
    forum.open_topic(pinned=True)
    topics = fill(forum, 70)
    succeed("add", forum.base, "--limit", 5, "--since", "2024-01-01")
    assert set(stored()) == set(topics[-5:])
    succeed("sync", "--since", forum.topics[topics[-35]]["bumped_at"])
    assert set(stored()) == set(topics[-35:])
    succeed("sync")
    assert set(stored()) == set(forum.topics)


@pytest.mark.parametrize(("feed", "moment"), [(None, "/t/20.json"), ("current", "page=1&")])
def test_a_deletion_during_the_walk_hides_no_other_topic(forum, succeed, stored, feed, moment):
    forum.feed = feed
    fill(forum, 40)
    forum.pages["/sitemap.xml"] = NOT_FOUND
    forum.fail(moment, lambda request: forum.topics.pop(39) and None)
    succeed("add", forum.base)
    assert set(stored()) >= set(forum.topics)


def test_limits_failures_and_a_kill_change_nothing(forum, succeed, stored, interrupt, tmp_path):
    forum.feed = None
    fill(forum, 40)
    long = forum.open_topic(posts=50)
    succeed("add", forum.base, "--db", tmp_path / "calm.db")
    forum.fail(f"/t/{long}/posts.json", DROPPED, BAD_GATEWAY)
    interrupt(forum, "/t/25.json", signal.SIGKILL, "add", forum.base)
    assert set(stored()) == set(range(26, 42))
    forum.fail("/t/20.json", Reply("Slow down", 429, {"Retry-After": 1}))
    forum.fail("/t/10.json", Reply({"extras": {"wait_seconds": 1}}, 429))
    forum.fail("page=1", Reply("<html><h1>429 Too Many Requests</h1></html>", 429))
    forum.requests.clear()
    assert succeed("sync").stderr.count("Waiting 1 s") == 3
    assert stored() == stored(tmp_path / "calm.db")
    assert "/t/41.json" not in [request.path for request in forum.requests]


def test_after_ctrl_c_what_was_fetched_is_searchable(forum, succeed, interrupt):
    fill(forum, 3)
    assert "Traceback" not in interrupt(forum, "/t/1.json", signal.SIGINT, "add", forum.base)
    assert "topic-3/3" in succeed("similar", "ModuleNotFoundError: No module named 'part3'").stdout


def test_a_broken_topic_is_named_and_fetched_next_time(forum, call, succeed, stored):
    fill(forum, 3)
    forum.pages["/t/2.json"] = Reply("Oops", 500)
    result = call("add", forum.base)
    assert (result.returncode, set(stored())) == (2, {1, 3})
    assert "topic 2" in result.stderr
    del forum.pages["/t/2.json"]
    succeed("sync")
    assert set(stored()) == {1, 2, 3}


def test_topics_that_stay_broken_do_not_bar_the_way_to_older_ones(forum, call, stored):
    fill(forum, 8)
    for broken in (3, 5, 7):
        forum.pages[f"/t/{broken}.json"] = Reply("Gone wrong", 422)
    call("add", forum.base, "--limit", 4)
    result = call("sync")
    assert set(stored()) == {1, 2, 4, 6, 8}
    assert result.stderr.count("Gone wrong") == 3


def test_a_forum_whose_topics_all_fail_is_left_alone(forum, call):
    forum.feed = None
    fill(forum, 25)
    forum.fail("/t/", *[Reply("Gone wrong", 422)] * 25)
    assert call("add", forum.base).returncode == 2
    assert sum(request.path.startswith("/t/") for request in forum.requests) == 21


def test_a_failing_sitemap_does_not_keep_deletions_from_being_found(forum, call, succeed, stored):
    kept, deleted = fill(forum, 2)
    succeed("add", forum.base)
    del forum.topics[deleted]
    forum.pages["/sitemap.xml"] = BAD_GATEWAY
    assert "the sitemap" in call("sync", "--full").stderr
    assert set(stored()) == {kept}


def test_a_date_in_the_future_hides_no_later_change(forum, succeed, stored):
    forum.topics[forum.open_topic()]["bumped_at"] = "2999-01-01T00:00:00.000Z"
    succeed("add", forum.base)
    for topic in fill(forum, 40):
        forum.topics[topic]["bumped_at"] = "2998-01-01T00:00:00.000Z"
    succeed("sync")
    assert set(stored()) == set(forum.topics)


@pytest.mark.parametrize("sign", [{"for_period": "yearly"}, {"filter": "hot"}])
def test_a_category_that_opens_on_a_selection_is_read_whole(forum, succeed, stored, sign):
    topics = fill(forum, 3)
    forum.pages["/c/help/1.json"] = {"topic_list": {"topics": [], **sign}}
    succeed("add", f"{forum.base}/c/help/1")
    assert set(stored()) == set(topics)


def test_a_deleted_topic_that_a_staff_key_still_sees_is_gone(forum, succeed, stored):
    kept, deleted = fill(forum, 2)
    succeed("add", forum.base, env=with_key(forum))
    seen_by_staff = forum.topics.pop(deleted) | {"deleted_at": "2024-02-01T00:00:00.000Z"}
    forum.pages[f"/t/{deleted}.json"] = seen_by_staff
    succeed("sync", "--full", env=with_key(forum))
    assert set(stored()) == {kept}


@pytest.mark.parametrize("options", [[], ["--full"], ["--since", "1d"]])
def test_edits_and_deletions_are_found(forum, succeed, stored, options):
    edited, deleted, merged, moved_away, closed_off = fill(forum, 5)
    succeed("add", forum.base)
    forum.posts(edited)[1]["cooked"] = "<p>Edited</p>"
    for topic in (deleted, merged, moved_away, closed_off):
        del forum.topics[topic]
    with Site() as elsewhere:
        forum.pages[f"/t/{merged}.json"] = Reply(status=301, headers={"Location": "/t/1.json"})
        forum.pages[f"/t/{moved_away}.json"] = Reply(
            status=301, headers={"Location": elsewhere.url}
        )
        forum.pages[f"/t/{closed_off}.json"] = NOT_PERMITTED
        succeed("sync", *options)
    threads = stored()
    assert {number: thread.private for number, thread in threads.items()} == {1: False, 5: True}
    assert threads[edited].posts[1].body == "<p>Edited</p>"


@pytest.mark.parametrize(
    ("part", "reply"),
    [
        ("/latest", NOT_FOUND),
        ("/latest", BOT_CHECK),
        ("/t/", NOT_FOUND),
        ("/t/", BOT_CHECK),
        ("/t/2.json", Reply({"id": 2, "post_stream": {"posts": [], "stream": []}})),
    ],
)
def test_no_failure_is_read_as_a_deletion(forum, call, succeed, stored, part, reply):
    fill(forum, 3)
    succeed("add", forum.base)
    before = stored()
    forum.fail(part, *[reply] * 20)
    assert call("sync", "--full").returncode in (0, 2)
    call("sync")
    assert stored() == before


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (Reply("Crawler is not allowed!", 403), "Ask its admin for an API key"),
        (NOT_PERMITTED, "DISCOURSE_API_KEY"),
        (BOT_CHECK, "bot check"),
        (Reply(BOT_CHECK.body, 403), "bot check"),
    ],
)
def test_a_refusal_says_what_to_do(forum, call, reply, advice):
    forum.pages["/latest.json"] = reply
    result = call("add", forum.base)
    assert result.returncode == 2
    assert advice in result.stderr


def test_a_key_shows_private_topics_and_is_kept_nowhere(forum, call, succeed, stored, db_path):
    forum.categories[2] = {"id": 2, "name": "Staff", "slug": "staff", "read_restricted": True}
    public, private = forum.open_topic(), forum.open_topic(category_id=2)
    succeed("add", forum.base)
    assert set(stored()) == {public}
    succeed("sync", env=with_key(forum))
    assert {n: thread.private for n, thread in stored().items()} == {public: False, private: True}
    succeed("sync", "--full")
    assert private in stored()
    refused = call("sync", env=with_key(forum, "a-mistaken-key"))
    assert "refused the API key" in refused.stderr
    assert "a-mistaken-key" not in refused.stderr
    assert not any(key in db_path.read_bytes() for key in (KEY.encode(), b"a-mistaken-key"))


def test_every_topic_of_a_forum_behind_a_login_is_private(forum, succeed, stored):
    forum.login_required = True
    topic = forum.open_topic()
    succeed("add", forum.base, env=with_key(forum))
    assert stored()[topic].private


def test_a_category_that_is_closed_later_turns_private(forum, succeed, stored):
    topic = forum.open_topic()
    succeed("add", forum.base, env=with_key(forum))
    forum.categories[1]["read_restricted"] = True
    forum.open_topic()
    succeed("sync", env=with_key(forum))
    assert stored()[topic].private


def test_a_key_for_one_forum_does_not_go_to_another(forum, succeed):
    with Forum() as other:
        other.open_topic()
        succeed("add", other.base, env=with_key(forum))
    assert not any("Api-Key" in request.headers for request in other.requests)


def test_a_renamed_category_is_paged_at_its_new_address(forum, succeed, stored):
    topics = fill(forum, 35)
    forum.pages["/c/support/1.json"] = Reply(status=301, headers={"Location": "/c/help/1.json"})
    succeed("add", f"{forum.base}/c/support/1")
    assert set(stored()) == set(topics)


def test_another_accepted_answer_is_noticed(forum, succeed, stored):
    topic = forum.open_topic(posts=3)
    forum.accept(topic, 2)
    succeed("add", forum.base)
    forum.accept(topic, 3)
    succeed("sync")
    assert accepted(stored()[topic]) == [3]
