import pytest

from knownfix.markup.markdown import markdown_blocks
from knownfix.model.thread import Block


def shape(text):
    return [(block.kind, block.text) for block in markdown_blocks(text)]


@pytest.mark.parametrize(
    "fenced",
    [
        "```\nerror: boom\n\n  at x\n```",
        "```console\nerror: boom\n\n  at x\n```",
        "~~~\nerror: boom\n\n  at x\n~~~",
        "```\nerror: boom\n\n  at x```",
        "```\nerror: boom\n\n  at x\n``` \t",
        "~~~\nerror: boom\n\n  at x\n~~~\t",
        "\n</pre>\n```\nerror: boom\n\n  at x\n```",
        "```error: boom\n\n  at x\n```",
        "  ```\n  error: boom\n\n    at x\n  ```",
        "\n    error: boom\n\n      at x\n",
        "<pre>error: boom\n\n  at x</pre>",
    ],
)
def test_code_is_found_however_it_was_fenced(fenced):
    assert shape(f"I get:\n{fenced}\nWhy?") == [
        ("prose", "I get:"),
        ("code", "error: boom\n\n  at x"),
        ("prose", "Why?"),
    ]


def test_a_tag_that_is_cut_short_leaves_the_fence_below_it_alone():
    assert shape("<pre\n```\nboom\n```") == [("prose", "<pre"), ("code", "boom")]


def test_inline_code_that_runs_out_of_a_quote_is_not_repeated():
    assert shape("> a `x\nb` c") == [("quote", "a `x"), ("prose", "b` c")]


def test_an_unclosed_fence_runs_to_the_end():
    assert shape("```\nboom\n\nmore") == [("code", "boom\n\nmore")]


def test_a_longer_fence_holds_a_shorter_one():
    assert shape("````\n```\nx\n```\n````") == [("code", "```\nx\n```")]


def test_a_compilers_underline_does_not_close_a_tilde_fence():
    assert shape("~~~\nf(x)\n  ^~~~~\nnote\n~~~") == [("code", "f(x)\n  ^~~~~\nnote")]


def test_a_templates_instructions_are_dropped_but_not_from_code():
    text = (
        "<!-- Paste it here:\n\n```\nerror: example\n```\n-->\n### Steps\n```\n<!-- kept -->\n```"
    )
    assert shape(text) == [("prose", "Steps"), ("code", "<!-- kept -->")]


def test_a_comment_that_never_ends_loses_nothing():
    assert shape("<!-- error: boom") == [("prose", "error: boom")]


def test_quotes_end_where_their_marks_end():
    assert shape("> > old\n> newer\nMy reply") == [("quote", "old\nnewer"), ("prose", "My reply")]


def test_quotes_of_any_depth_are_one_quote():
    assert shape("> " * 50_000 + "deep") == [("quote", "deep")]


def test_a_python_session_is_not_a_quote():
    assert shape(">>> 1 / 0\nZeroDivisionError") == [("code", ">>> 1 / 0\nZeroDivisionError")]


def test_links_keep_their_words_and_pictures_go():
    text = "See [the **guide**](https://example.org/Make_(tool)).![shot](/a.png)"
    assert markdown_blocks(text) == [
        Block("prose", "See the guide.", ("https://example.org/Make_(tool)",))
    ]


@pytest.mark.parametrize(
    "pasted",
    [
        'File "pkg/__init__.py", line 1, in <module>',
        "expected Vec<T> in f(**kwargs), 2**8",
        "a[i](x)",
        "#0 0x12 in f",
    ],
)
def test_pasted_text_is_not_taken_for_markup(pasted):
    assert shape(pasted) == [("prose", pasted)]


def test_folded_logs_lose_only_their_tags():
    text = "<details><summary>Log</summary>\n\n```\nboom\n```\n</details>"
    assert shape(text) == [("prose", "Log"), ("code", "boom")]


def test_a_post_imported_whole_into_pre_is_plain_text():
    text = '<pre>It says this &amp; stops:\n\nx.go:3: undefined: f\n\nSee <a href="https://example.org/1">https://example.org/1</a></pre>'
    assert markdown_blocks(text) == [
        Block("prose", "It says this & stops:"),
        Block("code", "x.go:3: undefined: f"),
        Block("prose", "See https://example.org/1", ("https://example.org/1",)),
    ]


@pytest.mark.parametrize(
    "written",
    [
        "Wrap it in `<div>` and `</div>`.",
        "Return `Box<a>`, or Box<a> at least.",
        "Write `[x](https://example.org/)` and `**y**` <here>",
        "It says `first <line>\n  second line`",
        "A lone `` ` `` before <b",
        "- item <one>\n- item two\n  goes on\n---\n+ make\n1) Failure:",
        "-        old(line)\n+        new(line)",
        "C:\\Users\\_me\\*.txt &lt; <x>",
    ],
)
def test_inline_code_and_the_lines_of_a_paste_stay_as_written(written):
    assert shape(written) == [("prose", written)]


@pytest.mark.parametrize("inner", ["/// ```\n/// f();\n/// ```", "    ```\n    f()\n    ```"])
def test_an_example_within_a_fence_does_not_close_it(inner):
    assert shape(f"```\nstart\n{inner}\nend\n```\nWhy?") == [
        ("code", f"start\n{inner}\nend"),
        ("prose", "Why?"),
    ]


def test_a_list_items_fence_is_code_and_its_second_paragraph_is_not():
    text = "1.  Run:\n    ```\n    make\n    ```\n\n    Then wait."
    assert shape(text) == [("prose", "1.  Run:"), ("code", "make"), ("prose", "Then wait.")]


def test_a_log_may_follow_its_folding_tags_at_once():
    assert shape("<details>\n```\nboom\n\nbang\n```\n</details>") == [("code", "boom\n\nbang")]
    assert shape("<details><pre>boom\n\nbang</pre></details>") == [("code", "boom\n\nbang")]


def test_a_paste_need_not_be_indented_to_match_its_list_item():
    assert shape("1. ```\nmake\n```\n2. Wait.") == [("code", "make"), ("prose", "2. Wait.")]


def test_markup_is_found_after_any_letters():
    text = "Größe 😀 \ud800 **fett**\n```\nfehler: ü\n```\n[日本語](https://example.org/)"
    assert shape(text) == [
        ("prose", "Größe 😀 \ud800 fett"),
        ("code", "fehler: ü"),
        ("prose", "日本語"),
    ]


def test_what_follows_a_loose_fence_a_comment_or_a_pre_is_markdown_again():
    text = "```\nboom```\n<!-- hint --> **Then** <pre>bang</pre> [see](/a)\n\n    make"
    assert shape(text) == [
        ("code", "boom"),
        ("prose", "Then"),
        ("code", "bang"),
        ("prose", "see"),
        ("code", "make"),
    ]


def test_any_number_of_loose_fences_lose_no_words():
    blocks = markdown_blocks("```\nboom```\n" * 500)
    assert sum(block.text.count("boom") for block in blocks) == 500


def test_lists_nested_past_all_use_are_text():
    text = "- " * 1000 + "```\nboom"
    assert shape(text) == [("prose", text)]


def test_an_empty_call_is_no_link():
    assert shape("m = new map[int,string]()") == [("prose", "m = new map[int,string]()")]
