"""Exports that wrap their records, or spread a thread over several files."""

import json

import pytest
from support.exports import REPOSITORY, SITE, discourse_post, rest_comment, rest_issue

API = "https://git.example.org/api/v3/repos/acme/tool"
COMMENTS = [
    rest_comment(1, "Run ldconfig.", issue_url=f"{API}/issues/5"),
    rest_comment(2, "That worked!", issue_url=f"{API}/issues/5", created_at="2024-05-03T10:00:00Z"),
]
BODIES = ["The question", "Run ldconfig.", "That worked!"]


def bare_issue(**fields):
    issue = rest_issue(comments=2, **fields)
    del issue["comment_data"]
    return issue


@pytest.fixture
def add(call, tmp_path):
    """Add these JSON values, each in a file of its own."""

    def add_values(*values):
        for number, value in enumerate(values):
            (tmp_path / f"{number}.json").write_text(json.dumps(value))
        return call("add", *(f"{number}.json" for number in range(len(values))), "--site", SITE)

    return add_values


@pytest.fixture
def exported(call):
    return lambda: [json.loads(line) for line in call("export").stdout.splitlines()]


def bodies(thread):
    return [post["text"] for post in thread["posts"]]


def test_a_backup_keeps_events_beside_their_issue(add, exported):
    events = [comment | {"event": "commented"} for comment in COMMENTS]
    pull = {"html_url": f"{REPOSITORY}/pull/9", "body": "Fixes #5", "merged_at": "2024-05-04"}
    result = add(
        {"type": "issue", "issue": bare_issue(), "events": events},
        {"type": "pull", "pull": pull, "events": [], "comments": []},
    )
    [thread] = exported()
    assert (result.returncode, result.stderr, bodies(thread)) == (0, "", BODIES)
    assert "merged" in [fix["evidence"] for fix in thread["fixes"]]


@pytest.mark.parametrize("order", [1, -1])
def test_comments_may_lie_in_another_file(add, exported, order):
    on_a_pull = rest_comment(3, html_url=f"{REPOSITORY}/pull/9#issuecomment-3", issue_url="")
    result = add(*[[bare_issue()], [*COMMENTS[::-1], on_a_pull]][::order])
    assert (result.stderr, result.stdout) == ("", "Added 1 thread.\n")
    assert bodies(*exported()) == BODIES


def test_missing_comments_are_mentioned_once_and_can_follow(add, exported):
    result = add([bare_issue(), bare_issue(number=6)])
    assert (result.returncode, result.stderr.count("2 issues came with a count")) == (0, 1)
    add(COMMENTS[:1])
    add([{name: value for name, value in COMMENTS[1].items() if name != "html_url"}])
    thread, _ = exported()
    assert (thread["title"], bodies(thread)) == ("It fails", BODIES)
    assert [post["number"] for post in thread["posts"]] == [1, 2, 3]


def test_comments_alone_make_no_thread(add, exported):
    result = add(COMMENTS)
    assert (result.returncode, "add the issues too" in result.stderr, exported()) == (2, True, [])


def test_a_forums_posts_may_be_saved_one_to_a_file(add, exported):
    topic = {"topic_id": 7, "topic_slug": "it-fails"}
    whisper = discourse_post(3, post_type=4, **topic)
    latest = {"latest_posts": [discourse_post(4, **topic), whisper]}
    result = add(discourse_post(2, **topic), discourse_post(1, **topic), latest)
    [thread] = exported()
    assert (result.returncode, thread["title"]) == (0, "It fails")
    assert [post["url"] for post in thread["posts"]] == [
        f"{SITE}/t/it-fails/7/{n}" for n in (1, 2, 4)
    ]


def test_saved_pages_that_need_a_site_say_so_once(call, tmp_path):
    for topic in (1, 2, 3):
        page = tmp_path / "t" / "slug" / f"{topic}.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text('<div class="crawler-post"><div class="post">Hello</div></div>')
    result = call("add", "t")
    assert (result.stderr.count("--site"), "skipped 3" in result.stdout) == (1, True)


def test_a_topic_that_lacks_posts_is_mentioned_unless_another_file_has_them(call, tmp_path):
    first, second = ({"id": n, "post_number": n, "topic_id": 7, "cooked": "Hello"} for n in (1, 2))
    topic = {"id": 7, "title": "Help", "post_stream": {"stream": [1, 2], "posts": [first]}}
    (tmp_path / "topic.json").write_text(json.dumps(topic))
    (tmp_path / "post.json").write_text(json.dumps(second))
    alone = call("add", "topic.json", "--site", "forum.example.org")
    assert "1 topic came with only some of the posts (the first: topic.json:1)" in alone.stderr
    assert call("add", "topic.json", "post.json", "--site", "forum.example.org").stderr == ""


def test_a_last_page_of_comments_that_is_counted_but_empty_is_mentioned(call, tmp_path):
    comments = {"totalCount": 3, "nodes": [], "pageInfo": {"hasNextPage": False}}
    issue = {"url": "https://github.com/acme/widget/issues/5", "title": "Help", "body": "Hello"}
    (tmp_path / "issue.json").write_text(json.dumps(issue | {"comments": comments}))
    assert "a count of comments but none" in call("add", "issue.json").stderr
