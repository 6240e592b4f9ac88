"""Which words of a query to send to a site's own search, and which of its hits to fetch."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from knownfix.model.error import Error, is_specific
from knownfix.privacy import outgoing_words
from knownfix.search.index.terms import STOP_TERMS, term_hashes, term_of, text_terms
from knownfix.search.model import shipped_model
from knownfix.search.query import Query
from knownfix.search.retrieve import LONGEST_QUESTION

_MOST_WORDS, _FEW_WORDS = 6, 3
_MOST_QUERIES = 4
_QUESTION_LINES = 3
_PLACEHOLDER = re.compile(r"<[a-z]+>")
_CONTEXT_WEIGHT = 0.5
_NEXT_ERROR = 0.6
_LENGTH_EFFECT = 0.5
_READ_CHARACTERS = 8000


def site_queries(query: Query) -> list[str]:
    """From strict to loose, since a site wants every word. A log without an error gives none."""
    if query.errors:
        main, *others = query.errors
        words = _words_of(main)
        # A name in the message may be the user's own, which nobody else has written.
        unnamed = [word for word in words if word in main.family]
        second = [_words_of(error)[:_FEW_WORDS] for error in others[:1] if is_specific(error)]
        is_first_enough = words and _rarity(term_of(words[0])) == 1
        looser = [words[: 1 if is_first_enough else 2], unnamed[:4], *second]
    elif len(query.words) <= LONGEST_QUESTION and query.words.strip().count("\n") < _QUESTION_LINES:
        words = _rarest_first(outgoing_words(query.words, _is_common))
        looser = [words[:2], words[-_FEW_WORDS:], words[:1]]
    else:
        return []
    ladder = (" ".join(chosen) for chosen in (words[:_MOST_WORDS], words[:_FEW_WORDS], *looser))
    return [*dict.fromkeys(filter(None, ladder))][:_MOST_QUERIES]


def closeness(query: Query, texts: Sequence[str]) -> list[float]:
    """How well each text matches the query, by TF-IDF among these texts."""
    weights = dict(_weighted_terms(query))
    documents = [text_terms(text[:_READ_CHARACTERS]).keys() for text in texts]
    shared = [weights.keys() & terms for terms in documents]
    usual_length = sum(map(len, documents)) / (len(texts) or 1) or 1
    for term, count in Counter(term for terms in shared for term in terms).items():
        weights[term] *= _rarity(term) * math.log(1 + len(texts) / count)
    return [
        sum(map(weights.__getitem__, terms))
        / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * max(len(document) / usual_length, 0.5))
        for terms, document in zip(shared, documents, strict=True)
    ]


def _weighted_terms(query: Query) -> Iterator[tuple[str, float]]:
    """The weightiest come last."""
    around = _CONTEXT_WEIGHT if query.errors else 1
    yield from ((term, around) for term in text_terms(query.words))
    for rank, error in reversed([*enumerate(query.errors[:3])]):
        message = _PLACEHOLDER.sub(" ", error.signature)
        yield from ((term, _NEXT_ERROR**rank) for term in text_terms(message))


def _words_of(error: Error) -> list[str]:
    """Those of its signature that may be sent. Only the printed lines show which were in a path."""
    allowed = set(outgoing_words(f"{error.line}\n{error.context}", _is_common))
    words = outgoing_words(_PLACEHOLDER.sub(" ", error.signature), _is_common)
    return _rarest_first([word for word in words if word in allowed])


def _rarest_first(words: Sequence[str]) -> list[str]:
    terms = {term_of(word): word for word in words}
    ranked = sorted(terms, key=_rarity, reverse=True)
    return [terms[term] for term in ranked if term not in STOP_TERMS]


def _is_common(word: str) -> bool:
    return _rarity(term_of(word)) < 1


def _rarity(term: str) -> float:
    """From 0 to 1, in the communities that the ranking was fitted on."""
    return float(shipped_model().rarities.rarities_of(term_hashes([term]))[0])
