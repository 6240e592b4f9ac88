from concurrent.futures import ThreadPoolExecutor

import pytest

from knownfix.markup.html import html_blocks
from knownfix.model.thread import Block


def shape(html):
    return [(block.kind, block.text) for block in html_blocks(html)]


def test_paragraphs_and_code_come_in_order():
    html = "<p>Run <code>make</code>:<br>\nlike so</p>\n<pre><code class='lang-sh'>a &lt; b\n  c\n</code></pre>"
    assert shape(html) == [("prose", "Run `make`:\nlike so"), ("code", "a < b\n  c")]


def test_another_posts_words_are_a_quote_without_its_title():
    html = (
        '<aside class="quote no-group" data-username="asker"><div class="title"><img src="a.png"> asker:</div>'
        "<blockquote><p>it fails</p><pre><code>boom</code></pre></blockquote></aside><p>Try again.</p>"
    )
    assert shape(html) == [("quote", "it fails"), ("quote", "boom"), ("prose", "Try again.")]


def test_a_bare_blockquote_is_the_authors_own():
    assert shape("<blockquote><p>error: boom</p></blockquote>") == [("prose", "error: boom")]


def test_a_link_preview_leaves_only_its_address():
    url = "https://git.example.org/acme/tool/pull/3"
    html = (
        f'<aside class="onebox githubblob"><header class="source"><a href="{url}">git</a></header>'
        '<article><a href="https://example.org/me">me</a><pre class="onebox">raise Error</pre></article></aside>'
    )
    assert html_blocks(html) == [Block("prose", url, (url,))]


def test_a_screenshots_caption_is_dropped():
    html = (
        '<p>See <div class="lightbox-wrapper"><a class="lightbox" href="https://example.org/a.png">'
        '<img src="a.png"><div class="meta"><span>image 800×600 40 KB</span></div></a></div></p>'
    )
    assert html_blocks(html) == [Block("prose", "See")]


def test_folded_text_is_kept():
    html = "<details><summary>Log</summary><pre><code>boom</code></pre></details>"
    assert shape(html) == [("prose", "Log"), ("code", "boom")]


def test_emoji_and_hashtags_read_as_they_were_typed():
    html = '<p><span class="hashtag">#0</span> in std:<img class="emoji" alt=":thread:">:join</p>'
    assert shape(html) == [("prose", "#0 in std::thread::join")]


def test_literal_code_tags_make_one_block_across_paragraphs_and_headings():
    html = "<p>I get</p>\n<h1>[code]Build</h1>\n<p>a &amp; b<br>\nc[/code]</p>\n<p>Why?</p>"
    assert shape(html) == [("prose", "I get"), ("code", "Build\na & b\nc"), ("prose", "Why?")]


def test_literal_quote_tags_that_name_somebody_hold_their_words():
    html = "<p>[quote=“helper”]Clear the cache.</p>\n<p>Then build.[/quote]<br>\n[color=#00BF80]It works![/color]</p>"
    assert shape(html) == [("quote", "Clear the cache.\nThen build."), ("prose", "It works!")]


def test_inline_code_of_several_lines_is_a_block():
    html = "<p>Run <code>cd build\n  make</code> and not <code>ninja\n</code>.</p>"
    assert shape(html) == [
        ("prose", "Run"),
        ("code", "cd build\n  make"),
        ("prose", "and not `ninja\n`."),
    ]


def test_lists_and_tables_keep_their_lines():
    html = "<ul>\n<li>one</li>\n<li>two</li>\n</ul><table><tr><td>a</td><td>b</td></tr><tr><td>c</td></tr></table>"
    assert [text.split("\n") for _, text in shape(html)] == [["- one", "- two"], ["a b", "c"]]


def test_links_keep_their_words_and_only_web_addresses():
    html = '<p><a href="//example.org/log">the log</a>, <a href="javascript:x()">this</a> <a href="/u/me">@me</a></p>'
    assert html_blocks(html) == [Block("prose", "the log, this @me", ("https://example.org/log",))]


@pytest.mark.parametrize("html", ["", " ", "<!-- note -->", "</p>", "<script>x()</script>"])
def test_no_words_give_no_blocks(html):
    assert html_blocks(html) == []


@pytest.mark.parametrize("opening", ["<div>", "<blockquote>", '<aside class="quote">', "<b>"])
def test_words_survive_any_depth(opening):
    assert html_blocks(opening * 20_000 + "deep")[-1].text == "deep"


def test_threads_do_not_see_each_others_posts():
    posts = [f"<p>post {number}</p>" * 200 for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        read = list(pool.map(shape, posts))
    assert read == [[("prose", f"post {number}")] * 200 for number in range(40)]
