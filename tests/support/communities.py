"""Small communities with one known error."""

from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import thread_key

ERROR = "ModuleNotFoundError: No module named 'frobnicate'"
QUESTION = f"<p>My script stops:</p><pre>{ERROR}</pre>"
FORUM = Source("forum.example.org", "discourse", "https://forum.example.org")


def topic(number, *bodies, title="Import fails", accepted=None, **fields):
    url = f"{FORUM.url}/t/a-slug/{number}"
    posts = (
        _post(place, str(place), f"{url}/{place}", body, "html", accepted)
        for place, body in enumerate(bodies, 1)
    )
    fields = {"source": FORUM, "posts": tuple(posts)} | fields
    return Thread(key=thread_key(url), url=url, title=title, **fields)


def issue(number, *bodies, repository="example/toolkit", title="Import fails", **fields):
    """Its second post is at `#issuecomment-2`, and so on."""
    source = Source(repository, "github", f"https://git.example.org/{repository}")
    url = f"{source.url}/issues/{number}"
    posts = [_post(1, "opening", url, bodies[0], "markdown")]
    for place, body in enumerate(bodies[1:], 2):
        anchor = f"issuecomment-{place}"
        posts.append(_post(place, anchor, f"{url}#{anchor}", body, "markdown"))
    return Thread(
        key=thread_key(url), source=source, url=url, title=title, posts=tuple(posts), **fields
    )


def mbox(*bodies, archived=False):
    """A thread of mails from the asker and the maintainer in turn."""
    mails = []
    for number, body in enumerate(bodies, 1):
        sender = "asker" if number % 2 else "maintainer"
        headers = [
            f"From {sender}@example.org Mon Mar  4 10:00:00 2024",
            f"From: {sender} <{sender}@example.org>",
            f"Date: Mon, {number} Mar 2024 10:00:00 +0000",
            "Subject: [builders] Import fails",
            f"Message-ID: <letter{number}@laptop.example.org>",
        ]
        if number > 1:
            headers.append(f"In-Reply-To: <letter{number - 1}@laptop.example.org>")
        if archived:
            headers.append(f"Archived-At: <https://lists.example.org/builders/msg{number}.html>")
        mails.append("\n".join([*headers, "", body, "", ""]))
    return "".join(mails)


def _post(number, key, url, body, markup, accepted=None):
    return Post(
        key=key,
        number=number,
        url=url,
        body=body,
        markup=markup,
        author="asker" if number % 2 else "maintainer",
        created_at=f"2024-03-{number:02}T10:00:00Z",
        accepted=number == accepted,
    )
