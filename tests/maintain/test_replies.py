"""The draft reply, judged by what a Markdown parser makes of it."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.answers import advice

from knownfix import Answer, Error, Fix, Result
from knownfix.maintain.replies import draft_reply
from knownfix.markup.output import prose

URL = "https://forum.example.org/t/1"
LINE = "ModuleNotFoundError: No module named 'yaml'"
ERROR = Error(line=LINE, line_number=1, signature=LINE, kind="python")
FIX = Fix(
    url=f"{URL}/2",
    text="Install it first:\n\n```\npip install pyyaml\n```",
    evidence="accepted",
    confidence=1,
    author="mara",
    signatures=(LINE,),
)
RESULT = Result(
    thread_id=1, url=URL, title="Import fails", source="forum", created_at="", score=1,
    match="same", asked=LINE, line=LINE, signature=LINE, fix=FIX, chance=0.99, offered=True,
)  # fmt: skip
PIECES = [
    "`", "```", "~~~", "`" * 300, "\n", "\n\n", "\r", "\x1b", " ", "    ", "\\", "]", ")", "|", "> ",
    "@team", "#12", "GH-12", "a/b#3", "deadbeef12", "<img src=x>", "<!--", "![a](b)", "[a]: b", "$",
    "https://example.net", "www.example.net", "&#64;", "\u202e", "*", "_", "===", "- ", "word", ".",
    "`a b`", "\u2028", ":smile:", "/",
]  # fmt: skip


def draft(error=ERROR, remedy=None, **changes):
    thread = replace(RESULT, **changes)
    remedy = advice(thread, thread.reply, **{"same_error": True, "chance": 0.99} | (remedy or {}))
    return draft_reply(Answer(errors=(error,), results=(thread,), advice=(remedy,)))


def tokens(markdown):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


def test_a_draft_has_the_fix_as_prose_with_its_evidence_and_link():
    reply = draft(fix=replace(FIX, fixed_in="2.4"), your_version="2.1", release="upgrade")
    assert "> Install it first:\n>\n> ```text\n> pip install pyyaml\n> ```" in reply
    assert f"[accepted answer]({URL}/2), by `mara`." in reply
    assert "Fixed in `2.4`. You have `2.1`: upgrade." in reply


@pytest.mark.parametrize(
    "doubt",
    [
        {"offered": False},
        {"remedy": {"history": True}},
        {"remedy": {"chance": 0.5}},
        {"remedy": {"other_name": True}},
        {"chance": 0.5},
        {"match": "related"},
        {"fix": None, "suggestion": replace(FIX, evidence="suggested")},
        {"release": "installed"},
        {"asked": "OSError: one of the log's other errors"},
        {"signature": "expected expression", "fix": replace(FIX, signatures=("expected expression",))},
        {"fix": replace(FIX, text="Which Python do you run? Try another.")},
        {"fix": replace(FIX, evidence="merged", fixed_in="2.4")},
        {"line": "SyntaxError: invalid syntax"},
        {"fix": replace(FIX, signatures=("OSError: what that thread was about",))},
        {"fix": replace(FIX, evidence="merged"), "release": "upgrade", "match": "similar"},
        {"fix": replace(FIX, evidence="merged"), "release": "upgrade", "remedy": {"chance": 0.2}},
        {"fix": replace(FIX, text="This has been fixed. Please update the plugin.")},
        {"fix": replace(FIX, text="It was my own mistake, and all is well now.")},
        {"fix": replace(FIX, text="@jon you should use the other mesh.")},
        {"fix": replace(FIX, text="Use the settings from #12.")},
        {"fix": replace(FIX, text="Use a finer mesh. " + "Your model bends near the inlet. " * 30)},
    ],
)  # fmt: skip
def test_nothing_is_drafted_when_unsure(doubt):
    assert draft(**doubt) == ""


def test_code_may_be_long_and_hold_any_sign():
    script = "@cache  # see #12, or why?\n" * 30
    assert "@cache" in draft(fix=replace(FIX, text=f"Add this:\n\n```\n{script}```"))


def test_a_long_line_is_not_echoed():
    line = "/a/deep/path" * 20 + LINE
    assert "! This error also came up" in draft(replace(ERROR, line=line), asked=line)


def test_a_merged_change_is_drafted_for_an_older_version_and_a_moderators_word_always():
    merged = replace(FIX, evidence="merged", fixed_in="2.4")
    assert "upgrade" in draft(fix=merged, your_version="2.1", release="upgrade")
    assert "pip install" in draft(
        fix=replace(FIX, evidence="moderator"), chance=0.5, remedy={"chance": 1}
    )


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("It's fixed (e.g. in 3.0.2), and/or re-run.", "It's fixed (e.g. in 3.0.2), and/or re-run."),
        ("Ask @mara, or see #12.", "Ask `@mara`, or see `#12`."),
        ("Run `make clean`, then set my_option = 1", "Run `make clean`, then set `my_option =` 1"),
        ("Run `cd ..`", "Run `cd ..`"),
        ("* first\n* second", "- first\n- second"),
    ],
)  # fmt: skip
def test_ordinary_words_stay_prose(written, posted):
    assert prose(written) == posted


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_quoted_text_is_never_markup_a_mention_or_a_reference(text):
    fix = replace(FIX, evidence="moderator", text=text, author=text, fixed_in=text)
    parsed = tokens(draft(replace(ERROR, line=text), asked=text, fix=fix))
    words = " ".join(token.content for token in parsed if token.type == "text")
    assert not re.search(r"[@#<$&]|GH-1|\bdeadbeef12\b|example\.net|:smile:", words)
    assert not [t for t in parsed if t.type.startswith(("html", "image", "heading", "em", "table"))]
    assert [t.attrs["href"] for t in parsed if t.type == "link_open"] == [URL, FIX.url]
    assert words.endswith("whether it helps?")


def from_note(text):
    return draft(url="note:yaml", fix=replace(FIX, url="note:yaml", evidence="note", text=text))


@pytest.mark.parametrize(
    ("written", "posted"),
    [
        ("Check **both**:\n\n1. `a * b`, `c`\n2. [The guide](https://example.org/a)\n\n   - *first*", None),
        ("Ask @team about #12 or a/b#3.", "Ask `@team` about `#12` or `a/b#3`."),
        ("Ask &#64;team or \\@all", "Ask `@team` or `@all`"),
        ("<img src=x> ![a plot](https://example.org/a.png)", "`<img src=x>` ![a plot](https://example.org/a.png)"),
        ("See [this](https://example.org/a/b/issues/1).", "See this (`https://example.org/a/b/issues/1`)."),
        ("[Run](ftp://example.org)", "Run `ftp://example.org`"),
        ("| Got | Do |\n|-|-|\n| `a\\|b` | @team |", "| Got | Do |\n| --- | --- |\n| `a\\|b` | `@team` |"),
    ],
)  # fmt: skip
def test_a_note_keeps_its_layout_and_links_but_notifies_nobody(written, posted):
    assert f"we know.\n\n{posted or written}\n\nCould" in from_note(written)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, "!", "[", f"]({URL})", "1. "]), max_size=10).map("".join))
def test_a_note_is_never_html_a_mention_or_a_reference(text):
    parsed = tokens(from_note(text))
    words = " ".join(token.content for token in parsed if token.type == "text")
    assert not re.search(r"[@#<$&]|GH-1|\bdeadbeef12\b|example\.net|:smile:", words)
    assert not [token for token in parsed if token.type.startswith("html")]
    assert words.endswith("whether it helps?")
