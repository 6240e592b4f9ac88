"""`similar --format markdown`, judged by what a Markdown parser makes of it."""

import io
import json
from contextlib import redirect_stdout
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.answers import advice
from support.communities import ERROR, QUESTION, topic
from support.databases import store

from knownfix import Answer, Error, Fix, Result
from knownfix.cli.markdown import show_markdown

PIECES = [
    "`", "```", "~~~", "`" * 300, "\n", "\r", "\x1b", "\0", " ", "    ", "\\", "]", ")", "|", "> ",
    "@team", "#12", "<img src=x>", "<!--", "![a](b)", "](https://example.net)", "&#64;", "\u202e",
]  # fmt: skip
URL = "https://forum.example.org/t/1"


def tokens(markdown):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    return [token for block in blocks for token in block.children or [block]]


def rendered(text, url):
    """The Markdown for an answer in which every field that a stranger writes is this text."""
    said = {"text": text, "author": text, "confirmation": text, "objection": text}
    links = dict.fromkeys(["url", "via", "confirmation_url", "objection_url"], url)
    fix = Fix(evidence="accepted", confidence=1, created_at=text, **said, **links)
    known = replace(fix, objection="", fixed_in=text)
    named = dict.fromkeys(["title", "source", "created_at", "line", "asked"], text)
    result = Result(thread_id=1, url=url, score=1, match="same", offered=True, **named)
    versions = {text: text}
    results = (replace(result, fix=known), replace(result, offered=False, fix=known))
    remedies = (
        advice(result, known, your_version=text, release="upgrade"),
        advice(result, fix, line=f"{text} other", other_name=True),
    )
    errors = (Error(line=f"{text}!", line_number=1, signature=text, kind="other"),)
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as printed:
        show_markdown(Answer(errors=errors, advice=remedies, results=results, versions=versions))
    printed.seek(0)
    return tokens(printed.read())


def own_words(parsed):
    return "".join(token.content for token in parsed if token.type == "text")


@settings(derandomize=True, database=None, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from([URL, "javascript:"]))  # fmt: skip
@example("\n`\x1b``\n@team", URL)
def test_quoted_text_is_never_markup_or_a_mention(text, url):
    parsed = rendered(f"{text}word{text}", url + text)
    assert own_words(parsed) == own_words(rendered("word", url))
    assert not [token for token in parsed if token.type.startswith(("html", "image"))]
    links = [token.attrs["href"] for token in parsed if token.type == "link_open"]
    assert [link[: len(URL)] for link in links] == ([URL] * 9 if url == URL else [])


def test_a_fix_has_its_evidence_its_link_and_its_commands_whole(call, db_path):
    command = "pip install " + " ".join(f"package-{number}" for number in range(20))
    store(db_path, topic(1, QUESTION, f"<p>Run this:</p><pre>{command}</pre>", accepted=2))
    printed = call("similar", "--format", "markdown", ERROR).stdout
    assert printed.startswith("## Others had this, and here is what fixed it\n")
    assert "### 1. Fix: accepted answer\n" in printed
    assert "](https://forum.example.org/t/a-slug/1/2)" in printed
    fenced = [token.content.strip() for token in tokens(printed) if token.type == "fence"]
    assert fenced == [ERROR, "Run this:", command]


@pytest.mark.parametrize("text", ["zebrafish", "ZebraError: the stripes do not line up"])
def test_finding_nothing_leaves_nothing_to_post(call, db_path, text):
    store(db_path, topic(1, QUESTION))
    missed = call("similar", "--format", "markdown", text)
    assert (missed.returncode, missed.stdout, missed.stderr.count("\n")) == (1, "", 1)


def test_json_has_two_spellings(call, db_path):
    store(db_path, topic(1, QUESTION))
    long, short = call("similar", "--format", "JSON", ERROR), call("similar", "--json", ERROR)
    assert json.loads(long.stdout) == json.loads(short.stdout)


@pytest.mark.parametrize("flags", [["--json", "--format", "markdown"], ["--format", "yaml"]])
def test_an_unclear_format_is_refused(call, flags):
    refused = call("similar", *flags, ERROR)
    assert (refused.returncode, "--format" in refused.stderr) == (2, True)


def test_a_reply_is_printed_only_when_the_answer_is_sure(call, db_path):
    store(db_path, topic(1, QUESTION))
    unsure = call("similar", "--format", "reply", ERROR)
    assert (unsure.returncode, unsure.stdout) == (1, "")
    store(db_path, topic(1, QUESTION, "<p>Install frobnicate first.</p>", accepted=2))
    sure = call("similar", "--format", "reply", ERROR)
    assert sure.returncode == 0
    assert "> Install frobnicate first." in sure.stdout
