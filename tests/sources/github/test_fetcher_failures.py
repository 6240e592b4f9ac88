"""One bad thread or list costs only itself, and stays in `status` until it is fetched."""

import pytest
from support.github_site import TOKEN
from support.loopback import BAD_GATEWAY, Reply

WITH_TOKEN = {"GITHUB_TOKEN": TOKEN}


@pytest.mark.parametrize("error", ["INTERNAL", "FORBIDDEN"])
def test_issues_that_graphql_cannot_serve_cost_only_themselves(
    github, call, succeed, stored, missing, error
):
    issues = {github.open_issue(comments=1) for _ in range(60)}
    broken = {20, 54, 55, 56, 57}
    github.unserved = {(number, "comments"): error for number in broken}
    first = call("add", github.repository, env=WITH_TOKEN)
    assert (first.returncode, set(stored())) == (2, issues - broken)
    assert sorted(missing()) == [f"acme/widget#{number}" for number in sorted(broken)]
    assert "acme/widget#57: " in succeed("status").stdout

    again = call("sync", env=WITH_TOKEN)
    assert (again.returncode, again.stdout) == (2, "")
    assert again.stderr.count("acme/widget#57: ") == 1

    github.unserved.clear()
    succeed("sync", env=WITH_TOKEN)
    assert (set(stored()), missing()) == (issues, [])


def test_an_issue_that_times_out_every_query_costs_only_itself(github, call, stored, missing):
    issues = {github.open_issue() for _ in range(8)}
    serve = github.answer

    def answer(request):
        reply = serve(request)
        return BAD_GATEWAY if "Thread 6" in str(reply) else reply

    github.answer = answer
    assert call("add", github.repository, env=WITH_TOKEN).returncode == 2
    assert (set(stored()), missing()) == (issues - {6}, ["acme/widget#6"])


@pytest.mark.parametrize("env", [WITH_TOKEN, {}], ids=["graphql", "rest"])
def test_an_issue_whose_events_fail_keeps_its_comments_and_links(
    github, call, succeed, stored, missing, env
):
    issue = github.open_issue(comments=1)
    commit = {"__typename": "Commit", "oid": "abc1234", "url": f"{github.repository}/commit/abc"}
    github.close_issue(issue, closer=commit)
    succeed("add", github.repository, env=env)
    github.comment(issue, "It is back")
    github.unserved[issue, "timelineItems"] = "INTERNAL"
    github.pages[f"/api/v3/repos/acme/widget/issues/{issue}/timeline"] = Reply({}, 422)
    assert "not what closed it" in call("sync", env=env).stderr
    assert (len(stored()[issue].posts), len(stored()[issue].links)) == (3, 1)
    assert missing() == [f"acme/widget#{issue}"]
    github.unserved.clear()
    github.pages.clear()
    succeed("sync", env=env)
    assert not stored()[issue].partial


def test_an_entry_without_even_a_number_is_passed(github, call, succeed, stored, missing):
    issues = {github.open_issue() for _ in range(5)}
    github.unserved[3, "number"] = "INTERNAL"
    assert "--full" in call("add", github.repository, env=WITH_TOKEN).stderr
    assert (set(stored()), missing()) == (issues - {3}, ["a thread of acme/widget"])
    github.unserved.clear()
    succeed("sync", "--full", env=WITH_TOKEN)
    assert set(stored()) == issues


def test_a_token_that_is_refused_discussions_still_brings_issues(
    github, call, succeed, stored, missing
):
    older, discussion, newer = github.open_issue(), github.open_discussion(), github.open_issue()
    github.unserved[None, "discussions"] = "FORBIDDEN"
    result = call("add", github.repository, "--limit", 1, env=WITH_TOKEN)
    assert (result.returncode, missing()) == (2, ["acme/widget/discussions"])
    assert "refused the token" in call("sync", env=WITH_TOKEN).stderr
    assert set(stored()) == {older, newer}
    github.unserved.clear()
    succeed("sync", env=WITH_TOKEN)
    assert discussion in stored()


def test_a_run_that_does_not_reach_a_gap_still_reports_it(github, call):
    broken, newer = github.open_issue(), github.open_issue()
    github.unserved[broken, "body"] = "INTERNAL"
    call("add", github.repository, env=WITH_TOKEN)
    github.open_issue()
    result = call("sync", "--since", github.threads[newer]["updatedAt"], env=WITH_TOKEN)
    assert (result.returncode, f"#{broken}: " in result.stderr) == (2, True)


def test_an_item_can_be_given_up(github, call, succeed, stored, missing):
    broken = github.open_issue()
    github.unserved[broken, "body"] = "INTERNAL"
    call("add", github.repository, env=WITH_TOKEN)
    assert "Gave up" in succeed("remove", f"acme/widget#{broken}").stdout
    succeed("sync", env=WITH_TOKEN)
    assert missing() == []


def test_an_issue_whose_comments_are_not_found_is_not_taken_for_deleted(
    github, call, succeed, stored, missing
):
    issue = github.open_issue(comments=1)
    succeed("add", github.repository)
    github.comment(issue, "It is back")
    github.pages[f"/api/v3/repos/acme/widget/issues/{issue}/comments"] = Reply({}, 404)
    assert call("sync").returncode == 2
    assert (set(stored()), missing()) == ({issue}, [f"acme/widget#{issue}"])


def test_a_discussion_whose_replies_vanish_is_not_taken_for_deleted(github, call, missing):
    discussion = github.open_discussion()
    comment = github.comment(discussion, "Which version?")
    for _ in range(31):
        github.comment(discussion, "The same", reply_to=comment)
    github.fail("query Replies", *[Reply({"data": {"node": None}})] * 2)
    call("add", github.repository, env=WITH_TOKEN)
    assert missing() == [f"acme/widget#{discussion}"]


def test_an_entry_that_is_null_without_an_error_is_asked_for_by_number(github, succeed, stored):
    issues = {github.open_issue() for _ in range(3)}

    def with_hole(request):
        reply = github.answer(request)
        reply["data"]["repository"]["issues"]["nodes"][1] = None
        return reply

    github.fail("query Issues(", with_hole)
    succeed("add", github.repository, env=WITH_TOKEN)
    assert set(stored()) == issues


def test_discussions_that_are_switched_off_are_no_longer_missing(github, call, succeed):
    github.unserved[None, "discussions"] = "FORBIDDEN"
    assert call("add", github.repository, env=WITH_TOKEN).returncode == 2
    github.facts["hasDiscussionsEnabled"] = False
    succeed("sync", env=WITH_TOKEN)
