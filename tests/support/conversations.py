"""Write a thread as a list of things said, for tests of what is learnt from it."""

from knownfix.extract.findings import examine
from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import thread_key

TOPIC = "https://forum.example.org/t/it-fails/7"
REPOSITORY = "https://git.example.org/team/tool"
ISSUE = f"{REPOSITORY}/issues/7"
DISCUSSION = f"{REPOSITORY}/discussions/7"
VOTED = "https://answers.example.org/q/7"

NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
NO_SPACE = "OSError: [Errno 28] No space left on device"
QUESTION = f"My build fails with this:\n\n```\n{NO_YAML}\n```\n\nWhat am I doing wrong?"
ADVICE = "Try installing the parser into that environment:\n\n```\npip install pyyaml\n```"


def said(author, body, **fields):
    return {"author": author, "body": body, **fields}


def thread_of(*posts, url=TOPIC, title="The build fails", **fields):
    """Post N has the key "N", the address `url#N`, and was written N minutes into the year."""
    source = Source(
        "forum.example.org", {TOPIC: "discourse", VOTED: "stackexchange"}.get(url, "github")
    )
    return Thread(
        key=thread_key(url),
        source=source,
        url=url,
        title=title,
        posts=tuple(_post(number, url, post) for number, post in enumerate(posts, 1)),
        **fields,
    )


def asked(*replies, **fields):
    """A thread that opens with `QUESTION`."""
    return thread_of(said("asker", QUESTION), *replies, **fields)


def accepted_request():
    """A discussion whose accepted reply only asks for the log. Post 4, beneath it, has `ADVICE`."""
    return asked(
        said("helper", "Can you post the log?", accepted=True),
        said("asker", "Attached.", reply_to="2"),
        said("helper", ADVICE, reply_to="2"),
        url=DISCUSSION,
    )


def time_of(number):
    hours, minutes = divmod(number, 60)
    return f"2024-01-{hours // 24 + 1:02}T{hours % 24:02}:{minutes:02}:00Z"


def picks(thread, marks=None):
    """The post number and evidence of each fix, best first."""
    return [(fix.post, fix.evidence) for fix in examine(thread, marks).fixes]


def known(thread):
    """The post number and evidence of each known fix."""
    return [(fix.post, fix.evidence) for fix in examine(thread).fixes if fix.is_known]


def solutions(thread):
    """For each error's line, the post of its best fix, or None."""
    findings = examine(thread)
    return {
        error.line: next(
            (fix.post for fix in findings.fixes if error.signature in fix.signatures), None
        )
        for error, _ in findings.errors
    }


def _post(number, url, fields):
    usual = {"markup": "markdown", "created_at": time_of(number)}
    return Post(key=str(number), number=number, url=f"{url}#{number}", **usual | fields)
