"""Turn ranked passages into remedies: those that say the same are shown once, with all evidence."""

import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knownfix.model.answer import Advice
from knownfix.search.index.segment import Floats
from knownfix.search.passages import Passages
from knownfix.search.threads import Candidates
from knownfix.store.derived import load_quotation

# The chance that the first remedy needs to be shown, and to be called the fix.
SHOWN_FROM, LIKELY_FROM = 0.2, 0.6
# Once there is one, a further remedy is worth a look at this share of that chance.
_RUNNER_UP = 0.5
# An error that many threads have may have many causes. One with so few is taken to have one.
_FEW_REPORTS = 2
_SAME_REMEDY = 0.4  # a cosine
_LEAST_LEFT = 0.1  # of its chance, for a passage that is like one shown above it


class Remedy(NamedTuple):
    """Passages by their places. The first is quoted."""

    passages: list[int]
    chance: float


def remedies_among(passages: Passages, chances: Floats) -> Iterator[Remedy]:
    """Each next one is the likeliest to help where those before it did not."""
    posts = np.array([one.post for one in passages.stored])
    is_reply = passages.features["is_change"] == 0  # each change has a release of its own
    left = chances * (chances >= _RUNNER_UP * SHOWN_FROM) * (chances.max(initial=0) >= SHOWN_FROM)
    while left.any():
        best = int(left.argmax())
        likeness, in_thread = passages.likeness[best], passages.places == passages.places[best]
        is_same = (likeness >= _SAME_REMEDY) & (left > 0) & is_reply & is_reply[best]
        is_same[best] = False
        others = sorted(is_same.nonzero()[0].tolist(), key=lambda at: -chances[at])
        yield Remedy([best, *others], float(chances[best]))
        left = left * (1 - likeness).clip(_LEAST_LEFT)
        left[is_same | (in_thread & (posts == posts[best]))] = 0


def advice_of(
    conn: sqlite3.Connection, remedy: Remedy, passages: Passages, candidates: Candidates
) -> Advice:
    first = remedy.passages[0]
    place = int(passages.places[first])
    thread, row = candidates.threads[place], int(candidates.rows[place])
    asked = candidates.matches.asked(row)
    urls = {at: candidates.threads[passages.places[at]].url for at in remedy.passages}
    vouched = [at for at in remedy.passages if passages.stored[at].is_known]
    fields = load_quotation(conn, passages.stored[first].passage_id)
    if vouched and vouched[0] != first and not fields.get("objection"):
        fields |= _borrowed_evidence(load_quotation(conn, passages.stored[vouched[0]].passage_id))
    features = passages.features
    same_error = bool(candidates.features["main_error"][place] and features["for_error"][first])
    is_only_report = same_error and features["thread_reports"][first] <= math.log1p(_FEW_REPORTS)
    least = SHOWN_FROM if is_only_report else LIKELY_FROM
    return Advice(
        **fields,
        chance=round(remedy.chance, 4),
        threads=tuple(dict.fromkeys(urls.values())),
        confirmed_in=tuple(dict.fromkeys(urls[at] for at in vouched)),
        title=thread.title,
        source=thread.source,
        asked=asked.line if asked else "",
        line=thread.line if asked else "",
        same_error=same_error,
        other_name=bool(candidates.features["other_name"][place]),
        likely=remedy.chance >= least and not features["thread_side_error"][first],
    )


def _borrowed_evidence(other: dict[str, object]) -> dict[str, object]:
    """The same advice worked in another thread, so whoever said so there vouches for this too."""
    if other["evidence"] == "merged":
        return {}
    return {
        "evidence": "confirmed",
        "confidence": other["confidence"],
        "confirmation": other.get("confirmation", ""),
        "confirmation_url": other.get("confirmation_url", other["url"]),
    }
