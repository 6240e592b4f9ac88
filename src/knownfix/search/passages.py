"""The passages of a lookup's best threads, with their features and their likeness to each other."""

import math
import sqlite3
from collections.abc import Container

import numpy as np

from knownfix.model.fix import PASSAGE_FEATURES, Passage
from knownfix.model.scorer import Columns, chance_of
from knownfix.search.index.segment import (
    Floats,
    Level,
    Positions,
    inverse_frequency,
    sum_by,
    unpacked_each,
)
from knownfix.search.index.terms import find_terms, packed_terms, text_terms, unpacked_terms
from knownfix.search.threads import Candidates
from knownfix.store.passages import FEATURE_TYPE, load_passages, packed_signature

_THREADS = 25
_HOPELESS = 6  # log-odds below the best thread
_PASSAGES = 70  # of theirs, the most promising are ranked
_FEATURES = np.dtype((FEATURE_TYPE, len(PASSAGE_FEATURES)))
_MOST_TERMS = 64
_UNSEEN_THREADS = 200  # so that a small database finds no term common
ALIKE = 0.25  # the cosine from which two passages back each other up
_THREAD_FEATURES = (
    "is_question", "line", "title", "words", "cosine", "same", "side_error", "reports", "crowd",
    "title_shared", "title_precision", "title_recall", "line_recall", "line_shared", "absent",
    "absent_from_line", "extra_in_line", "same_family", "other_name", "lacks_name", "wording",
    "is_vague", "coverage", "unknown_terms", "links_to_it", "votes", "errors", "error_post",
    "query_length", "database_size",
)  # fmt: skip
_WHERE_SAME = ("main_share", "shared", "helpful", "not_for_error")


def packed_passage(passage: Passage) -> bytes:
    """The first terms of its text."""
    return packed_terms([*text_terms(passage.quotation.text)][:_MOST_TERMS])


