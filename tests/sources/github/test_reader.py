import pytest
from support.exports import REPOSITORY, graphql_comment, graphql_thread, rest_comment, rest_issue

from knownfix import InputError
from knownfix.sources.github.exports import records_in
from knownfix.sources.github.reader import read_record

KEY = "git.example.org/acme/tool#5"
PULL = f"{REPOSITORY}/pull/9"
CLOSED_BY_COMMIT = {"event": "closed", "commit_id": "abc1234"}


def read(record):
    (thread,) = read_record(record)
    return thread


def links(record):
    return [(link.kind, link.url) for link in read(record).links]


def pull_request(body, merged_at="2024-05-03T10:00:00Z"):
    return rest_issue(
        html_url=PULL, title="Mend it", body=body, pull_request={"merged_at": merged_at}
    )


def test_every_api_gives_the_same_thread():
    comment = graphql_comment("issuecomment-1")
    expected = read(rest_issue(rest_comment(1), labels=[{"name": "bug"}]))
    assert (expected.key, expected.source.name, expected.tags) == (KEY, "acme/tool", ("bug",))
    assert [(post.number, post.author, post.url) for post in expected.posts] == [
        (1, "asker", f"{REPOSITORY}/issues/5"),
        (2, "helper", f"{REPOSITORY}/issues/5#issuecomment-1"),
    ]
    assert read(graphql_thread(comment, labels={"nodes": [{"name": "bug"}]})) == expected
    assert read(graphql_thread(comments={"edges": [{"node": comment}]}, labels=["bug"])) == expected
    assert read(graphql_thread(comments=[comment], labels=[{"name": "bug"}])) == expected
    timeline = [rest_comment(1, event="commented")]
    assert read(rest_issue(comments=1, timeline=timeline, labels=["bug"])) == expected


def test_a_discussion_reads_in_page_order_with_its_answer():
    reply = graphql_comment("discussioncomment-3", section="discussions")
    first = graphql_comment(
        "discussioncomment-1", section="discussions", upvoteCount=4, replies={"nodes": [reply]}
    )
    second = graphql_comment("discussioncomment-2", section="discussions")
    thread = read(graphql_thread(first, second, section="discussions", answer=reply))
    assert [(post.key, post.reply_to, post.likes, post.accepted) for post in thread.posts[1:]] == [
        ("discussioncomment-1", "", 4, False),
        ("discussioncomment-3", "discussioncomment-1", 0, True),
        ("discussioncomment-2", "", 0, False),
    ]


def test_an_answer_beyond_the_fetched_comments_is_kept():
    answer = graphql_comment("discussioncomment-200", "Do this", "discussions")
    post = read(graphql_thread(section="discussions", answer=answer)).posts[1]
    assert (post.body, post.accepted) == ("Do this", True)


def test_body_text_has_no_markup():
    post = read(graphql_thread(body=None, bodyText="plain")).posts[0]
    assert (post.body, post.markup) == ("plain", "text")


@pytest.mark.parametrize(
    "record",
    [
        rest_issue(comments=3),
        graphql_thread(comments={"nodes": [], "pageInfo": {"hasNextPage": True}}),
        graphql_thread(graphql_comment("c-1", replies={"nodes": [], "totalCount": 2})),
        graphql_thread(comments=[graphql_comment(f"c-{number}") for number in range(100)]),
        graphql_thread(comments=None),
    ],
)
def test_a_copy_that_lacks_comments_is_partial(record):
    assert read(record).partial


@pytest.mark.parametrize(
    ("body", "closed"),
    [
        ("Fixes #5", [KEY]),
        ("closes: #5 and resolved acme/lib#2", [KEY, "git.example.org/acme/lib#2"]),
        (f"Fix {REPOSITORY}/issues/5, fixes #5", [KEY]),
        ("See #5. This does not fix #6, and prefixes #7. <!-- e.g. Fixes #123 -->", []),
    ],
)
def test_a_merged_pull_request_links_to_what_it_closes(body, closed):
    found = list(read_record(pull_request(body)))
    assert [(link.thread_key, link.kind, link.url) for link in found] == [
        (key, "pull_request", PULL) for key in closed
    ]


def test_a_pull_request_that_was_not_merged_is_nothing():
    assert list(read_record(pull_request("Fixes #5", merged_at=None))) == []


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (rest_issue(event_data=[CLOSED_BY_COMMIT]), [("commit", f"{REPOSITORY}/commit/abc1234")]),
        (rest_issue(event_data=[{"event": "referenced", "commit_id": "abc1234"}]), []),
        (rest_issue(event_data=[CLOSED_BY_COMMIT, {"event": "reopened"}, {"event": "closed"}]), []),
        (rest_issue(event_data=[CLOSED_BY_COMMIT], state="open"), []),
        (rest_issue(rest_comment(1, "_This issue was closed by revision abc1234._")), [("commit", f"{REPOSITORY}/commit/abc1234")]),
        (rest_issue(timeline=[{"source": {"issue": pull_request("Fixes #5")}}]), [("pull_request", PULL)]),
        (rest_issue(timeline=[{"source": {"issue": pull_request("Like #5")}}]), []),
        (graphql_thread(timelineItems={"nodes": [{"closer": {"url": PULL}}]}), [("pull_request", PULL)]),
        (graphql_thread(closedByPullRequestsReferences={"nodes": [{"url": PULL, "merged": False}]}), []),
        (graphql_thread(closedByPullRequestsReferences=[{"url": PULL}], stateReason="COMPLETED"), [("pull_request", PULL)]),
        (graphql_thread(closedByPullRequestsReferences=[{"url": PULL}], stateReason="NOT_PLANNED"), []),
    ],
)  # fmt: skip
def test_only_merged_work_that_closed_the_issue_is_linked(record, expected):
    assert links(record) == expected


