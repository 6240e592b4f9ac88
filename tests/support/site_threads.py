"""A small forum and a mailing list for the site's tests, with every kind of page in them."""

from contextlib import closing

from knownfix.ingest.derive import refresh
from knownfix.model.thread import Link, Post, Source, Thread
from knownfix.model.urls import thread_key
from knownfix.store.connection import readable, writable
from knownfix.store.derived import signature_id
from knownfix.store.marks import set_mark

FORUM = Source("forum.example.org", "discourse", "https://forum.example.org")
LIST = Source("users", "mail")

DISK_FULL = "OSError: [Errno 28] No space left on device"
NO_YAML = "ModuleNotFoundError: No module named 'yaml'"
UNSOLVED = "ValueError: the lens profile has no focal table"
LOG = f"""\
$ ./nightly.sh --password hunter2
Traceback (most recent call last):
  File "/home/visitor/nightly.py", line 9, in <module>
    archive.write(chunk)
{DISK_FULL}
"""


def topic(number, title, *bodies, source=FORUM, day="2024-03-01", accepted=0, author="", **more):
    """A thread whose posts come from the asker and a maintainer in turn."""
    url = more.pop("url", f"https://forum.example.org/t/topic/{number}")
    posts = tuple(
        Post(
            key=str(place),
            number=place,
            url=f"{url}/{place}",
            body=body,
            markup="markdown",
            author=author or ("asker" if place % 2 else "maintainer"),
            created_at=f"{day}T10:00:00Z",
            accepted=place == accepted,
        )
        for place, body in enumerate(bodies, 1)
    )
    return Thread(key=thread_key(url), source=source, url=url, title=title, posts=posts, **more)


def fenced(text):
    return f"It stops with:\n\n```\n{text}\n```"


EXPORT = topic(
    1,
    "Export stops halfway",
    fenced("\n".join([*(f"copied part {n}" for n in range(40)), DISK_FULL])),
    "> It stops with\n\nPoint `TMPDIR` at a larger disk:\n\n```\nexport TMPDIR=/data/tmp\n```",
    "Buy cheap watches at the usual place.",
    accepted=2,
    tags=("disk", "export"),
)
THREADS = [
    EXPORT,
    topic(
        2,
        "Backup dies at night",
        fenced(f"{DISK_FULL}: '/srv/backup'"),
        "Delete the old archives:\n\n```\nrm /srv/backup/*.old\n```",
        "Thanks, that fixed it!",
        day="2024-06-10",
        tags=("disk",),
    ),
    topic(
        3,
        "Export cannot write",
        fenced(DISK_FULL),
        day="2025-01-20",
        state="duplicate",
        links=(Link(thread_key="forum.example.org/t/3", kind="duplicate", url=EXPORT.url),),
    ),
    topic(4, "Lens will not load", fenced(UNSOLVED), day="2023-05-05"),
    topic(5, "Lens trouble again", fenced(UNSOLVED), day="2024-05-05"),
    topic(
        6,
        "Import fails",
        fenced(NO_YAML),
        "Install it:\n\n```\npip install PyYAML\n```",
        accepted=2,
        source=LIST,
        url="mid:import@lists.example.org",
    ),
]


def mark(path, url, word):
    with writable(path) as db:
        set_mark(db, url, word)
        refresh(db)


def thread_page(path, title):
    return f"/-/thread/{_value(path, 'SELECT id FROM threads WHERE title = ?', title)}"


def error_page(path, line):
    query = (
        "SELECT signature FROM errors JOIN signatures s ON s.id = signature_id WHERE instr(line, ?)"
    )
    return f"/-/error/{signature_id(_value(path, query, line))}"


def _value(path, query, parameter):
    with closing(readable(path)) as conn:
        return conn.execute(query, [parameter]).fetchone()[0]
