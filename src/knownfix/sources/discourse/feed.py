"""Copy a forum's topics from its feed of posts, which gives 50 to a request.

The feed runs from the newest post to the oldest, so a topic's first post is the last to come.
It has only the ordinary, visible posts of listed topics. A list's item supplies the rest of the
topic, and says how many posts it has. A topic that does not add up is fetched by itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from knownfix.model.answer import Json
from knownfix.model.dates import END_OF_TIME, utc
from knownfix.sources.discourse.topics import Topics
from knownfix.sources.fetcher import LOCAL_FAILURES, UNREADABLE, Batch, Job

CURSOR = "list feed"

_FEWEST_WAITING = 20  # fewer topics than this are cheaper to fetch one by one
# An old server answers with those of the last 50 ids that are public, which may be none.
_WINDOW = 49
_MOST_EMPTY_WINDOWS = 20
_FEWEST_NOTICES = 5  # closed topics that must lack one post before it is taken for a notice
_UNUSED_FIELDS = ("raw", "excerpt")


class Feed:
    """The feed in one run. It goes on from where an interrupted run left it."""

    def __init__(self, topics: Topics, job: Job) -> None:
        self.has_ended = False
        self.copied = 0
        self._topics = topics
        self._job = job
        self._before: int | None = job.memory.get(CURSOR)
        self._reached = END_OF_TIME
        self._empty_windows = 0
        self._posts: dict[int, dict[int, Json]] = defaultdict(dict)  # by topic and number
        self._waiting: dict[int, Json] = {}
        self._lacking_in_closed: Counter[int] = Counter()

    def fetch(self, items: list[Json], back_to: str) -> Iterator[Batch]:
        """Read as far back as this time. Items that are older wait for a later call."""
        self._waiting |= {item["id"]: item for item in items}
        yield from self._ready()
        while len(self._waiting) >= _FEWEST_WAITING and self._reached >= back_to:
            yield from self._advance()

    def finish(self) -> Iterator[Batch]:
        """Read to the end, which shows what the lists skipped. Then fetch what still waits."""
        while self.copied and not self.has_ended and self._reached >= self._job.since:
            yield from self._advance()
        while self._waiting:
            yield self._take(next(iter(self._waiting)))

    def unclaimed(self) -> list[int]:
        """The topics that it has shown and no list has, such as those with a muted tag."""
        openings = (posts[1] for posts in self._posts.values() if 1 in posts)
        return [post["topic_id"] for post in openings if self._is_wanted(post)]

    def _is_wanted(self, opening: Json) -> bool:
        if self._job.public_only and self._topics.is_private(opening.get("category_id")):
            return False
        return not self._topics.memo(opening["topic_id"])

    def _is_stored(self, topic_id: int) -> bool:
        memo = self._topics.memo(topic_id)
        return "fetched" in memo and not memo.get("due") and topic_id not in self._waiting

    def _advance(self) -> Iterator[Batch]:
        self._read_page()
        yield from self._ready()
        yield Batch(remember={CURSOR: self._before})

    def _ready(self) -> Iterator[Batch]:
        for topic_id in list(self._waiting):
            if self.has_ended or 1 in self._posts.get(topic_id, ()):
                yield self._take(topic_id)

    def _take(self, topic_id: int) -> Batch:
        item, posts = self._waiting.pop(topic_id), self._posts.pop(topic_id, {})
        if not self._adds_up(item, posts):
            return self._topics.fetch(topic_id, item)
        self.copied += 1
        topic = item | {"post_stream": {"posts": list(posts.values())}}
        return self._topics.fetch(topic_id, item, topic)

    def _adds_up(self, item: Json, posts: dict[int, Json]) -> bool:
        is_solved = any(post.get("accepted_answer") for post in posts.values())
        if 1 not in posts or is_solved != bool(item.get("has_accepted_answer")):
            return False
        lacking = item.get("posts_count", 0) - len(posts)
        if not item.get("closed"):
            return not lacking
        # Some servers count the notice that a topic was closed. Then most closed ones lack a post.
        seen = self._lacking_in_closed
        seen[lacking] += 1
        return not lacking or (lacking == 1 and seen[1] > seen[0] + _FEWEST_NOTICES)

    def _read_page(self) -> None:
        try:
            posts = self._topics.forum.posts_before(self._before)
            for post in (post for post in posts if not self._is_stored(post["topic_id"])):
                kept = {name: value for name, value in post.items() if name not in _UNUSED_FIELDS}
                self._posts[post["topic_id"]][post["post_number"]] = kept
        except (*LOCAL_FAILURES, *UNREADABLE):
            self.has_ended = True
            return
        if posts:
            self._before, self._empty_windows = min(post["id"] for post in posts), 0
            self._reached = max(utc(post.get("created_at")) for post in posts)
        elif self._before and self._before > _WINDOW and self._empty_windows < _MOST_EMPTY_WINDOWS:
            self._before -= _WINDOW
            self._empty_windows += 1
        else:
            self.has_ended = True
