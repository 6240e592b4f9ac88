"""A Discourse forum's addresses and API: topics, lists, categories and the sitemap."""

import os
import re
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple
from urllib.parse import unquote, urlencode, urlsplit

from knownfix.http.client import Http
from knownfix.http.transport import (
    BotCheckError,
    ElsewhereError,
    ForbiddenByRobotsError,
    NotFoundError,
    NotJsonError,
    RefusedError,
    Response,
)
from knownfix.http.urls import Key, is_loopback, origin, origin_of_host, secret_in
from knownfix.model.answer import Json
from knownfix.model.urls import SLUG
from knownfix.sources.fields import text_at

# Whatever comes before one of these routes is the forum's base, which may be a subfolder.
_TOPIC = re.compile(rf"(.*?)/t/(?:{SLUG}/)?(\d{{1,18}})(?:/.*)?")
_LIST = re.compile(r"(.*?)(/(?:c|tag|tags)/.+?)(?:/l/\w+)?")
_FRONT_PAGE = re.compile(r"(.*?)(?:/(?:latest|categories|top|new|hot|tags|about))?")

_POSTS_AT_ONCE = 20
_LATEST = "/l/latest"
_SITEMAP_PART = re.compile(rb"/(sitemap_\d+\.xml)</loc>")
_SITEMAP_TOPIC = re.compile(rb"/t/([^/<]{1,600})/(\d{1,18})[?<]")

_MOST_LEVELS = 3
# All of a forum's keys share 60 requests a minute. Half is left for its other programs.
_DELAY_WITH_KEY = 2.0


class ForumUrl(NamedTuple):
    base: str
    path: str = ""  # `/c/help/5`, `/tag/cuda` or `/t/12`; empty for the whole forum

    @property
    def topic_id(self) -> int | None:
        return int(self.path[3:]) if self.path.startswith("/t/") else None

    @property
    def category_id(self) -> int | None:
        category = re.fullmatch(r"/c/(?:.*/)?(\d{1,18})", self.path)
        return int(category[1]) if category else None


class TopicPage(NamedTuple):
    items: list[Json]
    has_more: bool

    @property
    def ids(self) -> list[int]:
        return [item["id"] for item in self.items]


class AccessError(RefusedError):
    """The forum wants a key, or another one."""

    def __init__(self, response: Response) -> None:
        if response.key:
            self.wording = (
                "{host} refused the API key: {summary}."
                " Check the key, that its scope is Read-only, and DISCOURSE_API_USERNAME."
            )
        else:
            self.wording = (
                "{host} does not let knownfix read it: {summary}. Ask its admin for an API key,"
                " then set DISCOURSE_API_KEY to it and DISCOURSE_HOST to {host}."
            )
        super().__init__(response)


class PageLimitError(RefusedError):
    wording = (
        "{host} does not list that far back, and no sitemap has the rest."
        " Add its categories or tags one by one."
    )


class Category(NamedTuple):
    id: int
    name: str
    path: str  # of its list of topics
    ancestors: tuple[int, ...]
    is_empty: bool
    private: bool


def forum_url(address: str) -> ForumUrl:
    site, path = origin(address), urlsplit(address).path.rstrip("/").removesuffix(".json")
    topic, listing = _TOPIC.fullmatch(path), _LIST.fullmatch(path)
    # A category or tag can itself be called `t`: the route that comes first decides.
    if topic and not (listing and len(listing[1]) < len(topic[1])):
        return ForumUrl(site + topic[1], f"/t/{topic[2]}")
    if listing:
        return ForumUrl(site + listing[1], listing[2])
    front_page = _FRONT_PAGE.fullmatch(path)
    return ForumUrl(site + (front_page[1] if front_page else path))


def is_from_discourse(refusal: Response) -> bool:
    """Whether a forum itself refused, rather than a firewall or some other kind of site."""
    has_its_headers = any(name.startswith("x-discourse-") for name in refusal.headers)
    has_its_words = "errors" in refusal.fields() or "crawler" in refusal.error_message().lower()
    return has_its_headers or has_its_words or refusal.key is not None


def denies_access(refusal: Response) -> bool:
    """Whether the forum says that this is not for us to see."""
    return refusal.fields().get("error_type") in ("not_logged_in", "invalid_access")


def _asks_to_sign_in(refusal: Response) -> bool:
    leads_to_login = urlsplit(refusal.url).path.endswith("/login")
    return denies_access(refusal) or refusal.status == 401 or leads_to_login