class Passages:
    """The arrays and `stored` run in step."""

    def __init__(self, conn: sqlite3.Connection, candidates: Candidates, odds: Floats) -> None:
        """`odds` are the log-odds that each candidate is about the user's problem."""
        self._candidates = candidates
        is_read = odds >= odds.max(initial=-math.inf) - _HOPELESS
        is_read[[target for _, target in candidates.links]] = True
        places = is_read.nonzero()[0]
        stored = load_passages(conn, [candidates.threads[at].thread_id for at in places.tolist()])
        homes = places[[one.thread for one in stored]]
        matched = _stand_ins(candidates, odds, set(homes.tolist()))[homes]
        own = unpacked_each([one.features for one in stored], _FEATURES)[0].T.astype(np.float64)
        ranks = np.unique(-odds[matched], return_inverse=True)[1]
        promise = _promise(odds[matched], dict(zip(PASSAGE_FEATURES, own, strict=True)))
        promise[[one.is_moderated > 0 for one in stored]] = 1
        kept = np.argsort(-promise, kind="stable")
        kept = kept[ranks[kept] < _THREADS][:_PASSAGES]
        self.stored = [stored[at] for at in kept.tolist()]
        self.places: Positions = homes[kept]  # of their threads, among the candidates
        self.is_known = np.array([one.is_known for one in self.stored], bool)
        self._matched = matched = matched[kept]
        self._keys = candidates.matches.signatures[candidates.rows[self.places]]

        self._terms, self._owners = unpacked_terms([one.terms for one in self.stored])
        self._query_order = candidates.matches.hashes.argsort()
        self._query_terms = candidates.matches.hashes[self._query_order]
        self.likeness = self._likeness()
        self.features: Columns = {
            **dict(zip(PASSAGE_FEATURES, own[:, kept], strict=True)),
            **{f"thread_{name}": candidates.features[name][matched] for name in _THREAD_FEATURES},
            "thread_odds": odds[matched],
            "thread_behind": odds.max(initial=-math.inf) - odds[matched],
            "thread_rank": np.log1p(ranks[kept]),
            **self._error_features(),
            **self._query_features(),
            **self._agreement_features(promise[kept]),
        }
        # Where the thread has the very error, a passage proves nothing by repeating it.
        same = self.features["thread_same"]
        self.features |= {f"same_{name}": same * self.features[name] for name in _WHERE_SAME}

    def _likeness(self) -> Floats:
        """The cosine of each two passages, by the rarity of their terms, less the query's."""
        matches, count = self._candidates.matches, len(self.stored)
        terms, columns, owners = np.unique(self._terms, return_inverse=True, return_counts=True)
        threads = matches.index.document_count(Level.THREADS) + _UNSEEN_THREADS
        # Only a term that two of them have is looked up. The rest are taken to be fairly rare.
        is_shared = owners > 1
        rarity = np.full(len(terms), math.log(threads) / 2)
        frequencies = matches.index.frequencies(Level.THREADS, terms[is_shared])
        rarity[is_shared] = inverse_frequency(frequencies, threads)
        elsewhere = self._candidates.common_terms.rarities_of(terms)
        rarity = rarity.clip(max=np.where(elsewhere < 1, elsewhere * math.log(threads), np.inf))
        rarity[find_terms(terms, self._query_terms)[1]] /= 2
        weights = rarity[columns]
        weights /= np.sqrt(sum_by(self._owners, weights**2, count) + math.log(threads))[
            self._owners
        ]
        table = np.zeros((count, is_shared.sum() + 1), np.float32)
        table[self._owners, (is_shared.cumsum() * is_shared)[columns]] = weights
        likeness: Floats = (table[:, 1:] @ table[:, 1:].T).astype(np.float64)
        return likeness

    def _error_features(self) -> Columns:
        """Whether a passage speaks to the thread's error that matched, or to another."""
        candidates, keys = self._candidates, self._keys.tolist()
        is_own = (self._matched == self.places).tolist()
        rows = []
        for one, place, key, own in zip(
            self.stored, self.places.tolist(), keys, is_own, strict=True
        ):
            key *= own
            is_for_it = bool(key) and packed_signature(key) in one.signatures
            after = one.post - candidates.threads[place].error_post if key and one.post else 0
            rows.append((is_for_it, key and not is_for_it, bool(one.signatures), after))
        for_error, not_for_error, for_any, after = np.array(rows, np.float64).reshape(-1, 4).T
        return {
            "for_error": for_error,
            "not_for_error": 1.0 * (not_for_error > 0),
            "for_any_error": for_any,
            "before_error": 1.0 * (after < 0),
            "after_error": np.log1p(after.clip(0)),
        }

    def _query_features(self) -> Columns:
        """The words that a passage shares with the query, and with its own thread's error."""
        candidates, count = self._candidates, len(self.stored)
        matches, squares = candidates.matches, candidates.term_weights**2
        main = text_terms(matches.errors[0].signature) if matches.errors else matches.terms
        in_main = squares * [term in main for term in matches.terms]
        at, has = find_terms(self._terms, self._query_terms)
        places = self._query_order[at]
        shared, of_main = (sum_by(self._owners[has], w[places], count) for w in (squares, in_main))
        # With its thread's place above its hash, a term is found only among that thread's names.
        names, threads = candidates.names_in_lines()
        others = self.places[self._owners] << 32 | self._terms
        others[has] = -1  # a name that the query has too is not theirs alone
        has_their_name = np.zeros(count)
        has_their_name[self._owners[find_terms(others, threads << 32 | names)[1]]] = 1
        return {
            "shared": np.log1p(shared),
            "shared_share": shared / (squares.sum() or 1),
            "main_shared": np.log1p(of_main),
            "main_share": of_main / (in_main.sum() or 1),
            "main_behind": (of_main.max(initial=0) - of_main) / (in_main.sum() or 1),
            "has_their_name": has_their_name,
        }

    def _agreement_features(self, promise: Floats) -> Columns:
        """How far other matching threads give the same command, setting or link."""
        candidates, places, keys = self._candidates, self.places, self._keys
        in_others = self.likeness * (places[:, None] != places)
        weights = promise / (promise.max(initial=0) or 1)
        # If reports with other names in them got the same advice, the name does not matter.
        has_other_name = (keys[:, None] != keys) & (candidates.features["same_family"][places] > 0)
        agreement = in_others @ weights
        return {
            "agreement": np.log1p(agreement),
            "agreement_share": agreement / (agreement.max(initial=0) or 1),
            "mean_agreement": agreement / (weights.sum() or 1),
            "strong_agreement": np.log1p(4 * in_others**2 @ np.sqrt(weights)),
            "best_agreement": (in_others * np.sqrt(weights)).max(axis=1, initial=0),
            "agreeing": np.log1p((in_others >= ALIKE).sum(axis=1)),
            "agreement_across_names": np.log1p(4 * ((in_others * has_other_name) ** 2).sum(axis=1)),
            "promise": weights,
        }


def _stand_ins(candidates: Candidates, odds: Floats, answered: Container[int]) -> Positions:
    """For each candidate, the one whose match counts for its passages: itself, or a better one.

    That is a duplicate of it, or a thread whose only answer is a link to it.
    """
    stand_ins = np.arange(len(odds))
    for source, target in candidates.links:
        thread_id = candidates.threads[source].thread_id
        is_sent_there = source not in answered or thread_id in candidates.originals
        if is_sent_there and odds[source] > odds[stand_ins[target]]:
            stand_ins[target] = source
    return stand_ins


def _promise(thread_odds: Floats, features: Columns) -> Floats:
    """A rough chance, from the thread's match and the passage's own worth."""
    worth = features["helpful"] + features["part_answer"] / 4 + features["is_accepted"] / 4
    return chance_of(thread_odds) ** 0.7 * worth / 1.5
