"""Grow a corpus to any size, with new words arriving as they do in real text."""

import json
import random
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from knownfix.extract.quotation import as_text
from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Thread
from knownfix.sources.files import read_paths

_WORD = re.compile(r"([A-Za-z_]{4,})")
# Each copy of the corpus has its own spelling of the words that at most this share of its
# threads use, as another community has its own names for things.
_RARE_SHARE = 0.001
_FEWEST_USES = 2


class Seed(NamedTuple):
    thread: Thread
    texts: list[str]  # the title, then each post as Markdown


def read_seeds(paths: Sequence[Path], site: str) -> list[Seed]:
    """The threads of these files, shuffled so that any first part is like the whole."""
    seeds = [
        Seed(thread, [thread.title, *(as_text(blocks_of(post)) for post in thread.posts)])
        for thread in read_paths(paths, site)
        if isinstance(thread, Thread)
    ]
    random.Random(0).shuffle(seeds)
    return seeds


def write_corpus(seeds: Sequence[Seed], size: int, path: Path) -> None:
    """Write `size` threads as GitHub issues, one a line."""
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(issue) + "\n" for issue in islice(_issues(seeds), size))


def _issues(seeds: Sequence[Seed]) -> Iterator[dict[str, Any]]:
    uses = Counter(word for seed in seeds for word in set(_WORD.findall("\n".join(seed.texts))))
    most = max(_RARE_SHARE * len(seeds), _FEWEST_USES)
    rare = [word for word, threads in uses.items() if threads <= most]
    for copy in count():
        respelled = {word: _respelled(word, copy) for word in rare} if copy else {}
        for number, (thread, texts) in enumerate(seeds, 1):
            pieces = map(_WORD.split, texts)
            varied = ["".join(map(respelled.get, parts, parts)) for parts in pieces]
            yield _issue(f"https://git.example.org/copy/{copy}/issues/{number}", thread, varied)


def _respelled(word: str, copy: int) -> str:
    # The end is kept, so that `SomethingError` is still an error.
    digest = zlib.crc32(f"{copy} {word}".encode())
    letters = "".join(chr(ord("a") + (digest >> shift) % 26) for shift in (0, 8, 16))
    return word[0] + letters + word[1:]


def _issue(url: str, thread: Thread, texts: list[str]) -> dict[str, Any]:
    opening, *comments = (
        {
            "html_url": f"{url}#issuecomment-{post.number}",
            "body": text,
            "user": {"login": post.author},
            "created_at": post.created_at,
        }
        for post, text in zip(thread.posts, texts[1:], strict=True)
    )
    number = int(url.rpartition("/")[2])
    about = {"html_url": url, "number": number, "title": texts[0], "state": "open"}
    return opening | about | {"comment_data": comments}