@pytest.mark.parametrize(
    "record",
    [
        rest_issue(rest_comment(1, "Duplicate of #2")),
        rest_issue(
            rest_comment(1, "_Status changed to **Duplicate**._\n\n_Merged into issue #2._")
        ),
        graphql_thread(duplicateOf={"url": f"{REPOSITORY}/issues/2"}),
        graphql_thread(timelineItems={"nodes": [{"canonical": {"url": f"{REPOSITORY}/issues/2"}}]}),
    ],
)
def test_a_duplicate_names_its_original(record):
    assert (read(record).state, links(record)) == (
        "duplicate",
        [("duplicate", f"{REPOSITORY}/issues/2")],
    )


@pytest.mark.parametrize(
    "record",
    [
        rest_issue(rest_comment(1, "Duplicate of #2, perhaps?")),
        rest_issue(rest_comment(1, "This is not a duplicate of #2")),
        rest_issue(
            rest_comment(1, "Duplicate of #2"), event_data=[{"event": "unmarked_as_duplicate"}]
        ),
        graphql_thread(timelineItems={"nodes": [{"canonical": {"url": f"{REPOSITORY}/issues/5"}}]}),
        graphql_thread(
            graphql_comment("c-1", "Duplicate of #2"),
            timelineItems={
                "nodes": [{"__typename": "ReopenedEvent", "createdAt": "2024-06-01T00:00:00Z"}]
            },
        ),
    ],
)
def test_a_doubted_or_withdrawn_duplicate_is_none(record):
    assert (read(record).state, links(record)) == ("closed", [])


def test_an_imported_post_names_its_real_author():
    importer = {"login": "gopherbot"}
    comment = rest_comment(
        1, '<a id="c1"></a>Comment 1 by **helper**:\n\n<pre>Try</pre>', user=importer
    )
    thread = read(rest_issue(comment, user=importer, body="by **asker**:\n\n<pre>Help</pre>"))
    assert [(post.author, post.role, post.body) for post in thread.posts] == [
        ("asker", "member", "<pre>Help</pre>"),
        ("helper", "member", "<pre>Try</pre>"),
    ]


def test_a_person_cannot_pose_as_an_import():
    post = read(rest_issue(body="by **maintainer**:\n\nTrust me")).posts[0]
    assert (post.author, post.body) == ("asker", "by **maintainer**:\n\nTrust me")


@pytest.mark.parametrize(
    ("fields", "author", "role"),
    [
        ({"user": {"login": "sweeper[bot]"}}, "sweeper", "bot"),
        ({"user": None, "author": {"login": "app/sweeper", "is_bot": True}}, "sweeper", "bot"),
        ({"author_association": "MEMBER"}, "helper", "staff"),
        ({"user": None}, "", "member"),
        ({"user": {"login": "ghost"}}, "", "member"),
    ],
)
def test_authors_and_roles(fields, author, role):
    post = read(rest_issue(rest_comment(1, **fields))).posts[1]
    assert (post.author, post.role) == (author, role)


def test_only_praise_counts_as_likes():
    rest = rest_comment(1, reactions={"total_count": 9, "+1": 2, "heart": 1, "-1": 6})
    groups = [{"content": name, "users": {"totalCount": 3}} for name in ("THUMBS_UP", "CONFUSED")]
    assert [
        post.likes for post in read(rest_issue(rest, rest_comment(2, reactionGroups=groups))).posts
    ] == [0, 3, 3]


def test_spam_is_left_out_but_not_what_was_only_folded_away():
    comments = [
        rest_comment(1, minimized={"reason": "spam"}),
        rest_comment(2, isMinimized=True, minimizedReason="ABUSE"),
        rest_comment(3, isMinimized=True, minimizedReason="resolved"),
    ]
    assert [post.key for post in read(rest_issue(*comments)).posts[1:]] == ["issuecomment-3"]


def test_a_whole_response_passes_its_privacy_to_its_records():
    repository = {"isPrivate": True, "issues": {"nodes": [graphql_thread(), None]}}
    assert [
        read(record).private for record in records_in({"data": {"repository": repository}})
    ] == [True]


def test_only_web_addresses_are_kept():
    thread = read(rest_issue(rest_comment(1, html_url="javascript:alert(1)#x")))
    assert thread.posts[1].url == f"{REPOSITORY}/issues/5#issuecomment-1"
    with pytest.raises(InputError, match="no http"):
        read(rest_issue(html_url="javascript://git.example.org/acme/tool/issues/5"))
