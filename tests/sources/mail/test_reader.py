import base64
import hashlib
from email.message import EmailMessage

import pytest
from support.mails import Letter, findings_in, joined, mbox_of, names_in, pipermail_text

from knownfix.markup.mail import mail_blocks
from knownfix.sources.document import Problem
from knownfix.sources.mail import reader

QUESTION = Letter("q", subject="[Builders] Build fails", body="ld: cannot find -lwidget, naïvely")
ANSWER = Letter("a", "2024-05-07", "q", "Re: [Builders] Build fails", "Install it.", "Maintainer")


def only_post(content, **options):
    (piece,) = findings_in(content, **options)
    return piece.posts[0]


def mime():
    message = EmailMessage()
    for name, value in {
        "From": "Asker <asker@example.org>",
        "Message-ID": "<q@example.org>",
    }.items():
        message[name] = value
    return message


def test_an_mbox_gives_a_thread():
    (thread,) = joined(findings_in(mbox_of(ANSWER, QUESTION)))
    assert (thread.title, thread.source.name, thread.url) == (
        "Build fails",
        "builders",
        "mid:q@example.org",
    )
    assert [(p.number, p.author, p.created_at, p.reply_to) for p in thread.posts] == [
        (1, "Asker", "2024-05-06T10:00:00Z", ""),
        (2, "Maintainer", "2024-05-07T10:00:00Z", "mid:q@example.org"),
    ]


@pytest.mark.parametrize(
    "text", [mbox_of(QUESTION, ANSWER), QUESTION.as_eml()], ids=["mbox", "eml"]
)
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: f"\n\n{text}\n\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(text, saved):
    assert findings_in(saved(text)) == findings_in(text)


@pytest.mark.parametrize(
    "body",
    [
        "From the log I take it:\nNote: it fails",
        "From asker at example.org  Mon May  6 10:00:00 2024\nis how a mail starts",
        f"From {'ab' * 20} Mon Sep 17 00:00:00 2001\nFrom: Asker <asker at example.org>\nSubject: [PATCH] x",
    ],
)
def test_an_unescaped_from_line_starts_no_message(body):
    pieces = findings_in(pipermail_text(Letter("q", body=f"See:\n\n{body}"), ANSWER))
    assert [piece.posts[0].body for piece in pieces] == [f"See:\n\n{body}", "Install it."]


@pytest.mark.parametrize("first_lines", ["Builders, May\n\nFrom ", "From\xa0", "rom "])
def test_a_title_or_a_spoilt_first_line_loses_no_message(first_lines):
    text = mbox_of(QUESTION, ANSWER)
    assert findings_in(text.replace("From ", first_lines, 1)) == findings_in(text)


def test_a_single_mail_is_not_split_at_one_pasted_into_it():
    letter = Letter("q", body=mbox_of(ANSWER).strip())
    assert only_post(letter.as_eml()).body == letter.body


def test_an_escaped_from_line_is_restored():
    assert only_post(mbox_of(Letter("q", body=">From here on"))).body == "From here on"


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ('"Asker, The" <asker@example.org>', "Asker, The"),
        ("asker at example.org (=?UTF-8?Q?Ask=C3=A9r?=)", "Askér"),
        ("@@ker @end|ng |rom ex@mp|e@org (Asker (QA))", "Asker (QA)"),
        ("asker at example.org (asker at example.org)", "asker"),
        ("asker en example.org", "asker"),
        ("<asker@example.org>", "asker"),
        ("Asker via Builders <builders@example.org>", "Asker"),
        ("=?nonsense?Q?Ask=E9r?= <asker@example.org>", "Askér"),
    ],
)
def test_an_author_is_a_name_and_never_an_address(header, name):
    assert only_post(mbox_of(Letter("q", headers={"From": header}))).author == name


@pytest.mark.parametrize(
    ("date", "moment"),
    [
        ("Mon, 6 May 2024 12:30:00 +0200 (CEST)", "2024-05-06T10:30:00Z"),
        ("6 May 24 12:30 CEST", "2024-05-06T10:30:00Z"),
        ("2024-05-06 10:30:00", "2024-05-06T10:30:00Z"),
        ("the other day", "2024-05-06T10:00:00Z"),
        ("", "2024-05-06T10:00:00Z"),
    ],
)
def test_a_date_is_the_senders_else_the_archives(date, moment):
    assert only_post(mbox_of(Letter("q", headers={"Date": date}))).created_at == moment


def test_a_mail_with_no_id_is_known_by_its_content():
    one, other = (Letter("q", body=body, headers={"Message-ID": ""}) for body in ("One", "Other"))
    assert [len(thread.posts) for thread in joined(findings_in(mbox_of(one, other, one)))] == [1, 1]


def test_an_address_in_place_of_a_parents_id_joins_nothing():
    headers = {"To": "lead@example.org", "In-Reply-To": "<lead@example.org> Mon, 6 May 2024"}
    letters = [Letter(name, headers=headers) for name in "ab"]
    assert len(joined(findings_in(mbox_of(*letters)))) == 2


def test_references_join_mails_whose_parents_are_missing():
    late = Letter("c", headers={"References": "<q@example.org>\n <lost@example.org>"})
    (thread,) = joined(findings_in(mbox_of(late, QUESTION)))
    assert names_in(thread) == ["q", "c"]