class Forum:
    def __init__(self, base: str, http: Http, secret: str) -> None:
        self.base = base
        self.key = _key_for(base, secret)
        self._http = http

    def get(self, path: str, *, anonymous: bool = False, **query: object) -> Json:
        response = self._request(path, query, anonymous=anonymous)
        body = response.json()
        if not isinstance(body, dict):
            raise NotJsonError(response)
        return body

    def true_base(self) -> str | None:
        """The forum's base after any redirects, or None if this is no forum."""
        response = self._request("/latest.json", {}, may_leave=True)
        body, path = response.json(), urlsplit(response.url).path
        if not isinstance(body, dict) or "topic_list" not in body:
            return None
        return origin(response.url) + path.rpartition("/")[0]

    def is_closed(self) -> bool:
        """Whether visitors must sign in. Two pages have to say so, since one may merely fail."""
        refusals = map(self.refusal_to_visitors, ("/latest.json", "/categories.json"))
        return all(refusal and _asks_to_sign_in(refusal) for refusal in refusals)

    def refusal_to_visitors(self, path: str) -> Response | None:
        try:
            self.get(path, anonymous=True)
        except RefusedError as error:
            return error.response
        return None

    def list_page(self, path: str, page: int, **filters: str) -> TopicPage:
        query = {"page": page, "per_page": 100, **filters}
        try:
            response = self._request(f"{path}.json", query)
        except RefusedError as error:
            if page and error.response.status == 400:  # as a rule, past page 2,000
                raise PageLimitError(error.response) from None
            raise
        # A renamed category or tag redirects, and the query may not survive that.
        if "?" not in response.url and response.url.startswith(f"{self.base}/"):
            response = self._request(response.url.removeprefix(self.base), query)
        listing = response.json()["topic_list"]
        # A category can be set to open on its top or hot topics, which are only some of them.
        is_selection = listing.get("for_period") or listing.get("filter") in ("top", "hot")
        if is_selection and not path.endswith(_LATEST):
            return self.list_page(path + _LATEST, page, **filters)
        items = listing["topics"]
        return TopicPage(items, bool(items and listing.get("more_topics_url")))

    def topic(self, topic_id: int) -> Json | None:
        """A topic with all of its posts, or None if the forum no longer has it."""
        path = f"/t/{topic_id}.json"
        try:
            topic = self.get(path)
        except (NotFoundError, ElsewhereError):
            return None
        except NotJsonError as error:
            # A deleted topic can leave a permalink to any page.
            if urlsplit(error.response.url).path.endswith((".json", "/login")):
                raise
            return None
        if topic["id"] != topic_id or topic.get("deleted_at"):  # staff still see a deleted topic
            return None
        stream = topic["post_stream"]
        rest = self._posts_by_id(topic) if "stream" in stream else self._posts_by_page(topic)
        posts = {post["id"]: post for post in (*stream["posts"], *rest)}
        stream["posts"] = sorted(posts.values(), key=lambda post: post["post_number"])
        return topic

    def posts_before(self, post_id: int | None) -> list[Json]:
        """A page of the newest posts of all topics. Some servers include the one named."""
        query = {"before": post_id} if post_id else {}
        posts = self._request("/posts.json", query).json()["latest_posts"]
        return [post for post in posts if not post_id or post["id"] < post_id]

    def sitemap_parts(self) -> list[str]:
        """The paths of the sitemap's files. A forum need not have any."""
        try:
            index = self._request("/sitemap.xml", {}).content
        except BotCheckError:
            raise
        except (RefusedError, ForbiddenByRobotsError):
            return []
        return [f"/{part.decode()}" for part in _SITEMAP_PART.findall(index)]

    def topics_mapped_in(self, part: str) -> list[int]:
        """The ids of listed public topics, even those that a muted tag keeps off all lists."""
        return [topic_id for topic_id, _ in self.slugs_in(part)]

    def slugs_in(self, part: str) -> list[tuple[int, str]]:
        found = _SITEMAP_TOPIC.findall(self._request(part, {}).content)
        return [(int(topic_id), unquote(slug)) for slug, topic_id in found]

    def _posts_by_id(self, topic: Json) -> Iterator[Json]:
        have = {post["id"] for post in topic["post_stream"]["posts"]}
        wanted = [post_id for post_id in topic["post_stream"]["stream"] if post_id not in have]
        for start in range(0, len(wanted), _POSTS_AT_ONCE):
            query = {"post_ids[]": wanted[start : start + _POSTS_AT_ONCE]}
            answer = self._request(f"/t/{topic['id']}/posts.json", query).json()
            yield from answer["post_stream"]["posts"]

    def _posts_by_page(self, topic: Json) -> Iterator[Json]:
        """The posts of a topic so long that the forum does not list their ids."""
        posts, page = topic["post_stream"]["posts"], 1
        seen: set[int] = set()
        # A page past the end redirects to the last one, so an empty page may never come.
        while not seen >= (ids := {post["id"] for post in posts}):
            yield from posts
            seen |= ids
            if topic["post_stream"].get("lastId") in seen:
                return
            page += 1
            try:
                posts = self.get(f"/t/{topic['id']}.json", page=page)["post_stream"]["posts"]
            except NotFoundError:  # as older servers say it
                return

    def _request(
        self, path: str, query: Json, *, anonymous: bool = False, may_leave: bool = False
    ) -> Response:
        url = self.base + path + (f"?{urlencode(query, doseq=True)}" if query else "")
        try:
            return self._http.get(
                url,
                headers={} if path.endswith(".xml") else {"Accept": "application/json"},
                key=None if anonymous else self.key,
                robots=self.key is None,  # a key is the admin's permission
                may_leave=may_leave,
            )
        except RefusedError as error:
            if error.response.status in (401, 403) and not isinstance(error, BotCheckError):
                raise AccessError(error.response) from None
            raise


