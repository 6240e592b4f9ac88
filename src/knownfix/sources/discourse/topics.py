"""Fetch Discourse topics, and remember the state of each."""

import hashlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from knownfix.exceptions import FetchError, InputError, KnownfixError
from knownfix.http.transport import UnavailableError
from knownfix.model.answer import Json
from knownfix.model.thread import Thread
from knownfix.model.urls import thread_key
from knownfix.sources.discourse.api import (
    AccessError,
    Category,
    Forum,
    denies_access,
    read_categories,
)
from knownfix.sources.discourse.reader import EmptyTopicError, read_topic
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import (
    LOCAL_FAILURES,
    UNREADABLE,
    Batch,
    Failures,
    Job,
    MissingError,
    recheck_in_turn,
)

# The fields of a list's item that change when the topic's content does.
_CONTENT_FIELDS = (
    "bumped_at", "last_posted_at", "posts_count", "highest_post_number", "title", "category_id",
    "closed", "archived",
)  # fmt: skip
_MEMO = "topic "
_TOPICS_TO_PROBE = 3  # how many listed topics must lack a page before the forum counts as broken


class Topics:
    """The topics of one run. Each has a memo in the job's memory, with these optional fields.

    stamp, solved: what a list showed when it was fetched. due: it must be fetched again.
    listed: it was in a list while its own page was missing. fetched, category, private, unlisted.
    A topic that is gone keeps an empty memo, and is rechecked in case it returns.
    """

    def __init__(self, forum: Forum, job: Job) -> None:
        self.forum = forum
        self.tried: set[int] = set()
        self._job = job
        self._memory = job.memory
        self.failures = Failures(job, self._check_topics_are_served)
        self.categories_failure: FetchError | None = None

    @cached_property
    def categories(self) -> dict[int, Category]:
        try:
            categories = read_categories(self.forum)
            if self.forum.key and not categories and self._memory.get("list shown"):
                raise UnavailableError(f"{self.forum.base} no longer lists its categories.")
            return categories
        except LOCAL_FAILURES as error:
            if self.forum.key:  # then only they tell which topics are private
                raise FetchError(str(error)) from None
            self.categories_failure = error
            return {}

    def memo(self, topic_id: int) -> Json:
        return dict(self._memory.get(f"{_MEMO}{topic_id}", {}))

    def memos(self) -> dict[int, Json]:
        named = self._memory.items()
        return {int(name[len(_MEMO) :]): memo for name, memo in named if name.startswith(_MEMO)}

    def fetched(self) -> list[int]:
        return [topic_id for topic_id, memo in self.memos().items() if "fetched" in memo]

    def made_due(self, topic_ids: list[int]) -> Json:
        """The memos to remember so that these are fetched again, in this run or a later one."""
        due = {"due": True, "listed": False}
        return {f"{_MEMO}{topic_id}": self.memo(topic_id) | due for topic_id in topic_ids}

    def without_stamps(self, topic_ids: list[int]) -> Json:
        """The memos to remember so that these are fetched when a list next shows them."""
        return {f"{_MEMO}{i}": self.memo(i) | {"stamp": None} for i in topic_ids}

    def access_changes(self) -> Batch:
        """What a key sees in a category that has been restricted, or opened, since it was read."""
        memos = self.memos().items() if self.forum.key and self.categories else ()
        changed = {
            topic_id: private
            for topic_id, memo in memos
            if "category" in memo
            and not memo.get("unlisted")
            and (private := self.is_private(memo["category"])) != memo["private"]
        }
        restricted = [self.key_of(topic_id) for topic_id, private in changed.items() if private]
        return Batch(restricted=restricted, remember=self.made_due([*changed]))

    def has_changed(self, item: Json) -> bool:
        if self._job.public_only and self.is_private(item.get("category_id")):
            return item["id"] not in self.tried and self.memo(item["id"]).get("private") is False
        memo = self.memo(item["id"])
        differs = any(memo.get(name) != value for name, value in _fingerprint(item).items())
        return item["id"] not in self.tried and (differs or bool(memo.get("due")))

    def lacks_page(self, topic_id: int) -> bool:
        return bool(self.memo(topic_id).get("listed"))

    def is_private(self, category_id: int | None) -> bool:
        if self.forum.key is None:
            return False
        category = self.categories.get(category_id or 0)
        return category is None or category.private

    def key_of(self, topic_id: int) -> str:
        return thread_key(f"{self.forum.base}/t/{topic_id}")

    def fetch(self, topic_id: int, item: Json | None = None, copy: Json | None = None) -> Batch:
        """Fetch a topic, perhaps as a list's `item`, unless the feed has given a `copy`.

        One that fails does not stop the others.
        """
        self.tried.add(topic_id)
        try:
            topic = copy or self.forum.topic(topic_id)
            batch = self._found(topic, item) if topic else self._missing(topic_id, bool(item))
        except AccessError as error:
            if item or not denies_access(error.response):
                return self._failed(topic_id, error)
            batch = self._withdrawn(topic_id, Batch(restricted=[self.key_of(topic_id)]))
        except (*LOCAL_FAILURES, InputError) as error:
            return self._failed(topic_id, error)
        except UNREADABLE:
            return self._failed(topic_id, FetchError("Its JSON is not that of a Discourse topic."))
        return batch if batch.problems else self.failures.succeeded(_name(topic_id), batch)

    def fetch_alone(self, topic_id: int) -> Iterator[Batch]:
        """Follow the one topic that the address names."""
        if self.memos():
            yield self.fetch(topic_id)
        elif topic := self.forum.topic(topic_id):
            yield self._found(topic, None)
        else:
            raise MissingError(
                f"{self.forum.base} shows no topic {topic_id}: it is deleted, moved or private."
            )

    def recheck(self, *, only_fewest: bool) -> Iterator[Batch]:
        names = [name for name, memo in self._memory.items() if _is_rechecked(name, memo)]
        return recheck_in_turn(self._job, names, self._recheck, only_fewest=only_fewest)

    def _recheck(self, names: Sequence[str]) -> Iterator[Batch]:
        if not self.tried:
            self._listed_now()
        for name in names:
            yield self.fetch(int(name.removeprefix(_MEMO)))

    def _found(self, topic: Json, item: Json | None) -> Batch:
        if not topic["post_stream"]["posts"]:
            raise UnavailableError("The forum gives it without any of its posts.")
        thread = self._read(topic)
        memo = {
            "stamp": self.memo(topic["id"]).get("stamp"),
            "solved": any(post.get("accepted_answer") for post in topic["post_stream"]["posts"]),
            "category": topic.get("category_id"),
            "private": bool(thread and thread.private),
            "unlisted": topic.get("visible") is False,
            "fetched": int(time.time()),
        }
        remember = {f"{_MEMO}{topic['id']}": memo | (_fingerprint(item) if item else {})}
        if thread:
            return Batch(records=[thread], remember=remember)
        return Batch(gone=[self.key_of(topic["id"])], remember=remember)  # every post is hidden

    def _read(self, topic: Json) -> Thread | None:
        try:
            thread = read_topic(topic, self.forum.base)
        except EmptyTopicError:
            return None
        category = self.categories.get(topic.get("category_id") or 0)
        return replace(
            thread,
            partial=False,  # a post that was announced and never came has just been deleted
            category=category.name if category else thread.category,
            private=thread.private or self.is_private(topic.get("category_id")),
        )

    def _missing(self, topic_id: int, is_listed: bool) -> Batch:
        """A missing page counts as deleted, unless the topic is still listed or is private."""
        name, memo = f"{_MEMO}{topic_id}", self.memo(topic_id)
        if is_listed:
            problem = Problem(_name(topic_id), "The forum lists it, but has no page for it.")
            return Batch(problems=[problem], remember={name: memo | {"due": True, "listed": True}})
        if memo.get("private") and self.forum.key is None:
            return Batch(remember={name: memo | {"due": False, "listed": False, "stamp": None}})
        return self._withdrawn(topic_id, Batch(gone=[self.key_of(topic_id)]))

    def _withdrawn(self, topic_id: int, withdrawal: Batch) -> Batch:
        """The withdrawal, if the forum serves its other topics and refuses this one again."""
        name = f"{_MEMO}{topic_id}"
        if self._memory.get(name) == {}:
            return withdrawal.remembering({name: {}})
        listed = self._listed_now()
        if topic_id in listed:
            return self._missing(topic_id, is_listed=True)
        if listed and not any(map(self._served, listed[:_TOPICS_TO_PROBE])):
            raise FetchError(f"{self.forum.base} lists topics, but has no page for them.")
        if topic := self._served(topic_id):
            return self._found(topic, None)
        return withdrawal.remembering({name: {}})

    def _served(self, topic_id: int) -> Json | None:
        try:
            return self.forum.topic(topic_id)
        except AccessError:
            return None

    def _listed_now(self) -> list[int]:
        """The latest topics. Raises unless the forum answers."""
        return self.forum.list_page("/latest", 0).ids

    def _check_topics_are_served(self) -> None:
        memos = self.memos().items()
        served = (i for i, memo in memos if "fetched" in memo and not memo.get("due"))
        if (topic_id := next(served, None)) is None:
            self._listed_now()
        else:
            self.forum.topic(topic_id)

    def _failed(self, topic_id: int, error: KnownfixError) -> Batch:
        report = self.failures.report(_name(topic_id), error)
        return report.remembering(self.made_due([topic_id]))


def _name(topic_id: int) -> str:
    return f"topic {topic_id}"


def _is_rechecked(name: str, memo: Json) -> bool:
    """Not one that only the sitemap has named so far."""
    return name.startswith(_MEMO) and ("fetched" in memo or not memo)


def _fingerprint(item: Json) -> Json:
    tags = [tag["name"] if isinstance(tag, dict) else tag for tag in item.get("tags") or []]
    fields = [*(item.get(name) for name in _CONTENT_FIELDS), *sorted(tags)]
    stamp = hashlib.sha256(json.dumps(fields).encode()).hexdigest()[:16]  # a title may be private
    return {"stamp": stamp, "solved": bool(item.get("has_accepted_answer"))}
