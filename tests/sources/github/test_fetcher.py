import json
import os
import re
import signal
import time
from collections import Counter
from unittest.mock import patch

import httpx
import pytest
from support.github_site import NOT_FOUND, TOKEN
from support.graphql_answers import Connection, points
from support.loopback import BAD_GATEWAY, DROPPED, Reply

from knownfix.exceptions import FetchError
from knownfix.http.client import Http
from knownfix.sources.fetcher import Job
from knownfix.sources.github.fetcher import fetch

WITH_TOKEN = {"GITHUB_TOKEN": TOKEN}
BOTH_APIS = pytest.mark.parametrize("env", [WITH_TOKEN, {}], ids=["graphql", "rest"])


def pull_request(github, number, **fields):
    url = f"{github.repository}/pull/{number}"
    return {"__typename": "PullRequest", "url": url, "title": "Pin it", "merged": True, **fields}


def commit(github):
    url = f"{github.repository}/commit/abc1234"
    return {"__typename": "Commit", "oid": "abc1234", "url": url, "message": "Pin it"}


def links(thread):
    return [(link.kind, link.url.rpartition("/")[2]) for link in thread.links]


def test_graphql_brings_closers_duplicates_replies_and_answers(github, succeed, stored):
    long, committed, merged, duplicate = (github.open_issue(comments=n) for n in (140, 0, 0, 0))
    mention = {"__typename": "CrossReferencedEvent", "source": pull_request(github, 80)}
    github.threads[committed]["timelineItems"] += [mention] * 40
    github.close_issue(committed, closer=commit(github))
    github.close_issue(merged)
    unmerged = pull_request(github, 91, merged=False)
    secret = pull_request(github, 92, repository={"isPrivate": True})
    closing = Connection([pull_request(github, 90), unmerged, secret])
    github.threads[merged]["closedByPullRequestsReferences"] = closing
    github.close_issue(duplicate, duplicateOf=github.threads[merged])
    discussion = github.open_discussion(comments=35)
    parent = github.threads[discussion]["comments"][-1]
    replies = [github.comment(discussion, f"Reply {n}", reply_to=parent) for n in range(35)]
    github.threads[discussion]["answer"] = replies[-1]

    succeed("add", f"github:{github.host}/Acme/widget", env={"GH_TOKEN": TOKEN})
    threads = stored()
    assert (len(threads[long].posts), len(threads[discussion].posts)) == (141, 71)
    assert links(threads[committed]) == [("commit", "abc1234")]
    assert links(threads[merged]) == [("pull_request", "90")]
    assert links(threads[duplicate]) == [("duplicate", str(merged))]
    answer = threads[discussion].posts[-1]
    assert (answer.accepted, answer.reply_to) == (True, parent["id"])
    assert not any(thread.partial or thread.private for thread in threads.values())


def test_rest_brings_issues_and_says_what_a_token_adds(github, succeed, stored):
    long, committed, merged, pull = (github.open_issue(comments=n) for n in (25, 2, 0, 0))
    github.close_issue(committed, closer=commit(github))
    github.close_issue(merged)
    github.threads[pull] |= {
        "url": f"{github.repository}/pull/{pull}",
        "body": f"Fixes #{merged}",
        "pull_request": {"merged_at": "2024-02-01T00:00:00Z"},
    }
    github.open_discussion()
    result = succeed("add", github.repository)
    threads = stored()
    assert {n: len(thread.posts) for n, thread in threads.items()} == {1: 26, 2: 3, 3: 1}
    assert links(threads[committed]) == [("commit", "abc1234")]
    assert links(threads[merged]) == [("pull_request", str(pull))]
    assert not threads[long].partial
    assert "Set GITHUB_TOKEN to add Discussions" in result.stderr


def test_one_issue_or_discussion_can_be_followed(github, call, succeed, stored):
    issue, _, discussion = github.open_issue(), github.open_issue(), github.open_discussion()
    succeed("add", f"{github.repository}/issues/{issue}#issuecomment-1")
    assert "only with a token" in call("add", github.threads[discussion]["url"]).stderr
    github.comment(issue, "Any news?")
    succeed("add", github.threads[discussion]["url"], env=WITH_TOKEN)
    succeed("sync", env=WITH_TOKEN)
    assert {n: len(thread.posts) for n, thread in stored().items()} == {issue: 2, discussion: 1}