def _key_for(base: str, declared: str) -> Key | None:
    named = os.environ.get("DISCOURSE_HOST")
    is_its_host = origin_of_host(named) == origin(base) if named else is_loopback(base)
    secret = declared or (secret_in("DISCOURSE_API_KEY") if is_its_host else "")
    if not secret:
        return None
    user = secret_in("DISCOURSE_API_USERNAME")
    # A key that was made for one user needs no name, and is refused with any other.
    headers = {"Api-Key": secret} | ({"Api-Username": user} if user else {})
    return Key(origin(base), secret, headers, _DELAY_WITH_KEY)


def read_categories(forum: Forum) -> dict[int, Category]:
    """The categories by id. Empty if the forum does not list them, which stops no fetch."""
    try:
        listed = _with_all_children(forum, {raw["id"]: raw for raw in _listed_categories(forum)})
    except (NotFoundError, NotJsonError, ForbiddenByRobotsError, KeyError):
        return {}
    all_private = forum.key is not None and _requires_login(forum)
    return {raw["id"]: _category(raw, listed, all_private) for raw in listed.values()}


def _category(raw: Json, listed: dict[int, Json], all_private: bool) -> Category:
    lineage = [raw]
    while len(lineage) < _MOST_LEVELS and lineage[0].get("parent_category_id") in listed:
        lineage.insert(0, listed[lineage[0]["parent_category_id"]])
    slugs = (level.get("slug") or f"{level['id']}-category" for level in lineage)
    return Category(
        id=raw["id"],
        name=text_at(raw, "name"),
        path=f"/c/{'/'.join(slugs)}/{raw['id']}",
        ancestors=tuple(level["id"] for level in lineage[:-1]),
        is_empty=raw.get("topic_count") == 0,
        private=all_private or any(level.get("read_restricted") for level in lineage),
    )


def _listed_categories(forum: Forum) -> Iterator[Json]:
    """Only some forums page the list, and a page's length does not show whether it is the last."""
    seen: set[int] = set()
    for page in count(1):
        answer = forum.get("/categories.json", include_subcategories="true", page=page)
        new = [raw for raw in answer["category_list"]["categories"] if raw["id"] not in seen]
        if not new:
            return
        seen.update(raw["id"] for raw in new)
        yield from _with_subcategories(new, None)


def _with_subcategories(categories: list[Json], parent_id: int | None) -> Iterator[Json]:
    for raw in categories:
        yield {"parent_category_id": parent_id} | raw
        yield from _with_subcategories(raw.get("subcategory_list") or [], raw["id"])


def _with_all_children(forum: Forum, listed: dict[int, Json]) -> dict[int, Json]:
    """A lazy list shows five children of a parent, and only the ids of the others."""
    parents = list(listed.values())
    for parent in parents:
        for child_id in set(parent.get("subcategory_ids") or []) - listed.keys():
            try:
                child = forum.get(f"/c/{child_id}/show.json")["category"]
            except (NotFoundError, AccessError):
                child = {"id": child_id, "read_restricted": forum.key is not None}
            listed[child_id] = {"parent_category_id": parent["id"]} | child
            parents.append(listed[child_id])
    return listed


def _requires_login(forum: Forum) -> bool:
    """Whether the whole forum is private, though it marks no category as restricted."""
    refusal = forum.refusal_to_visitors("/categories.json")
    if refusal is None:
        return False
    if "crawler" not in refusal.error_message().lower():
        return forum.refusal_to_visitors("/latest.json") is not None  # one page may merely fail
    # Only crawlers are kept out, which tells nothing about people.
    try:
        return bool(forum.get("/site/basic-info.json").get("login_required"))
    except RefusedError:
        return False
