"""A GitHub Enterprise Server on loopback, with one repository behind both of its APIs."""

import json
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from support.graphql_answers import Connection, execute
from support.loopback import Reply, Site
from support.word_search import WordSearch

TOKEN = "token-of-the-test"
NOT_FOUND = Reply({"message": "Not Found"}, 404, {"X-GitHub-Request-Id": "1"})
REST_PAGE = 10


class GitHub(Site):
    """`threads` maps numbers to GraphQL nodes; change it between runs at will."""

    def __init__(self):
        super().__init__()
        self.repository = f"{self.url}/acme/widget"
        self.threads = {}
        self.facts = {"isPrivate": False, "hasIssuesEnabled": True, "hasDiscussionsEnabled": True}
        self.token_sees_private = True
        self.assignable = []
        self.unserved = {}  # (number, field) -> the type of the error that asking for it brings
        self.name = "acme/widget"
        self.index = WordSearch(self._posts_to_search)
        self._clock = datetime(2024, 1, 1, tzinfo=UTC)

    def open_issue(self, *, comments=0):
        return self._open("Issue", "issues", comments, state="OPEN", timelineItems=Connection())

    def open_discussion(self, *, comments=0):
        return self._open("Discussion", "discussions", comments, category={"name": "Q&A"})

    def comment(self, number, body, *, reply_to=None):
        thread = self.threads[number]
        anchor = f"{thread['__typename'].lower()}comment-{int(self._tick().timestamp())}"
        comment = {
            "__typename": f"{thread['__typename']}Comment",
            "id": anchor,
            "url": f"{thread['url']}#{anchor}",
            "body": body,
            "author": {"login": "maintainer"},
            "createdAt": self._touch(number),
            "replies": Connection(),
        }
        (reply_to["replies"] if reply_to else thread["comments"]).append(comment)
        return comment

    def like(self, comment, count):
        thumbs = {"content": "THUMBS_UP", "createdAt": comment["createdAt"]}
        comment["reactionGroups"] = [thumbs | {"reactors": Connection([{}] * count)}]

    def close_issue(self, number, **event):
        closed = {"__typename": "ClosedEvent", "createdAt": self._touch(number), **event}
        self.threads[number]["timelineItems"].append(closed)
        self.threads[number]["state"] = "CLOSED"

    def answer(self, request):
        if request.path == "/api/graphql":
            return self._graphql(request)
        if request.path == "/api/v3/repos/acme/widget/assignees":
            return [{"login": login} for login in self.assignable]
        if request.path == "/api/v3/search/issues":
            return self._rest_search(request.value("q"), int(request.value("per_page", 30)))
        route = re.fullmatch(
            rf"/api/v3/repos/{self.name}(/issues)?(?:/(\d+))?(/\w+)?", request.path
        )
        if not route or self.facts["isPrivate"]:
            return NOT_FOUND
        if not route[1]:
            return {"full_name": self.name}
        if not route[2]:
            assert (request.value("state"), request.value("direction")) == ("all", "desc")
            issues = self._newest("Issue", request.value("since"))
            if request.value("sort") == "comments":
                issues = _by_comments(issues)
            return self._rest_page([*map(_rest_issue, issues)], request)
        return self._rest_issue_route(self._only("Issue", int(route[2])), route[3], request)

    def _rest_search(self, query, size):
        if self.facts["isPrivate"] or not {f"repo:{self.name}", "is:issue"} <= {*query.split()}:
            return Reply({"message": "Validation Failed"}, 422)
        return {"items": [*map(_rest_issue, self._search(query, "Issue")[:size])]}

    def _search(self, query, kind):
        if not (words := [word for word in query.split() if ":" not in word]):
            return self._newest(kind)
        assert len(" ".join(words)) <= 256
        found = self.index.find(words) if f"repo:{self.name}" in query.split() else []
        threads = filter(None, (self._only(kind, number) for number, _ in found))
        return [thread | {"closed": thread.get("state") == "CLOSED"} for thread in threads]

    def _posts_to_search(self):
        for number, thread in self.threads.items():
            yield number, thread["title"], thread["body"]
            for comment in thread["comments"]:
                yield from ((number, "", post["body"]) for post in (comment, *comment["replies"]))

    def _rest_issue_route(self, issue, part, request):
        if not issue:
            return Reply({"message": "This issue was deleted"}, 410)
        if not part:
            return _rest_issue(issue)
        items = [_rest_post(comment) | {"event": "commented"} for comment in issue["comments"]]
        if part == "/timeline":
            closers = (event.get("closer") or {} for event in issue["timelineItems"])
            items += [{"event": "closed", "commit_id": closer.get("oid")} for closer in closers]
        return self._rest_page(items, request)

    def _rest_page(self, items, request):
        if request.value("page"):
            return Reply({"message": "Pagination with the page parameter is not supported"}, 422)
        start = int(request.value("after", 0))
        names = ("state", "sort", "direction", "since")
        kept = {name: request.value(name) for name in names if request.value(name)}
        following = f"{self.url}{request.path}?{urlencode(kept | {'after': start + REST_PAGE})}"
        link = {"Link": f'<{following}>; rel="next"'} if start + REST_PAGE < len(items) else {}
        return Reply(items[start : start + REST_PAGE], headers=link)

    def _graphql(self, request):
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply({"message": f"Bad credentials: {request.headers['Authorization']}"}, 401)
        repository = self.facts | {
            "issues": self._issues,
            "assignableUsers": Connection({"login": login} for login in self.assignable),
            "discussions": lambda answered=False, **_: Connection(
                d for d in self._newest("Discussion") if d.get("answer") or not answered
            ),
            "issue": lambda number: self._only("Issue", number),
            "discussion": lambda number: self._only("Discussion", number),
        }
        is_seen = self.token_sees_private or not self.facts["isPrivate"]
        root = {
            "repository": lambda owner, name: (
                repository if name == self.name.split("/")[1] and is_seen else None
            ),
            "search": lambda query, type, **_: Connection(self._search(query, type.title())),
            "node": self._node,
            "nodes": lambda ids: [*map(self._node, ids)],
        }
        payload = json.loads(request.body)
        return execute(payload["query"], payload["variables"], root, self._error_type)

    def _issues(self, **arguments):
        issues = self._newest("Issue")
        return _by_comments(issues) if arguments["orderBy"]["field"] == "COMMENTS" else issues

    def _error_type(self, node, field):
        return self.unserved.get((node.get("number"), field))

    def _node(self, id):
        return next((node for node in self._nodes() if node["id"] == id), None)

    def _newest(self, kind, since=None):
        threads = sorted(self.threads.values(), key=lambda t: t["updatedAt"], reverse=True)
        return Connection(
            t for t in threads if t["__typename"] == kind and t["updatedAt"] >= (since or "")
        )

    def _only(self, kind, number):
        thread = self.threads.get(number)
        return thread if thread and thread["__typename"] == kind else None

    def _nodes(self):
        for thread in self.threads.values():
            yield from (thread, *thread["comments"])

    def _open(self, kind, section, comments, **fields):
        number = max(self.threads, default=0) + 1
        self.threads[number] = {
            "__typename": kind,
            "id": f"thread-{number}",
            "number": number,
            "url": f"{self.repository}/{section}/{number}",
            "title": f"Thread {number}",
            "body": f"ModuleNotFoundError: No module named 'part{number}'",
            "author": {"login": "asker"},
            "repository": self.facts,
            "comments": Connection(),
            **fields,
        }
        self.threads[number]["createdAt"] = self._touch(number)
        for position in range(comments):
            self.comment(number, f"Comment {position}")
        return number

    def _touch(self, number):
        self.threads[number]["updatedAt"] = self._tick().strftime("%Y-%m-%dT%H:%M:%SZ")
        return self.threads[number]["updatedAt"]

    def _tick(self):
        self._clock += timedelta(hours=1)
        return self._clock


def _by_comments(issues):
    return Connection(sorted(issues, key=lambda issue: len(issue["comments"]), reverse=True))


def _rest_post(node):
    names = {"html_url": "url", "body": "body", "user": "author", "created_at": "createdAt"}
    return {name: node[field] for name, field in names.items()}


def _rest_issue(issue):
    return _rest_post(issue) | {
        "number": issue["number"],
        "title": issue["title"],
        "state": issue["state"].lower(),
        "updated_at": issue["updatedAt"],
        "comments": len(issue["comments"]),
        "milestone": issue.get("milestone"),
        **({"pull_request": issue["pull_request"]} if "pull_request" in issue else {}),
    }