@BOTH_APIS
def test_the_newest_come_first_and_later_runs_fill_in(github, succeed, stored, env):
    issues = [github.open_issue(comments=1) for _ in range(60)]
    succeed("add", github.repository, "--limit", 28, env=env)
    assert set(stored()) == set(issues[-28:])
    github.comment(issues[0], "Still broken")
    succeed("sync", "--since", github.threads[issues[-40]]["updatedAt"], env=env)
    assert set(stored()) == {issues[0], *issues[-40:]}
    succeed("sync", env=env)
    assert set(stored()) == set(issues)
    github.requests.clear()
    assert "nothing new" in succeed("sync", env=env).stdout
    assert len(github.requests) <= (7 if env else 2 + 30 * 2)  # with 30 issues rechecked


@pytest.mark.parametrize(("env", "first"), [(WITH_TOKEN, {1, 4}), ({}, {1, 3})])
def test_a_first_limit_takes_the_most_useful_threads(github, succeed, stored, env, first):
    for comments in (9, 1, 5):
        github.open_issue(comments=comments)
    answered = github.threads[github.open_discussion(comments=1)]
    answered["answer"] = answered["comments"][0]
    github.open_discussion(comments=2)
    unanswered = github.open_issue()
    succeed("add", github.repository, "--limit", 2, env=env)
    assert set(stored()) == first
    succeed("sync", "--limit", 1, env=env)
    assert (len(stored()), unanswered in stored()) == (3, False)
    succeed("sync", env=env)
    assert unanswered in stored()


def test_a_later_limit_takes_the_newest_of_issues_and_discussions_alike(github, succeed, stored):
    succeed("add", github.repository, env=WITH_TOKEN)
    github.open_issue(comments=9)
    numbers = [opened() for opened in [github.open_issue, github.open_discussion] * 4]
    succeed("sync", "--limit", 3, env=WITH_TOKEN)
    assert set(stored()) == set(numbers[-3:])


@BOTH_APIS
def test_a_maintainer_whose_membership_is_private_is_staff(github, succeed, stored, env):
    github.assignable = ["maintainer"]
    first = github.open_issue(comments=1)
    succeed("add", github.repository, env=env)
    second = github.open_issue(comments=1)
    github.requests.clear()
    succeed("sync", env=env)
    for number in (first, second):
        assert [post.role for post in stored()[number].posts] == ["member", "staff"]
    assert not any("assign" in f"{r.path}{r.body}".lower() for r in github.requests)


@pytest.mark.parametrize("path", ["/orgs/acme/discussions", "/orgs/acme/discussions/2"])
def test_an_organizations_discussions_are_its_repositorys(github, call, succeed, stored, path):
    github.facts["nameWithOwner"] = "acme/widget"
    github.open_issue()
    github.threads[github.open_discussion()]["url"] = f"{github.url}/orgs/acme/discussions/2"
    env = {"GH_HOST": github.host}
    assert "only with a token" in call("add", github.url + path, env=env).stderr
    succeed("add", github.url + path, env=env | WITH_TOKEN)
    assert stored()[2].url == f"{github.repository}/discussions/2"
    succeed("add", github.repository, env=env | WITH_TOKEN)
    succeed("sync", env=env | WITH_TOKEN)
    assert [thread.source.name for thread in stored().values()] == ["acme/widget"] * 2


def test_an_answer_is_noticed_without_an_update(github, succeed, stored):
    withdrawn, chosen, _ = (github.open_discussion(comments=1) for _ in range(3))
    github.threads[withdrawn]["answer"] = github.threads[withdrawn]["comments"][0]
    succeed("add", github.repository, env=WITH_TOKEN)
    github.threads[withdrawn]["answer"] = None
    github.threads[chosen]["answer"] = github.threads[chosen]["comments"][0]
    succeed("sync", env=WITH_TOKEN)
    assert [n for n, thread in stored().items() if thread.posts[1].accepted] == [chosen]


def spent(status, body):
    def reply(request):
        headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time())}
        return Reply(body, status, headers)

    return reply


def test_graphql_survives_limits_failures_and_a_kill(github, succeed, stored, interrupt, tmp_path):
    for number in range(60):
        github.open_issue(comments=35 if number == 10 else 1)
    succeed("add", github.repository, "--db", tmp_path / "calm.db", env=WITH_TOKEN)
    interrupt(
        github, "query IssueComments", signal.SIGKILL, "add", github.repository, env=WITH_TOKEN
    )
    assert len(stored()) == 49
    incomplete = {
        "data": {"repository": {"issues": {"nodes": [None]}}},
        "errors": [{"message": "Oops"}],
    }
    limited = spent(200, {"errors": [{"type": "RATE_LIMITED", "message": "Exceeded"}]})
    github.fail("query Issues", limited, BAD_GATEWAY, DROPPED, Reply(incomplete))
    github.requests.clear()
    assert "rate limit reached" in succeed("sync", env=WITH_TOKEN).stderr
    assert stored() == stored(tmp_path / "calm.db")
    sizes = [
        json.loads(r.body)["variables"]["size"]
        for r in github.requests
        if b"query Issues(" in r.body
    ]
    assert sizes[:5] == [25, 25, 12, 6, 3]


