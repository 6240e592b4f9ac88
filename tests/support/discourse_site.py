"""A Discourse forum on loopback, with the habits of the real one."""

import re
from datetime import UTC, datetime, timedelta

from support.loopback import Reply, Site
from support.word_search import WordSearch

NOT_FOUND = Reply({"errors": ["Not found."], "error_type": "not_found"}, 404)
NOT_PERMITTED = Reply({"errors": ["You are not permitted."], "error_type": "invalid_access"}, 403)
NOT_LOGGED_IN = Reply({"errors": ["Log in first."], "error_type": "not_logged_in"}, 403)
CHUNK = 20
PAGE = 30
FEED_PAGE = 50
MAPPED = 10_000  # topics in one file of the sitemap
PARENT = "parent_category_id"


class Forum(Site):
    """`topics` maps ids to topic JSON with every post; change it between runs at will."""

    def __init__(self, *, folder="", key=None):
        super().__init__(
            {
                "/robots.txt": f"User-agent: *\nDisallow: {folder}/admin/\nDisallow: {folder}/search\n"
            }
        )
        self.base = self.url + folder
        self.topics = {}
        self.categories = {1: {"id": 1, "name": "Help", "slug": "help"}}
        self.muted = set()  # ids of categories, and names of tags
        self.login_required = False
        self.has_solved_plugin = True
        self.mega_from = 10_000
        self.last_page = 2000
        self.pages_categories = False
        self.feed = "current"  # or "window", as on old servers, or None
        self._last_post_id = 0
        self.index = WordSearch(self._posts_to_search, stems=True)
        self._folder = folder
        self._key = key
        self._clock = datetime(2024, 1, 1, tzinfo=UTC)

    def open_topic(self, *, posts=1, **fields):
        topic_id = max(self.topics, default=0) + 1
        self.topics[topic_id] = {
            "id": topic_id,
            "slug": f"topic-{topic_id}",
            "title": f"Topic {topic_id}",
            "category_id": 1,
            "created_at": self._tick(),
            "post_stream": {"posts": []},
            **fields,
        }
        self.reply(topic_id, f"<pre>ModuleNotFoundError: No module named 'part{topic_id}'</pre>")
        for number in range(2, posts + 1):
            self.reply(topic_id, f"<p>Reply {number}</p>")
        return topic_id

    def reply(self, topic_id, cooked, **fields):
        posts, now = self.posts(topic_id), self._tick()
        number = len(posts) + 1
        self._last_post_id += 1
        posts.append(
            {
                "id": self._last_post_id,
                "post_number": number,
                "post_type": 1,
                "username": "maintainer" if posts else "asker",
                "created_at": now,
                "cooked": cooked,
                **fields,
            }
        )
        self.topics[topic_id] |= {"bumped_at": now, "last_posted_at": now}

    def add_category(self, parent=None, **fields):
        number = max(self.categories) + 1
        named = {"id": number, "name": f"Area {number}", "slug": f"area-{number}"}
        self.categories[number] = named | {PARENT: parent} | fields
        return number

    def accept(self, topic_id, number):
        for post in self.posts(topic_id):
            post["accepted_answer"] = post["post_number"] == number

    def posts(self, topic_id):
        return self.topics[topic_id]["post_stream"]["posts"]

    def answer(self, request):
        if not request.path.startswith(f"{self._folder}/"):
            return NOT_FOUND
        path, key = request.path.removeprefix(self._folder), request.headers["Api-Key"]
        if key and key != self._key:
            return NOT_PERMITTED
        if self.login_required and not key:
            return NOT_LOGGED_IN
        visible = {i: t for i, t in self.topics.items() if key or not self._is_restricted(t)}
        if topic := re.fullmatch(r"/t/(\d+)(/posts)?\.json", path):
            found = visible.get(int(topic[1]))
            return self._topic(found, request) if found else NOT_FOUND
        if path == "/categories.json":
            listed = [c for c in self.categories.values() if key or not c.get("read_restricted")]
            return {"category_list": {"categories": self._category_page(listed, request)}}
        if category := re.fullmatch(r"/c/(\d+)/show\.json", path):
            return {"category": self._with_child_ids(self.categories[int(category[1])])}
        if path == "/search.json":
            return self._search(request.value("q"), visible)
        if path.startswith("/sitemap"):
            return self._sitemap(path)
        if path == "/posts.json" and self.feed:
            return {"latest_posts": self._feed_page(visible.values(), request)}
        wanted = self._filter_for(path, request)
        listed = (topic for topic in visible.values() if key or topic.get("visible", True))
        return self._list([*filter(wanted, listed)], request) if wanted else NOT_FOUND

    def _feed_page(self, topics, request):
        posts = [
            post | {"topic_id": topic["id"], "category_id": topic["category_id"]}
            for topic in topics
            for post in topic["post_stream"]["posts"]
            if topic.get("visible", True) and post["post_type"] == 1 and not post.get("hidden")
        ]
        posts.sort(key=lambda post: post["id"], reverse=True)
        if self.feed == "window":
            last = int(request.value("before", self._last_post_id))
            return [post for post in posts if last - FEED_PAGE < post["id"] <= last]
        before = int(request.value("before", self._last_post_id + 1))
        return [post for post in posts if post["id"] < before][:FEED_PAGE]

    def _search(self, query, visible):
        found = [(i, text) for i, text in self.index.find(query.split()) if i in visible][:50]
        return {
            "posts": [{"topic_id": i, "blurb": text[:300]} for i, text in found],
            "topics": [self._item(visible[i]) for i, _ in found],
        }

    def _posts_to_search(self):
        for i, topic in self.topics.items():
            yield from (
                (i, topic["title"], re.sub("<[^>]*>", " ", p["cooked"])) for p in self.posts(i)
            )

    def _category_page(self, listed, request):
        """Paged, 20 parents come with five children each, flat. Otherwise all come, nested."""

        def children(parent_id):
            return [self._with_child_ids(c) for c in listed if c.get(PARENT) == parent_id]

        def nested(parent_id):
            return [c | {"subcategory_list": nested(c["id"])} for c in children(parent_id)]

        if not self.pages_categories:
            return nested(None)
        page = int(request.value("page", 1))
        parents = children(None)[(page - 1) * 20 : page * 20]
        return parents + [child for parent in parents for child in children(parent["id"])[:5]]

    def _with_child_ids(self, category):
        ids = [c["id"] for c in self.categories.values() if c.get(PARENT) == category["id"]]
        return category | {"subcategory_ids": ids}

    def _is_shown_in(self, shown_id, category_id, request):
        if category_id == shown_id:
            return True
        if request.value("no_subcategories") or category_id in self.muted:
            return False
        parent_id = self.categories.get(category_id, {}).get(PARENT)
        return shown_id in (parent_id, self.categories.get(parent_id, {}).get(PARENT))

    def _filter_for(self, path, request):
        if category := re.fullmatch(r"/c/.*/(\d+)(?:/l/latest)?\.json", path):
            return lambda topic: self._is_shown_in(int(category[1]), topic["category_id"], request)
        if tag := re.fullmatch(r"/tag/(.+)\.json", path):
            return lambda topic: tag[1] in topic.get("tags", [])
        if path == "/latest.json":
            return lambda topic: not self.muted & {topic["category_id"], *topic.get("tags", [])}
        return None

    def _list(self, topics, request):
        items = [self._item(topic) for topic in topics]
        if request.value("solved") == "yes" and self.has_solved_plugin:
            items = [item for item in items if item["has_accepted_answer"]]
        if request.value("status") == "closed":
            items = [item for item in items if item["closed"]]
        if request.value("order") == "created":
            items.sort(key=lambda item: item["created_at"], reverse=True)
        elif request.value("order") == "views":
            items.sort(key=lambda item: item["views"] or 0, reverse=True)
        else:
            items.sort(key=lambda item: (bool(item["pinned"]), item["bumped_at"]), reverse=True)
        page = int(request.value("page", 0))
        if page > self.last_page:
            return Reply(
                {"errors": ["Invalid parameters"], "error_type": "invalid_parameters"}, 400
            )
        listing = {"topics": items[page * PAGE : (page + 1) * PAGE], "per_page": PAGE}
        if len(listing["topics"]) == PAGE:
            listing["more_topics_url"] = f"/latest?page={page + 1}"
        return {"topic_list": listing}

    def _item(self, topic):
        names = (
            "id",
            "slug",
            "title",
            "views",
            "visible",
            "last_posted_at",
            "category_id",
            "created_at",
            "bumped_at",
            "pinned",
            "tags",
            "closed",
        )
        posts = topic["post_stream"]["posts"]
        item = {name: topic.get(name) for name in names} | {"posts_count": len(posts)}
        if self.has_solved_plugin:
            item["has_accepted_answer"] = any(post.get("accepted_answer") for post in posts)
        return item

    def _topic(self, topic, request):
        posts = topic["post_stream"]["posts"]
        if ids := request.values("post_ids[]"):
            return {"post_stream": {"posts": [p for p in posts if str(p["id"]) in ids][:CHUNK]}}
        page, last_page = int(request.value("page", 1)), -(-len(posts) // CHUNK)
        if page > last_page:
            return Reply(status=301, headers={"Location": f"{request.path}?page={last_page}"})
        stream = {"posts": posts[(page - 1) * CHUNK : page * CHUNK]}
        if len(posts) >= self.mega_from:
            stream["isMegaTopic"] = True
        else:
            stream["stream"] = [post["id"] for post in posts]
        return topic | {"post_stream": stream, "posts_count": len(posts)}

    def _sitemap(self, path):
        public = [topic for topic in self.topics.values() if not self._is_restricted(topic)]
        parts = [f"t/{topic['slug']}/{topic['id']}" for topic in public]
        files = {
            f"sitemap_{n + 1}.xml": parts[n * MAPPED :][:MAPPED]
            for n in range(len(parts) // MAPPED + 1)
        }
        paths = files.get(path[1:], files)
        return "<urlset>" + "".join(f"<loc>{self.base}/{p}</loc>" for p in paths) + "</urlset>"

    def _is_restricted(self, topic):
        return self.categories.get(topic["category_id"], {}).get("read_restricted")

    def _tick(self):
        self._clock += timedelta(hours=1)
        return self._clock.strftime("%Y-%m-%dT%H:%M:%S.000Z")
