import pytest
from support.exports import SITE, discourse_post, discourse_topic

from knownfix import InputError
from knownfix.model.thread import Post, Source
from knownfix.sources.discourse.reader import read_topic


def test_a_topic_becomes_a_thread():
    reply = discourse_post(
        2, staff=True, reply_to_post_number=1, actions_summary=[{"id": 2, "count": 3}]
    )
    thread = read_topic(discourse_topic(discourse_post(1), reply), SITE)
    assert (thread.key, thread.url) == ("forum.example.org/t/7", f"{SITE}/t/it-fails/7")
    assert (thread.title, thread.updated_at, thread.partial) == (
        "It fails",
        "2024-05-02T10:00:00Z",
        False,
    )
    assert thread.posts[1] == Post(
        key="2", number=2, url=f"{SITE}/t/it-fails/7/2", body="<p>Post 2</p>", markup="html",
        author="helper", role="staff", created_at="2024-05-02T10:00:00Z", reply_to="1", likes=3,
    )  # fmt: skip


@pytest.mark.parametrize(
    "site",
    [
        "https://example.org/forum",
        "https://example.org/forum/",
        "example.org/forum",
        "example.org/forum/t/another/12/3",
        "example.org/forum/latest",
    ],
)
def test_a_site_may_be_a_subfolder_or_any_page_and_lack_its_scheme(site):
    source = read_topic(discourse_topic(), site).source
    assert source == Source("example.org/forum", "discourse", "https://example.org/forum")


@pytest.mark.parametrize(
    "site", [None, "javascript://x", "file:///etc", "javascript:alert(1)", "my forum"]
)
def test_a_site_must_be_a_web_address(site):
    with pytest.raises(InputError, match=r"https://forum\.example\.org"):
        read_topic(discourse_topic(), site)


@pytest.mark.parametrize(
    ("on_topic", "on_posts", "accepted"),
    [
        ({"accepted_answer": None}, {"topic_accepted_answer": True, "accepted_answer": None}, []),
        ({"accepted_answer": {"post_number": 3}}, {}, [3]),
        ({"accepted_answers": [{"post_number": 2}, {"post_number": 3}]}, {}, [2, 3]),
        ({}, {"accepted_answer": True}, [2, 3]),
    ],
)
def test_every_version_of_the_solved_mark_is_read(on_topic, on_posts, accepted):
    posts = [discourse_post(1), discourse_post(2, **on_posts), discourse_post(3, **on_posts)]
    thread = read_topic(discourse_topic(*posts, **on_topic), SITE)
    assert [post.number for post in thread.posts if post.accepted] == accepted


@pytest.mark.parametrize(
    "withheld",
    [{"post_type": 4}, {"post_type": 3}, {"hidden": True}, {"cooked_hidden": True},
     {"user_deleted": True}, {"deleted_at": "2024-05-03T00:00:00Z"}],
)  # fmt: skip
def test_posts_that_visitors_cannot_read_are_left_out(withheld):
    topic = discourse_topic(discourse_post(1), discourse_post(2, **withheld), discourse_post(3))
    thread = read_topic(topic, SITE)
    assert [post.number for post in thread.posts] == [1, 3]
    assert not thread.partial


def test_a_topic_that_announces_more_posts_is_partial():
    longer = discourse_topic()
    longer["post_stream"]["stream"].append(999)
    without_stream = discourse_topic(posts_count=10_000)
    del without_stream["post_stream"]["stream"]
    further_page = {"id": 7, "post_stream": {"posts": [discourse_post(21)]}}
    assert all(read_topic(topic, SITE).partial for topic in (longer, without_stream, further_page))


@pytest.mark.parametrize("tags", [["gpu"], [{"id": 1, "name": "gpu", "slug": "gpu"}]])
def test_tags_come_in_two_shapes(tags):
    assert read_topic(discourse_topic(tags=tags), SITE).tags == ("gpu",)


def test_a_slug_of_digits_is_not_taken_for_the_id():
    assert read_topic(discourse_topic(slug="404"), SITE).key == "forum.example.org/t/7"


def test_a_personal_message_is_private():
    assert read_topic(discourse_topic(archetype="private_message"), SITE).private


def test_what_sqlite_cannot_hold_is_cleaned():
    post = discourse_post(1, cooked="a\0b\ud83d\r\nc", username=None)
    assert read_topic(discourse_topic(post), SITE).posts[0].body == "ab\ufffd\nc"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"title": 3}, "`title` should be text, not a whole number"),
        ({"id": 10**30}, "`id` is too large"),
        ({"post_stream": {"posts": "none"}}, "`posts` should be a list, not text"),
        ({"post_stream": {"posts": []}}, "no post that a visitor can see"),
        ({"last_posted_at": "01/02/2024"}, "'01/02/2024' is not a time"),
    ],
)
def test_a_wrong_field_is_named(fields, message):
    with pytest.raises(InputError, match=message):
        read_topic(discourse_topic(**fields), SITE)