def test_rest_survives_limits_failures_and_a_kill(github, succeed, stored, interrupt, tmp_path):
    for _ in range(35):
        github.open_issue(comments=1)
    succeed("add", github.repository, "--db", tmp_path / "calm.db")
    interrupt(github, "/issues/12/comments", signal.SIGKILL, "add", github.repository)
    assert len(stored()) == 23
    github.fail("after=", Reply({"message": "Invalid cursor"}, 422), BAD_GATEWAY, DROPPED)
    github.fail("/issues/9/", spent(403, {"message": "API rate limit exceeded"}))
    github.fail("/issues/8/", Reply({"message": "A secondary rate limit"}, 403, {"Retry-After": 1}))
    succeed("sync")
    assert stored() == stored(tmp_path / "calm.db")


@pytest.mark.parametrize(
    ("env", "part", "refusal"),
    [
        (WITH_TOKEN, '"after":"25"', Reply({"errors": [{"type": "INVALID_CURSOR_ARGUMENTS"}]})),
        ({}, "after=20", NOT_FOUND),
        ({}, "after=20", Reply({"message": "Bad request"}, 400)),
    ],
)
def test_a_stored_cursor_that_is_refused_heals(github, succeed, stored, env, part, refusal):
    issues = [github.open_issue() for _ in range(35)]
    succeed("add", github.repository, "--limit", 28, env=env)
    refused = []
    github.fail(part, lambda request: refused.append(request) or refusal)
    succeed("sync", env=env)
    assert refused
    assert set(stored()) == set(issues)


def test_a_broken_issue_does_not_bar_the_way_to_older_ones(github, call, succeed, stored):
    older, broken, newer = (github.open_issue(comments=1) for _ in range(3))
    comments = f"/api/v3/repos/acme/widget/issues/{broken}/comments"
    github.pages[comments] = BAD_GATEWAY
    assert call("add", github.repository).stderr.count(f"#{broken}:") == 1
    assert set(stored()) == {older, newer}
    del github.pages[comments]
    succeed("sync")
    assert len(stored()[broken].posts) == 2


def test_one_event_may_be_denied(github, succeed):
    def denied(request):
        path = ["repository", "issues", "nodes", 0, "timelineItems", "nodes", 0]
        return github.answer(request) | {"errors": [{"type": "FORBIDDEN", "path": path}]}

    github.threads[github.open_issue()]["timelineItems"].append(None)
    github.fail("query Issues", denied)
    succeed("add", github.repository, env=WITH_TOKEN)
    assert sum(b"query Issue" in request.body for request in github.requests) == 1


def test_reopening_withdraws_an_earlier_claim_of_a_duplicate(github, succeed, stored):
    original, issue = github.open_issue(), github.open_issue()
    github.comment(issue, f"Duplicate of #{original}")
    github.close_issue(issue)
    reopened = {"__typename": "ReopenedEvent", "createdAt": github.threads[issue]["updatedAt"]}
    github.threads[issue]["timelineItems"].append(reopened)
    github.close_issue(issue)
    succeed("add", github.repository, env=WITH_TOKEN)
    assert (stored()[issue].state, links(stored()[issue])) == ("closed", [])


def test_a_transferred_issue_comes_with_its_own_comments(github, succeed, stored):
    github.open_issue(comments=1)
    page, moved = f"{github.url}/acme/gadget/issues/1", "/api/v3/repositories/7/issues/1"
    github.pages |= {
        "/api/v3/repos/acme/widget/issues/9": Reply(status=301, headers={"Location": moved}),
        moved: {"number": 1, "html_url": page, "title": "Moved", "state": "open", "comments": 1},
        f"{moved}/comments": [{"html_url": f"{page}#issuecomment-5", "body": "Its own"}],
    }
    succeed("add", f"{github.repository}/issues/9")
    assert stored()[1].posts[1].body == "Its own"


def test_renaming_the_repository_deletes_no_thread(github, succeed, stored):
    answered, _ = (github.open_discussion(comments=1) for _ in range(2))
    succeed("add", github.repository, env=WITH_TOKEN)
    for thread in github.threads.values():
        thread["url"] = thread["url"].replace("widget", "gadget")
    github.threads[answered]["answer"] = github.threads[answered]["comments"][0]
    succeed("sync", env=WITH_TOKEN)
    assert [thread.source.name for thread in stored().values()] == ["acme/gadget"] * 2