@pytest.mark.parametrize(
    ("name", "site", "headers", "source"),
    [
        ("x/2024q2.txt", None, {"List-Id": "Build talk <builders.lists.example.org>"}, "builders"),
        (
            "x/2024q2.txt",
            None,
            {"List-Post": "<mailto:dev@widget.example.org>"},
            "dev.widget.example.org",
        ),
        ("downloads/2024q2.txt", None, {"Subject": "[Bld-dev] Hi"}, "bld-dev"),
        ("all.tar.xz/build-devel/2024q2.txt", None, {"Subject": "[Bld-dev] Hi"}, "build-devel"),
        ("builders/2024-May.txt.gz", None, {"Subject": "[PATCH] Hi"}, "builders"),
        ("builders.mbox.gz", None, {}, "builders"),
        ("2024-May.txt", "https://example.org/pipermail/builders/", {}, "builders"),
    ],
)
def test_the_source_is_the_list(name, site, headers, source):
    (piece,) = findings_in(mbox_of(Letter("q", headers=headers)), name, site)
    assert piece.source.name == source


HYPERKITTY = "https://example.org/archives/list/builders@example.org/"
HASHED = (
    f"{HYPERKITTY}message/{base64.b32encode(hashlib.sha1(b'q@example.org').digest()).decode()}/"
)


@pytest.mark.parametrize(
    ("headers", "site", "url"),
    [
        ({"Archived-At": "<https://example.org/m/\n 12>"}, None, "https://example.org/m/12"),
        ({"Archived-At": "<javascript:alert(1)>"}, None, "mid:q@example.org"),
        (
            {"List-Archive": "https://example.org/msgid-search/q"},
            None,
            "https://example.org/msgid-search/q",
        ),
        ({"List-Archive": f"<{HYPERKITTY}>"}, None, HASHED),
        ({}, HYPERKITTY, HASHED),
    ],
)
def test_a_mail_links_to_its_page_where_one_is_known(headers, site, url):
    assert only_post(Letter("q", headers=headers).as_eml(), site=site).url == url


def test_the_plain_version_and_attached_logs_are_read():
    message = mime()
    message.set_content("It fails, naïvely.", charset="latin-1", cte="quoted-printable")
    message.add_alternative("<p>The same in HTML.</p>", subtype="html")
    message.add_attachment(b"error: no widget\r\n", "application", "octet-stream", filename="b.log")
    message.add_attachment(b"\x89PNG", "image", "png", filename="screen.png")
    blocks = mail_blocks(only_post(message.as_bytes()).body)
    assert [block[:2] for block in blocks] == [
        ("prose", "It fails, naïvely."),
        ("code", "error: no widget"),
    ]


def test_html_mail_keeps_its_lines_links_and_quotes():
    message = mime()
    message.set_content(
        "<html><head><style>p {}</style></head><div>Read <a href='https://example.org/a'>this</a>."
        "<br>Then\n retry.</div><blockquote><pre>a &lt; b\n  c</pre></blockquote></html>",
        subtype="html",
    )
    assert [block[:2] for block in mail_blocks(only_post(message.as_bytes()).body)] == [
        ("prose", "Read this <https://example.org/a>.\nThen retry."),
        ("quote", "a < b\n  c"),
    ]


def test_flowed_lines_are_joined():
    body = "> error: no such \n> file\n\nA long \nline.\n-- \nAsker"
    letter = Letter("q", body=body, headers={"Content-Type": "text/plain; format=flowed"})
    assert only_post(letter.as_eml()).body == "> error: no such file\n\nA long line.\n-- \nAsker"


@pytest.mark.parametrize(
    ("declared", "real"),
    [("koi8-r", "koi8-r"), ("us-ascii", "utf-8"), ("unknown-8bit", "utf-8"), ("hex", "utf-8")],
)
def test_a_wrong_charset_does_not_spoil_the_text(declared, real):
    letter = Letter("q", body="ошибка", headers={"Content-Type": f"text/plain; charset={declared}"})
    assert only_post(letter.as_eml().encode(real)).body == "ошибка"


@pytest.mark.parametrize("boundary", ["boundary*0=a; boundary*=b", "boundary*=idna''x"])
def test_a_senseless_boundary_is_a_problem_and_no_crash(boundary):
    letter = Letter("q", headers={"Content-Type": f"multipart/mixed; {boundary}"})
    (found,) = findings_in(mbox_of(letter))
    # Whether the library gives up on it depends on the version of Python.
    assert isinstance(found, Problem) or found.posts[0].body == letter.body


def test_endless_parameters_are_cut_short():
    letter = Letter("q", headers={"Content-Type": 'text/plain; a="' + ";" * 500_000})
    assert only_post(letter.as_eml()).body == letter.body


def test_parts_nested_without_end_cost_only_their_own_mail():
    nested = "Content-Type: message/rfc822\n\n" * 3000
    deep = Letter("deep", body=nested, headers={"Content-Type": "message/rfc822"})
    problem, *pieces = findings_in(mbox_of(QUESTION, deep, ANSWER))
    assert problem == Problem(
        "builders.mbox:9", "this mail cannot be read: its parts are nested over 50 deep"
    )
    assert names_in(joined(pieces)[0]) == ["q", "a"]


@pytest.mark.parametrize(
    "text", ["From here on it fails.\nNote: x", "Date: today\nSubject: notes\n\nHi"]
)
def test_other_text_is_not_taken_for_mail(text):
    assert not reader.recognises(text)
