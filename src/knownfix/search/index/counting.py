"""Counting the terms of threads and of their lines, with scikit-learn."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from knownfix.extract.findings import Findings
from knownfix.model.thread import Thread
from knownfix.search.index.segment import FULL_WEIGHT, LINE, THREAD, WEIGHT_BITS, Segment, seconds
from knownfix.search.index.terms import TOKEN, line_terms, spellings, term_hash
from knownfix.store.derived.errors import signature_id

# Term frequency saturates as in BM25. The usual length is fixed, not the mean of a corpus,
# so that a thread weighs the same in whichever segment it lands.
_SATURATION = 0.6
_LENGTH_EFFECT = 0.75
_USUAL_LENGTH = 700
_TITLE_REPEATS = 3


class Entry(NamedTuple):
    """What the index knows of a thread."""

    record: tuple[int, int, int]
    text: str
    lines: list[tuple[int, str]]

    @classmethod
    def of(cls, thread_id: int, source_id: int, thread: Thread, findings: Findings) -> Self:
        # A bot says the same in every thread, or lists the titles of others.
        posts = (one for one in findings.posts if one.post.role != "bot" or one.post.number == 1)
        blocks = (block.text for read in posts for block in read.blocks)
        signatures = [posted.error.signature for posted in findings.errors]
        return cls(
            (thread_id, source_id, seconds(thread.created_at)),
            "\n".join([*[thread.title] * _TITLE_REPEATS, *blocks]),
            [(0, thread.title), *((signature_id(text), text) for text in signatures)],
        )


def count_terms(entries: Sequence[Entry]) -> Segment:
    """The segment of these threads, still without the norms of its lines."""
    lines = [(at, 0, key) for at, entry in enumerate(entries) for key, _ in entry.lines]
    return Segment(
        np.array([entry.record for entry in entries], THREAD),
        np.array(lines, LINE),
        (
            _thread_entries([entry.text for entry in entries]),
            _line_entries([text for entry in entries for _, text in entry.lines]),
        ),
    )


def _thread_entries(texts: Sequence[str]) -> NDArray[np.uint64]:
    token_counts, tokens = _count(texts, token_pattern=TOKEN, lowercase=False)
    # Each distinct token is split only once, and a product of matrices does the rest.
    spelled, terms = _count(tokens, analyzer=spellings)
    counts = (token_counts @ spelled).tocoo()
    lengths = np.asarray(token_counts.sum(axis=1)).ravel() / _USUAL_LENGTH
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths)
    return _pack(counts, terms, counts.data / (counts.data + damping[counts.row]))


def _line_entries(lines: Sequence[str]) -> NDArray[np.uint64]:
    counts, terms = _count(lines, analyzer=line_terms)
    return _pack(counts.tocoo(), terms, counts.data)


def _count(documents: Sequence[str], **options: Any) -> tuple[Any, list[str]]:
    """A sparse matrix of documents by terms, and its terms."""
    from sklearn.feature_extraction.text import CountVectorizer  # takes a second to import

    vectorizer = CountVectorizer(dtype=np.int32, **options)
    # It refuses documents that have no term between them, so one more is lent to it.
    counts = vectorizer.fit_transform([*documents, "word"])[:-1]
    return counts, vectorizer.get_feature_names_out().tolist()


def _pack(counts: Any, terms: Sequence[str], weights: NDArray[Any]) -> NDArray[np.uint64]:
    hashes = np.fromiter(map(term_hash, terms), np.uint64, len(terms))
    postings = counts.row.astype(np.uint64) << WEIGHT_BITS
    postings |= np.ceil(weights * FULL_WEIGHT).astype(np.uint64)
    return hashes[counts.col] << 32 | postings  # type: ignore[no-any-return]