@BOTH_APIS
@pytest.mark.parametrize("options", [[], ["--full"], ["--since", "1d"]])
def test_edits_and_deletions_are_found(github, succeed, stored, env, options):
    edited, deleted, _ = (github.open_issue(comments=2) for _ in range(3))
    succeed("add", github.repository, env=env)
    del github.threads[deleted], github.threads[edited]["comments"][0]
    succeed("sync", *options, env=env)
    assert {n: len(thread.posts) for n, thread in stored().items()} == {1: 2, 3: 3}


def test_no_failure_is_read_as_a_deletion(github, call, succeed, stored):
    issue = github.open_issue()
    github.open_discussion()
    succeed("add", github.repository, env=WITH_TOKEN)
    before = stored()
    github.threads.clear()
    github.fail(f"/issues/{issue}", Reply({"message": "This API version is retired"}, 410))
    assert "retired" in call("sync", "--full").stderr
    github.fail("/issues?", NOT_FOUND)
    assert "no public repository" in call("sync", "--full").stderr
    github.unserved[None, "issue"] = github.unserved[None, "discussion"] = "FORBIDDEN"
    assert "refused the token" in call("sync", "--full", env=WITH_TOKEN).stderr
    assert stored() == before


def test_threads_turn_private_with_their_repository(github, succeed, stored):
    issue = github.open_issue()
    github.open_issue()
    succeed("add", github.repository, env=WITH_TOKEN)
    github.facts["isPrivate"] = True
    succeed("sync", "--limit", 1, env=WITH_TOKEN)
    assert stored()[issue].private


def test_an_older_server_is_asked_for_less(github, succeed, stored):
    issue = github.open_issue()
    unknown = {"message": "Field 'duplicateOf' doesn't exist on type 'Issue'"}
    github.fail("duplicateOf", *[Reply({"errors": [unknown]})] * 10)
    succeed("add", github.repository, env=WITH_TOKEN)
    assert set(stored()) == {issue}


def test_a_refused_token_is_in_no_message_or_file(github, call, db_path):
    result = call("add", github.repository, env={"GITHUB_TOKEN": "an-expired-token"})
    assert "refused the token" in result.stderr
    assert "an-expired-token" not in result.stdout + result.stderr
    assert b"an-expired-token" not in db_path.read_bytes()


def test_a_mistyped_repository_is_not_remembered(github, call, succeed):
    result = call("add", f"github:{github.host}/acme/wigdet", env=WITH_TOKEN)
    assert "no repository acme/wigdet" in result.stderr
    assert "Nothing to sync" in succeed("sync").stderr


@pytest.mark.parametrize(
    ("token", "url"),
    [
        (TOKEN, "https://api.github.com/graphql"),
        ("", "https://api.github.com/repos/acme/widget/issues"),
    ],
)
def test_the_public_host_is_asked_at_its_own_api(token, url):
    asked = []

    def refuse(request):
        asked.append((str(request.url).partition("?")[0], request.headers.get("authorization")))
        return httpx.Response(401, json={"message": "No"})

    job = Job(
        address="https://github.com/acme/widget", http=Http(transport=httpx.MockTransport(refuse))
    )
    with patch.dict(os.environ, {"GH_TOKEN": token}, clear=True), pytest.raises(FetchError):
        list(fetch(job))
    assert asked == [(url, f"Bearer {token}" if token else None)]


@BOTH_APIS
def test_an_issue_comes_with_its_milestone(github, succeed, stored, env):
    planned, unplanned = github.open_issue(), github.open_issue()
    github.threads[planned]["milestone"] = {"title": "v2.4.1"}
    succeed("add", github.repository, env=env)
    assert {n: t.milestone for n, t in stored().items()} == {planned: "v2.4.1", unplanned: ""}


def test_a_page_costs_two_points_at_most_and_comments_keep_their_likes(github, succeed, stored):
    issues = [github.open_issue(comments=6) for _ in range(25)]
    for number in issues:
        github.like(github.threads[number]["comments"][2], number)
    github.open_discussion(comments=2)
    succeed("add", github.repository, env=WITH_TOKEN)
    costs = Counter()
    for sent in (json.loads(request.body) for request in github.requests if request.body):
        costs[re.match(r"query (\w+)", sent["query"])[1]] += points(**sent)
    assert (costs["Issues"], costs["Reactions"], costs["Discussions"]) == (1, 1, 2)
    assert [post.likes for post in stored()[7].posts] == [0, 0, 0, 7, 0, 0, 0]
