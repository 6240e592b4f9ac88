"""Small GitHub issues, for tests that care about what is done with threads, not their format."""

import json

from support.databases import writing

from knownfix.ingest.add import add_files

REPOSITORY = "https://git.example.org/tools/widget"
FULL_DISK = "OSError: [Errno 28] No space left on device"
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_SYMBOL = "main.c:(.text+0x15): undefined reference to `zlib_inflate_stream'"


def url_of(number, repository=REPOSITORY):
    return f"{repository}/issues/{number}"


def issue(
    number, body, *replies, title="It fails", day="2024-03-01", repository=REPOSITORY, **more
):
    """An issue opened by "asker". A reply is a maintainer's text, or (author, text[, day])."""
    url = url_of(number, repository)
    comments = []
    for position, reply in enumerate(replies, 1):
        author, text, *when = ("maintainer", reply) if isinstance(reply, str) else reply
        comments.append({
            "id": position,
            "html_url": f"{url}#issuecomment-{position}",
            "body": text,
            "user": {"login": author},
            "created_at": f"{when[0] if when else day}T12:{position % 60:02}:00Z",
        })  # fmt: skip
    opening = {"number": number, "html_url": url, "title": title, "body": body, "state": "open"}
    dates = {"created_at": f"{day}T10:00:00Z", "updated_at": f"{day}T13:00:00Z"}
    return opening | dates | {"user": {"login": "asker"}, "comment_data": comments} | more


def failing(number, error, *replies, **details):
    return issue(number, f"The build stops with:\n\n```\n{error}\n```", *replies, **details)


def solved(number, error, command="export TMPDIR=/var/tmp", **details):
    advice = f"You need to run this first:\n\n```\n{command}\n```"
    return failing(number, error, advice, ("asker", "That fixed it, thanks!"), **details)


def duplicate(number, error, original, **details):
    return failing(number, error, f"Duplicate of #{original}", state="closed", **details)


def write_issues(path, issues):
    path.write_text("".join(json.dumps(one) + "\n" for one in issues), encoding="utf-8")
    return path


def add_issues(db_path, *issues):
    """Store and index issues in this process, which is quicker than the command."""
    with writing(db_path) as db:
        tally = add_files(db, [write_issues(db_path.with_suffix(".jsonl"), issues)])
    assert not tally.problems
    return tally
