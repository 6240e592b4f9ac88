import html
import json

import pytest
from support.mails import findings_in, joined

from knownfix.sources.discourse.page import read
from knownfix.sources.document import Document, PassedOver

TOPIC = "https://example.org/forum/t/build-fails/12"
ANSWER_ON_PAGE_2 = f"""<script type="application/ld+json">{{"@type": "QAPage", "mainEntity": {{
"text": "a link that a copier <a href="broke">", "acceptedAnswer": {{"text": "Upgrade &hellip;",
"url": "{TOPIC}/21", "author": {{"url": "https://example.org/forum/u/maintainer"}}}}}}}}</script>"""


def post(number, *, old=False, mark="comment"):
    identity = "" if old else f"id='post_{number}' itemprop='{mark}'"
    return f"""<div {identity} class='topic-body crawler-post'>
<div itemprop='publisher'><meta itemprop='name' content='Example'></div>
<span class="creator"><a><span itemprop='name'>member{number}</span></a> (Member)</span>
<time class='post-time' datetime='2024-05-{number:02}T10:00:00Z'>May</time>
<span itemprop='position'>{"#" if old else ""}{number}</span>
<div class='post'><pre><code>a &lt; {number}</code></pre></div>
<meta itemprop="userInteractionCount" content="3"/></div>"""


def page(body, head="", canonical=TOPIC):
    return f"""<!DOCTYPE html><html><head><meta name="generator" content="Discourse 3.5.0">
<link rel="canonical" href="{canonical}">{head}</head><body class="crawler">
<div id="topic-title"><h1><a href="12.html">Build fails</a></h1>
<span class='category-name'>Help</span><a class='discourse-tag'>linker</a></div>{body}
<div role='navigation' class='topic-body crawler-post'><a rel="next">next page</a></div></body></html>"""


def preloaded(topic_id=12, stream=(101, 102)):
    posts = [
        {"id": 100 + n, "post_number": n, "username": "maintainer", "cooked": f"<p>{n} & </p>", "staff": True,
         "created_at": f"2024-05-0{n}T10:00:00Z", "accepted_answer": n == 2}
        for n in (1, 2)
    ]  # fmt: skip
    topic = {"id": topic_id, "slug": "build-fails", "title": "Build fails"}
    topic["post_stream"] = {"posts": posts, "stream": stream}
    return json.dumps({"site": "{}", f"topic_{topic_id}": json.dumps(topic)})


def as_attribute(data):
    return f'<div id="data-preloaded" data-preloaded="{html.escape(data)}"></div>'


def as_script(data):
    return f'<script type="application/json" id="data-preloaded">{data}</script>'


def accepted(thread):
    return [post.number for post in thread.posts if post.accepted]


@pytest.mark.parametrize("old", [False, True])
def test_the_crawler_view_is_read(old):
    (thread,) = findings_in(page(post(1, old=old) + post(3, old=old)))
    assert (thread.url, thread.source.name) == (TOPIC, "example.org/forum")
    assert (thread.title, thread.category, thread.tags) == ("Build fails", "Help", ("linker",))
    last = thread.posts[-1]
    assert (len(thread.posts), last.url, last.author, last.likes) == (2, f"{TOPIC}/3", "member3", 3)
    assert (last.created_at, last.body) == (
        "2024-05-03T10:00:00Z",
        "<pre><code>a &lt; 3</code></pre>",
    )


@pytest.mark.parametrize(
    ("title", "encoding", "stated"),
    [
        ("Chyba v č. 5", "iso-8859-2", "iso-8859-2"),
        ("错误", "gbk", "GBK"),
        ("Café", "cp1252", "utf-8"),
    ],
)
def test_a_page_is_read_in_its_own_charset(title, encoding, stated):
    text = page(post(1), f'<meta charset="{stated}">').replace("Build fails", title)
    [thread] = read(Document("12.html", text.encode(encoding)))
    assert thread.title == title


def test_posts_that_are_left_open_are_still_apart():
    (thread,) = findings_in(page("".join(post(n).removesuffix("</div>") for n in (1, 2, 3))))
    assert [(p.number, p.body.count("<pre>")) for p in thread.posts] == [(1, 1), (2, 1), (3, 1)]


def test_the_solved_mark_on_a_post_is_read():
    posts = post(1) + post(2, mark="suggestedAnswer") + post(3, mark="acceptedAnswer")
    assert accepted(findings_in(page(posts))[0]) == [3]


@pytest.mark.parametrize("order", [1, -1])
def test_an_answer_that_the_first_page_names_is_marked_on_the_second(order):
    first = findings_in(page(post(1) + post(2), ANSWER_ON_PAGE_2))
    second = findings_in(page(post(21) + post(22), canonical=f"{TOPIC}?page=2"))
    assert first[0].posts[-1].body == "Upgrade …"
    (thread,) = joined((first + second)[::order])
    assert ([post.number for post in thread.posts], accepted(thread)) == ([1, 2, 21, 22], [21])
    assert thread.posts[2].author == "member21"


@pytest.mark.parametrize(
    ("head", "name", "site"),
    [
        (f'<meta property="og:url" content="{TOPIC}">', "saved.html", None),
        ("", "copy/t/build-fails/12.html", "https://example.org/forum"),
    ],
)
def test_a_copiers_relative_address_is_made_whole(head, name, site):
    assert findings_in(page(post(1), head, canonical="12.html"), name, site)[0].url == TOPIC


@pytest.mark.parametrize("holder", [as_attribute, as_script])
def test_preloaded_json_is_preferred(holder):
    (thread,) = findings_in(page(post(1) + holder(preloaded())))
    assert (thread.url, accepted(thread), thread.partial) == (TOPIC, [2], False)
    assert thread.posts[1].role == "staff"


def test_one_chunk_of_a_long_topic_is_partial():
    assert findings_in(page(as_script(preloaded(stream=(101, 102, 103)))))[0].partial


@pytest.mark.parametrize("data", [preloaded(topic_id=99), "{broken", "[" * 5000])
def test_the_crawler_view_serves_where_the_json_does_not(data):
    (thread,) = findings_in(page(post(1) + as_attribute(data)))
    assert (thread.url, thread.author) == (TOPIC, "member1")


def test_a_list_of_topics_is_passed_over():
    listing = page(as_attribute('{"topic_list": "{}"}'), canonical="https://example.org/latest")
    assert findings_in(listing, "latest.html") == [PassedOver("latest.html")]
