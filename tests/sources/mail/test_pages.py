import pytest
from support.mails import (
    Letter,
    findings_in,
    joined,
    mhonarc_index,
    mhonarc_page,
    names_in,
    pipermail_page,
    pipermail_text,
)

from knownfix.markup.mail import mail_blocks
from knownfix.sources.document import PassedOver, Problem

QUESTION = Letter("q-1", subject="--prefix & <dir> fail", body="error: 'a' < b\n  in naïve.c")
ANSWER = Letter("a-2", "2024-06-01", "q-1", QUESTION.subject, "> error\nUpgrade.", "Maintainer")
LIST = "https://lists.example.org/builders"


def test_mhonarc_pages_join_across_months():
    found = findings_in(mhonarc_page(ANSWER), "builders/2024/06/msg00000.html")
    found += findings_in(mhonarc_page(QUESTION), "builders/2024/05/msg00007.html")
    (thread,) = joined(found)
    assert (thread.title, thread.source.name) == (QUESTION.subject, "builders")
    assert [(post.key, post.author, post.body) for post in thread.posts] == [
        ("mid:q-1@example.org", "Asker", QUESTION.body),
        ("mid:a-2@example.org", "Maintainer", ANSWER.body),
    ]


@pytest.mark.parametrize(
    ("name", "site", "note"),
    [
        ("copy/2024/05/msg00007.html", LIST, ""),
        ("copy/2024/05/msg00007.html", f"{LIST}/2024/05/", ""),
        ("copy/builders/2024/05/msg00007.html", "https://lists.example.org", ""),
        ("copy/2024/05/msg00007.html", "lists.example.org/builders", ""),
        ("msg00007.html", f"{LIST}/2024/05", ""),
        ("saved.html", f"{LIST}/2024/05/msg00007.html", ""),
        ("saved.html", None, f"<!-- saved from url=(0057){LIST}/2024/05/msg00007.html -->"),
    ],
)
def test_a_mhonarc_page_gets_its_address(name, site, note):
    (piece,) = findings_in(note + mhonarc_page(QUESTION), name, site)
    assert (piece.url, piece.source.name) == (f"{LIST}/2024/05/msg00007.html", "builders")


def test_mhonarc_flowed_mail_keeps_its_quotes():
    body = (
        "<pre>Asker wrote:\n</pre><blockquote><tt>error: no such\n</tt><tt>file\n</tt></blockquote>"
        "<pre>\n</pre><tt>You have to </tt><tt>upgrade it.</tt>"
    )
    (piece,) = findings_in(mhonarc_page(ANSWER, body))
    assert [block[:2] for block in mail_blocks(piece.posts[0].body)] == [
        ("quote", "error: no such file"),
        ("prose", "You have to upgrade it."),
    ]


def test_a_mhonarc_index_is_passed_over():
    assert findings_in(mhonarc_index("msg00000.html"), "threads.html") == [
        PassedOver("threads.html")
    ]


@pytest.mark.parametrize("page", [mhonarc_page(QUESTION), pipermail_page(QUESTION)])
def test_a_page_that_is_cut_off_is_a_problem(page):
    (found,) = findings_in(page[: page.index("naïve")])
    assert isinstance(found, Problem)


def test_a_pipermail_page_is_read():
    (piece,) = findings_in(pipermail_page(QUESTION), "copy/2024-May/000007.html")
    (post,) = piece.posts
    assert (piece.title, piece.source.name) == (QUESTION.subject, "builders")
    assert post.url == "https://lists.example.org/pipermail/builders/2024-May/000007.html"
    assert (post.author, post.created_at, post.body) == (
        "Asker",
        "2024-05-06T10:00:00Z",
        QUESTION.body,
    )


def test_a_page_and_its_text_are_one_message_with_the_best_of_both():
    found = findings_in(pipermail_text(QUESTION, ANSWER).replace("ï", "?"))
    found += findings_in(pipermail_page(QUESTION), "2024-May/000007.html")
    (thread,) = joined(found)
    assert names_in(thread) == ["q-1", "a-2"]
    assert thread.posts[0].body == QUESTION.body
    assert thread.url.endswith("/2024-May/000007.html")


def test_pipermail_pages_alone_join_where_one_quotes_the_one_before():
    report = Letter("weekly", "2024-06-02", subject=QUESTION.subject)
    found = findings_in(pipermail_page(QUESTION), "000007.html")
    found += findings_in(pipermail_page(ANSWER, "000007.html"), "000008.html")
    found += findings_in(pipermail_page(report, "000008.html"), "000009.html")
    assert list(map(names_in, joined(found))) == [["q-1", "a-2"], ["weekly"]]


def test_an_old_pipermail_page_names_its_parent_not_itself():
    (piece,) = findings_in(pipermail_page(ANSWER, old=True))
    assert piece.posts[0].reply_to == "mid:q-1@example.org" != piece.key
