"""Read a saved Discourse page: the HTML for crawlers, or the JSON embedded for browsers."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode
from knownfix.model.thread import Post, Thread
from knownfix.model.urls import SLUG, is_web_address
from knownfix.sources.discourse.reader import EmptyTopicError, read_topic
from knownfix.sources.document import Document, Items, PassedOver
from knownfix.sources.fields import Json, clean, number_at, object_at, objects_at, text_at

_MARKS = re.compile(
    r"""content=["']?Discourse\b|crawler-post|data-preloaded|data-discourse-setup|discourse_theme"""
)
_TOPIC_PATH = re.compile(rf"(.*?)(?:^|/)t/(?:({SLUG})/)?(\d+)(?:\D.*)?")
_PAGE_NUMBER = re.compile(r"[?&]page=(\d{1,6})")
_POSTS_PER_PAGE = 20
# Site copiers rewrite the links inside JSON-LD, which leaves it invalid.
_ANSWER_URL = re.compile(r'"url":\s*"[^"]*/\d+\\?/(\d{1,9})"')
_ANSWER_TEXT = re.compile(r'"text":\s*("(?:[^"\\]|\\.)*")')


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and bool(_MARKS.search(head))


def read(document: Document) -> Items:
    charset = EncodingDetector.find_declared_encoding(document.content, is_html=True)
    page = BeautifulSoup(decode(document.content, charset), "lxml")
    place = _place(page, document)
    topic = _preloaded_topic(page, place) or _crawled_topic(page, place)
    if not topic:
        yield PassedOver(document.name)
        return
    try:
        thread = read_topic(topic, _site(page, place) or document.site)
    except EmptyTopicError:
        yield PassedOver(document.name)
        return
    categories = [_text(name) for name in page.select("#topic-title .category-name")]
    thread = replace(
        thread,
        category=categories[-1] if categories else thread.category,
        partial=thread.partial or "stream" not in object_at(topic, "post_stream"),
    )
    yield _with_answers(thread, dict(_answers(page, topic)))


def _place(page: BeautifulSoup, document: Document) -> re.Match[str] | None:
    """The site, slug and id in the topic's address. Site copiers make some addresses relative."""
    addresses = [
        _attribute(page, 'link[rel="canonical"]', "href"),
        _attribute(page, 'meta[property="og:url"]', "content"),
        _attribute(page, "#topic-title h1 a", "href"),
        document.name.replace("\\", "/"),
    ]
    places = [place for url in addresses if (place := _TOPIC_PATH.fullmatch(url[:2000]))]
    return min(places, key=lambda place: not is_web_address(place[1]), default=None)


def _site(page: BeautifulSoup, place: re.Match[str] | None) -> str:
    setup = _attribute(page, "#data-discourse-setup", "data-base-url")
    return next((url for url in (place[1] if place else "", setup) if is_web_address(url)), "")


def _preloaded_topic(page: BeautifulSoup, place: re.Match[str] | None) -> Json | None:
    holder = page.find(id="data-preloaded")
    if holder is None:
        return None
    preloaded = _object_in(str(holder.get("data-preloaded") or holder.string or ""))
    topics = {name: value for name, value in preloaded.items() if re.fullmatch(r"topic_\d+", name)}
    # After moving about inside the app, this can be another topic than the page's address names.
    own = topics.get(f"topic_{place[3]}") if place else None
    topic = own or (None if page.select_one(".crawler-post") else next(iter(topics.values()), None))
    return _object_in(topic) if isinstance(topic, str) else None


def _object_in(text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _crawled_topic(page: BeautifulSoup, place: re.Match[str] | None) -> Json | None:
    """The crawler view in the shape of topic JSON, so that one reader serves both."""
    posts = _take_posts(page)
    if not posts:
        return None
    if place is None:
        raise InputError("this page does not say which topic it is of; save it as t/SLUG/ID.html")
    page_number = _PAGE_NUMBER.search(place[0])
    skipped = _POSTS_PER_PAGE * max(int(page_number[1]) - 1, 0) if page_number else 0
    return {
        "id": place[3],
        "slug": place[2],
        "title": _text(page.select_one("#topic-title h1, h1"))
        or _attribute(page, 'meta[property="og:title"]', "content"),
        "tags": [_text(tag) for tag in page.find_all("a", class_="discourse-tag")],
        "post_stream": {"posts": [_post(*p, n) for n, p in enumerate(posts, skipped + 1)]},
    }


def _take_posts(page: BeautifulSoup) -> list[tuple[Tag, Tag]]:
    """Each post and its body, detached so that a selector for one cannot match in the other."""
    # Last first, since an unclosed tag leaves the following posts inside a post.
    posts = [post.extract() for post in reversed(page.find_all("div", class_="crawler-post"))]
    bodies = ((post, post.find("div", class_="post")) for post in reversed(posts))
    # The links to the pages before and after have the class of a post too, but have no body.
    return [(post, body.extract()) for post, body in bodies if body]


def _post(post: Tag, body: Tag, position: int) -> Json:
    written = f"{post.get('id', '')} {_value(post, 'position')}"
    number = re.search(r"\d{1,9}", written)
    author = _text(post.select_one('.creator [itemprop="name"]') or post.select_one(".creator a"))
    return {
        "post_number": number[0] if number else position,
        "username": author,
        "user_id": -1 if author == "system" else 0,
        "created_at": _attribute(post, "time[datetime]", "datetime"),
        "cooked": body.decode_contents().strip(),
        "post_type": 1 if _text(body) or body.img else 3,
        "like_count": re.sub(r"\D", "", _value(post, "userInteractionCount")),
        "accepted_answer": "acceptedAnswer" in str(post.get("itemprop")),
    }


def _answers(page: BeautifulSoup, topic: Json) -> Iterator[tuple[int, str]]:
    """The number and the excerpt of each accepted answer, which may be on another page."""
    for script in page.find_all("script", type="application/ld+json"):
        for answer in str(script.string).split('"acceptedAnswer"')[1:]:
            if url := _ANSWER_URL.search(answer):
                text = _ANSWER_TEXT.search(answer)
                yield int(url[1]), text_at(_object_in(f"{{{text[0]}}}") if text else {}, "text")
    for stated in (object_at(topic, "accepted_answer"), *objects_at(topic, "accepted_answers")):
        if number := number_at(stated, "post_number"):
            yield number, text_at(stated, "cooked", "excerpt")


def _with_answers(thread: Thread, excerpts: dict[int, str]) -> Thread:
    """Mark the answers. An excerpt stands in for one on a later page, until that is added."""
    posts = [replace(p, accepted=p.accepted or p.number in excerpts) for p in thread.posts]
    posts += [
        Post(
            key=str(number),
            number=number,
            url=f"{thread.url}/{number}",
            body=BeautifulSoup(f"<body>{excerpt}", "lxml").get_text().strip(),
            markup="text",
            accepted=True,
        )
        for number, excerpt in sorted(excerpts.items())
        if thread.partial and number > thread.posts[-1].number
    ]
    return replace(thread, posts=tuple(posts))


def _value(post: Tag, name: str) -> str:
    """A microdata property, which is either written out or hidden in a `meta`."""
    item = post.find(itemprop=name)
    return str(item.get("content") or item.get_text()) if item else ""


def _attribute(parent: Tag, selector: str, name: str) -> str:
    tag = parent.select_one(selector)
    return str(tag.get(name, "")).strip() if tag else ""


def _text(tag: Tag | None) -> str:
    return clean(" ".join(tag.get_text().split())) if tag else ""
