"""Counting the terms of threads and of their lines, with scikit-learn."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.segment import FULL_WEIGHT, LINE, THREAD, WEIGHT_BITS, Entries, Segment
from knownfix.search.index.terms import TOKEN, line_terms, spellings, term_hashes

# Term frequency saturates as in BM25. The usual length is fixed, not the mean of a corpus,
# so that a thread weighs the same in whichever segment it lands.
_SATURATION = 0.6
_LENGTH_EFFECT = 0.75
_USUAL_LENGTH = 700


class ThreadText(NamedTuple):
    """What the index knows of a thread."""

    record: tuple[int, int, int]  # see `THREAD`
    text: str
    lines: list[tuple[int, str]]  # each with the id of its signature


def count_terms(threads: Sequence[ThreadText]) -> Segment:
    """The segment of these threads, still without the norms of its lines."""
    lines = [(at, 0, key) for at, thread in enumerate(threads) for key, _ in thread.lines]
    return Segment(
        np.array([thread.record for thread in threads], THREAD),
        np.array(lines, LINE),
        (
            _thread_entries([thread.text for thread in threads]),
            _line_entries([text for thread in threads for _, text in thread.lines]),
        ),
    )


def _thread_entries(texts: Sequence[str]) -> Entries:
    token_counts, tokens = _count(texts, token_pattern=TOKEN, lowercase=False)
    # Each distinct token is split only once, and a product of matrices does the rest.
    spelled, hashes = _spell(tokens)
    counts = (token_counts @ spelled).tocoo()
    lengths = np.asarray(token_counts.sum(axis=1)).ravel() / _USUAL_LENGTH
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths)
    return _pack(counts, hashes, counts.data / (counts.data + damping[counts.row]))


def _line_entries(lines: Sequence[str]) -> Entries:
    counts, terms = _count(lines, analyzer=line_terms)
    return _pack(counts.tocoo(), term_hashes(terms), counts.data)


def _count(texts: Sequence[str], **splitting: Any) -> tuple[Any, list[str]]:
    """A sparse matrix of texts by terms, and its terms."""
    from sklearn.feature_extraction.text import CountVectorizer  # takes a second to import

    # It is given the vocabulary, since it would sort and prune one of its own. It refuses an
    # empty one. The texts share one copy of each term, to save memory.
    vocabulary = {"word": "word"}
    split = CountVectorizer(**splitting).build_analyzer()
    documents = [list(map(vocabulary.setdefault, terms, terms)) for terms in map(split, texts)]
    vectorizer = CountVectorizer(analyzer=iter, vocabulary=list(vocabulary), dtype=np.int32)
    return vectorizer.transform(documents), list(vocabulary)


def _spell(tokens: Sequence[str]) -> tuple[Any, NDArray[np.int64]]:
    """A sparse matrix of tokens by the terms that they hold, and the hashes of those terms."""
    from scipy.sparse import csr_array

    terms = list(map(spellings, tokens))
    hashes, columns = np.unique(term_hashes([*chain.from_iterable(terms)]), return_inverse=True)
    row_starts = np.cumsum([0, *map(len, terms)])
    ones = np.ones(len(columns), np.int32)
    return csr_array((ones, columns, row_starts), shape=(len(tokens), len(hashes))), hashes


def _pack(counts: Any, hashes: NDArray[np.int64], weights: NDArray[Any]) -> Entries:
    postings = counts.row.astype(np.uint64) << WEIGHT_BITS
    postings |= np.ceil(weights * FULL_WEIGHT).astype(np.uint64)
    return hashes.astype(np.uint64)[counts.col] << 32 | postings  # type: ignore[no-any-return]
