"""Records as Discourse and GitHub export them."""

import json

SITE = "https://forum.example.org"
REPOSITORY = "https://git.example.org/acme/tool"


def discourse_post(number, **fields):
    return {
        "id": 100 + number,
        "post_number": number,
        "post_type": 1,
        "username": "asker" if number == 1 else "helper",
        "created_at": f"2024-05-{number:02}T10:00:00.000Z",
        "cooked": f"<p>Post {number}</p>",
        **fields,
    }


def discourse_topic(*posts, **fields):
    posts = list(posts) or [discourse_post(1), discourse_post(2)]
    stream = {"posts": posts, "stream": [post["id"] for post in posts]}
    return {"id": 7, "slug": "it-fails", "title": "It fails", "post_stream": stream, **fields}


def rest_comment(comment_id, body="A reply", **fields):
    return {
        "id": comment_id,
        "html_url": f"{REPOSITORY}/issues/5#issuecomment-{comment_id}",
        "user": {"login": "helper", "type": "User"},
        "created_at": "2024-05-02T10:00:00Z",
        "body": body,
        **fields,
    }


def rest_issue(*comments, number=5, **fields):
    return {
        "number": number,
        "html_url": f"{REPOSITORY}/issues/{number}",
        "title": "It fails",
        "state": "closed",
        "user": {"login": "asker", "type": "User"},
        "created_at": "2024-05-01T10:00:00Z",
        "body": "The question",
        "comments": len(comments),
        "comment_data": list(comments),
        **fields,
    }


def graphql_comment(anchor, body="A reply", section="issues", **fields):
    return {
        "url": f"{REPOSITORY}/{section}/5#{anchor}",
        "author": {"login": "helper"},
        "createdAt": "2024-05-02T10:00:00Z",
        "body": body,
        **fields,
    }


def graphql_thread(*comments, section="issues", **fields):
    return {
        "url": f"{REPOSITORY}/{section}/5",
        "title": "It fails",
        "state": "CLOSED",
        "author": {"login": "asker"},
        "createdAt": "2024-05-01T10:00:00Z",
        "body": "The question",
        "comments": {"nodes": list(comments)},
        **fields,
    }


def json_lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()
