from pathlib import Path
from urllib.parse import urlsplit

import pytest

from knownfix.model.thread import Thread
from knownfix.sources.document import PassedOver, Problem
from knownfix.sources.files import read_paths

EXAMPLES = Path(__file__).parents[2] / "corpus" / "examples"


@pytest.fixture(scope="module")
def findings():
    return list(read_paths([EXAMPLES], "https://forum.example.org"))


def test_every_file_but_the_readme_is_read(findings):
    unread = [finding for finding in findings if isinstance(finding, PassedOver | Problem)]
    assert unread == [PassedOver(str(EXAMPLES / "README.md"))]


def test_none_can_be_taken_for_a_real_conversation(findings):
    threads = [finding for finding in findings if isinstance(finding, Thread)]
    posts = [post for thread in threads for post in thread.posts]
    assert {thread.source.kind for thread in threads} == {"discourse", "github", "mail"}
    assert all("Example" in thread.title for thread in threads)
    assert all(urlsplit(post.url).hostname.endswith(".example.org") for post in posts)
    assert {post.author for post in posts} <= {"asker", "helper", "maintainer", "member", ""}
