import pytest

from knownfix.markup.blocks import blocks_of
from knownfix.sources.document import Document
from knownfix.sources.text import byline_date, read, recognises

DATED = """Build fails

asker · June 5, 2024, 7:18pm

It fails. See Build guide · Issue #3 · acme/tool

helper · June 6, 2024, 12:05am

asker:

It fails.

Clean first.

image
image800×600 40 KB

2 Likes
"""

NUMBERED = """Build fails

Help
1

It prints:
1
2
3

and then

40

2

Try these:
1. clean
2. build
3

It works.

5

Good.
"""

FLATTENED = (
    "Asker <asker@example.org> writes: > The library is now too large to link, and > I see no way out. > "
    "> Could we split it? That would be a start. Splitting is fine by me, as long as the names of the "
    "parts stay the same from one release to the next. -- Maintainer\n"
    "Attachment:\nsignature.asc\nDescription: PGP signature"
)


def thread_of(text, name="saved/page.txt", encoding="utf-8"):
    assert recognises(text)
    (thread,) = read(Document(name, text.encode(encoding)))
    return thread


def shape(post):
    return [(block.kind, block.text) for block in blocks_of(post)]


def test_posts_headed_by_name_and_date():
    thread = thread_of(DATED)
    assert thread.title == "Build fails"
    assert [(post.author, post.created_at, post.url, post.likes) for post in thread.posts] == [
        ("asker", "2024-06-05T19:18:00Z", "page.txt#post-1", 0),
        ("helper", "2024-06-06T00:05:00Z", "page.txt#post-2", 2),
    ]
    assert shape(thread.posts[1]) == [("quote", "It fails."), ("prose", "Clean first.")]


def test_posts_headed_by_a_number_are_told_from_lists_and_output():
    thread = thread_of(NUMBERED)
    assert (thread.title, thread.category) == ("Build fails", "Help")
    assert [(post.number, post.body) for post in thread.posts] == [
        (1, "It prints:\n1\n2\n3\n\nand then\n\n40"),
        (2, "Try these:\n1. clean\n2. build"),
        (3, "It works."),
        (5, "Good."),
    ]


def test_a_flattened_mail_gets_its_quotes_back():
    thread = thread_of(FLATTENED, "library-size.txt")
    quote, reply = shape(thread.posts[0])
    assert thread.title.startswith("Splitting is fine by me")
    assert quote[0] == "quote" and quote[1].endswith("That would be a start.")
    assert reply[0] == "prose" and reply[1].startswith("Splitting is fine")


@pytest.mark.parametrize(
    ("address", "key", "second_post"),
    [
        ("https://forum.example.org/t/build-fails/7/2?u=me", "forum.example.org/t/7", "https://forum.example.org/t/build-fails/7/2"),
        ("https://example.org/help?id=7#top", "example.org/help?id=7", "https://example.org/help?id=7#post-2"),
        ("URL: https://example.org/help", "example.org/help", "https://example.org/help#post-2"),
    ],
)  # fmt: skip
def test_a_url_on_the_first_line_is_the_address(address, key, second_post):
    thread = thread_of(f"{address}\n{DATED}")
    assert (thread.key, thread.title, thread.posts[1].url) == (key, "Build fails", second_post)


def test_an_address_makes_any_text_a_post():
    thread = thread_of("https://example.org/notes\n\nBuild fails\n\nClean first.")
    assert (thread.title, [post.body for post in thread.posts]) == ("Build fails", ["Clean first."])


@pytest.mark.parametrize("text", [DATED, NUMBERED, FLATTENED])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", " \n"])
def test_how_it_was_saved_changes_nothing(text, encoding, line_end):
    saved = f"\n{text}\n\n".replace("\n", line_end)
    assert thread_of(saved, encoding=encoding) == thread_of(text)


def test_without_an_address_it_is_known_by_its_content():
    assert (
        thread_of(DATED, "a.txt").key
        == thread_of(DATED, "b.txt").key
        != thread_of(NUMBERED, "a.txt").key
    )


@pytest.mark.parametrize(
    "text",
    [
        "User-agent: *\nDisallow: /admin\n",
        "# Notes\n\n> A quotation\n\n1. First\n2. Second\n",
        "ul > li { margin: 0 } p > a > b { color: red }",
        "https://example.org/a\nhttps://example.org/b\n",
        "<html>\n\n1\n\ntext\n\n2\n\ntext",
        "Counting\n1\n2\n3\n4\n",
    ],
)
def test_other_text_is_not_taken_for_a_page(text):
    assert not recognises(text)


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("Jun 5, 2024 12:18 PM", "2024-06-05T12:18:00Z"),
        ("5 June 2024, 19:18", "2024-06-05T19:18:00Z"),
        ("JUNE 5th, 2024", "2024-06-05T00:00:00Z"),
        ("2024-06-05T21:18:00+02:00", "2024-06-05T19:18:00Z"),
        ("3 days ago", ""),
        ("05/06/2024", ""),
        ("February 30, 2024", ""),
        ("GitHub", None),
    ],
)
def test_dates_are_read_and_never_guessed(written, moment):
    assert byline_date(written) == moment


def test_a_stray_nul_does_not_make_it_binary():
    assert thread_of(DATED.replace("Clean", "Cle\0an")) == thread_of(DATED)
