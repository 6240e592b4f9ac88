"""What a forum's lists hide, cut off or fail to serve."""

import pytest
from support.discourse_site import NOT_FOUND
from support.loopback import BAD_GATEWAY, Reply

WITH_KEY = {"DISCOURSE_API_KEY": "key-of-the-test"}


def fill(forum, count, **fields):
    return [forum.open_topic(**fields) for _ in range(count)]


def lists_asked(forum):
    return sum(not request.path.startswith("/t/") for request in forum.requests)


def test_the_sitemap_has_what_lies_past_the_last_page(forum, succeed, stored):
    forum.last_page = 1
    topics = fill(forum, 70)
    succeed("add", forum.base)
    assert set(stored()) == set(topics)
    forum.requests.clear()
    succeed("sync")
    assert lists_asked(forum) <= 8


def test_without_a_sitemap_the_oldest_topics_are_named_as_missing(forum, call, stored, missing):
    forum.feed = None
    forum.last_page, forum.pages["/sitemap.xml"] = 1, NOT_FOUND
    topics = fill(forum, 70)
    assert "Add its categories" in call("add", forum.base).stderr
    assert set(stored()) == set(topics[10:])
    forum.requests.clear()
    assert (call("sync").returncode, lists_asked(forum) <= 8) == (2, True)
    assert missing() == [f"the oldest topics of {forum.base}/latest"]


def test_a_page_that_fails_does_not_bar_the_later_ones(forum, call, succeed, stored, missing):
    forum.feed = None
    forum.pages["/sitemap.xml"] = NOT_FOUND
    topics = fill(forum, 70)
    forum.fail("page=1&per_page=100&order=activity", *[BAD_GATEWAY] * 5)
    assert call("add", forum.base).returncode == 2
    assert (set(stored()), missing()) == (
        {*topics[:10], *topics[40:]},
        [f"the list {forum.base}/latest"],
    )
    succeed("sync")
    assert set(stored()) == set(topics)


def test_broken_topics_in_a_row_do_not_end_the_walk(forum, call, stored, missing):
    fill(forum, 9)
    forum.pages |= {f"/t/{topic}.json": Reply("Gone wrong", 422) for topic in range(3, 8)}
    call("add", forum.base)
    assert (set(stored()), len(missing())) == ({1, 2, 8, 9}, 5)


def test_paged_categories_are_all_read(forum, succeed, stored):
    forum.pages_categories, forum.pages["/sitemap.xml"] = True, NOT_FOUND
    children = [forum.add_category(parent=1) for _ in range(7)]
    *_, late, muted = (forum.add_category() for _ in range(24))
    staff = forum.add_category(read_restricted=True)
    beneath_staff = forum.add_category(parent=forum.add_category(parent=staff))
    forum.muted = {muted}
    used = (children[-1], late, muted, beneath_staff)
    for category in used:
        forum.open_topic(category_id=category)
    succeed("add", forum.base, env=WITH_KEY)
    found = [(thread.category, thread.private) for thread in stored().values()]
    assert found == [(f"Area {category}", category == beneath_staff) for category in used]


def test_a_category_that_is_muted_later_is_still_followed(forum, succeed, stored):
    category = forum.add_category()
    old = forum.open_topic(category_id=category)
    fill(forum, 35)
    succeed("add", forum.base)
    forum.muted = {category}
    new = forum.open_topic(category_id=category)
    succeed("sync")
    assert new in stored()
    forum.reply(old, "<p>Any news?</p>")
    succeed("sync")
    assert len(stored()[old].posts) == 2


def test_a_followed_category_comes_with_its_muted_grandchildren(forum, succeed, stored):
    grandchild, stranger = (
        forum.add_category(parent=forum.add_category(parent=1)),
        forum.add_category(),
    )
    forum.muted = {grandchild, stranger}
    wanted = forum.open_topic(category_id=grandchild)
    forum.open_topic(category_id=stranger)
    succeed("add", f"{forum.base}/c/help/1")
    assert set(stored()) == {wanted}


@pytest.mark.parametrize("broken", ["/categories.json", "/c/area-2/2.json"])
def test_a_failure_among_the_categories_costs_only_the_muted(forum, call, succeed, stored, broken):
    forum.muted = {forum.add_category()}
    shown, muted = forum.open_topic(), forum.open_topic(category_id=2)
    forum.pages |= {broken: BAD_GATEWAY, "/sitemap.xml": NOT_FOUND}
    assert (call("add", forum.base).returncode, set(stored())) == (2, {shown})
    del forum.pages[broken]
    succeed("sync")
    assert set(stored()) == {shown, muted}


