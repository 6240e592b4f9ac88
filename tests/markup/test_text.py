import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knownfix.markup.blocks import blocks_of
from knownfix.markup.text import text_blocks, urls_in
from knownfix.model.thread import Post


def shape(text):
    return [(block.kind, block.text) for block in text_blocks(text)]


@pytest.mark.parametrize(
    "code",
    [
        "sudo apt install libfoo-dev",
        "export TMPDIR=/var/tmp",
        "./configure --prefix=/opt",
        "profiler --mode=attach",
        "user@host:~/app$ make\nbuilding all targets",
        "Traceback (most recent call last):\nFile “a.py”, line 1, in f\nKeyError: 3",
        "main.c:3:1: error: this is not the type that it was",
        "int main() {\n\n    return 0;\n}",
    ],
)
def test_commands_code_and_logs_are_told_from_the_words_around_them(code):
    assert shape(f"I tried this:\n{code}\nIs that what you meant?") == [
        ("prose", "I tried this:"),
        ("code", code),
        ("prose", "Is that what you meant?"),
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "git is not installed",
        "make sure that the path exists",
        "pip told me that it was fine",
        "Thanks",
    ],
)
def test_a_sentence_that_starts_like_a_command_is_prose(sentence):
    assert shape(sentence) == [("prose", sentence)]


def test_quoted_lines_are_a_quote():
    assert shape("> it fails\nNot here.") == [("quote", "it fails"), ("prose", "Not here.")]


def test_addresses_are_found_once_without_the_punctuation_around_them():
    text = "(https://example.org/a), <https://example.org/b_(c)> or https://example.org/a. ftp://example.org"
    assert urls_in(text) == ("https://example.org/a", "https://example.org/b_(c)")


PIECES = ["```", "~~~", "<pre>", "</pre>", "<!--", "-->", "<p>", "</p>", "[code]", "[/code]", "> ",
          '<aside class="onebox">', "\n", "\n\n", "    ", "](", "[", "https://a", "word", ";", "\xa0"]  # fmt: skip


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["markdown", "html", "text"])
)
def test_any_post_gives_blocks_that_are_not_blank(pieces, markup):
    post = Post(key="1", number=1, url="", body="".join(pieces), markup=markup)
    assert all(block.text.strip() for block in blocks_of(post))