def test_a_closing_is_seen_without_reading_every_closed_topic_again(forum, succeed, stored):
    oldest = forum.open_topic()
    fill(forum, 130, closed=True)
    young, *_ = fill(forum, 35)
    succeed("add", forum.base)
    forum.topics[young]["closed"] = True
    forum.requests.clear()
    succeed("sync")
    assert stored()[young].state == "closed"
    assert sum("status=closed" in request.target for request in forum.requests) == 2
    forum.topics[oldest]["closed"] = True
    succeed("sync")
    assert stored()[oldest].state == "closed"


def test_a_quiet_category_that_failed_recovers_once_it_is_busy(forum, call, succeed, missing):
    quiet = forum.add_category()
    forum.open_topic(category_id=quiet)
    fill(forum, 31)
    succeed("add", forum.base)
    forum.pages["/c/area-2/2.json"] = BAD_GATEWAY
    call("sync")
    assert missing() == [f"the list {forum.base}/c/area-2/2"]
    del forum.pages["/c/area-2/2.json"]
    forum.open_topic(category_id=quiet)
    succeed("sync")


def test_a_first_sync_gets_past_the_newest_topics_when_they_are_broken(
    forum, call, stored, missing
):
    fill(forum, 6)
    forum.pages |= {f"/t/{topic}.json": Reply("Gone wrong", 422) for topic in range(3, 7)}
    call("add", forum.base)
    assert (set(stored()), len(missing())) == ({1, 2}, 4)


@pytest.mark.parametrize("refusal", [Reply("No", 403), Reply("<html>Oops</html>")])
def test_a_page_that_is_refused_does_not_bar_the_later_ones(forum, call, stored, refusal):
    forum.feed = None
    forum.pages["/sitemap.xml"] = NOT_FOUND
    topics = fill(forum, 61)
    forum.fail("page=1&per_page=100&order=activity", refusal)
    assert call("add", forum.base).returncode == 2
    assert set(stored()) == {topics[0], *topics[31:]}


def test_a_topic_that_robots_may_not_read_costs_only_itself(forum, call, stored, missing):
    fill(forum, 3)
    forum.pages["/robots.txt"] = "User-agent: *\nDisallow: /t/2\n"
    call("add", forum.base)
    assert (set(stored()), len(missing())) == ({1, 3}, 1)


@pytest.mark.parametrize("broken", ["/categories.json", "/c/area-2/2.json"])
def test_a_refusal_among_the_categories_leaves_the_sitemap_its_turn(forum, call, stored, broken):
    forum.muted = {forum.add_category()}
    topics = {forum.open_topic(), forum.open_topic(category_id=2)}
    forum.pages[broken] = Reply("No", 422)
    assert (call("add", forum.base).returncode, set(stored())) == (2, topics)


@pytest.mark.parametrize("failure", [BAD_GATEWAY, NOT_FOUND], ids=["502", "404"])
def test_a_broken_part_of_the_sitemap_costs_only_itself(forum, call, succeed, stored, failure):
    forum.last_page = 0
    topics = set(fill(forum, 31))
    parts = "".join(f"<loc>{forum.base}/sitemap_{number}.xml</loc>" for number in (1, 2))
    forum.pages |= {"/sitemap.xml": f"<index>{parts}</index>", "/sitemap_1.xml": failure}
    assert (call("add", forum.base).returncode, set(stored())) == (2, topics)
    del forum.pages["/sitemap_1.xml"]
    succeed("sync")


def test_an_old_topic_with_no_page_is_missing_for_as_long_as_it_is_listed(forum, call, succeed):
    forum.feed = None
    oldest, *_ = fill(forum, 31)
    forum.pages[f"/t/{oldest}.json"] = NOT_FOUND
    call("add", forum.base)
    assert call("sync").returncode == 2
    del forum.topics[oldest]
    succeed("sync")


def test_a_topic_that_comes_without_posts_is_asked_for_again(forum, call, succeed, stored):
    topic = forum.open_topic()
    forum.fail(f"/t/{topic}.json", Reply(forum.topics[topic] | {"post_stream": {"posts": []}}))
    assert call("add", forum.base).returncode == 2
    succeed("sync")
    assert topic in stored()


def test_a_category_can_be_removed_while_its_list_fails(forum, call, succeed, stored):
    fill(forum, 31)
    category = f"{forum.base}/c/help/1"
    forum.fail("page=1&per_page=100&order=activity", Reply("No", 422))
    call("add", category)
    assert "Removed 30 threads" in succeed("remove", category).stdout
