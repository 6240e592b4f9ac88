"""Turn ranked passages into remedies: those that say the same are shown once, with all evidence."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from knownfix.model.answer import Advice
from knownfix.model.scorer import chance_of
from knownfix.search.index.segment import Flags, Floats
from knownfix.search.passages import Passages
from knownfix.search.threads import Candidates
from knownfix.store.passages import load_passages, load_quotation
from knownfix.store.queries.pages import load_heading

# The chance that the first remedy needs to be shown: if a thread is probably about the problem,
# and if none is. The labels that it is fitted on are strict, so these are low.
_SHOWN_FROM, _SHOWN_ALONE_FROM = 0.05, 0.45
# A question shares fewer words with its answer than an error does with its other reports.
_PROBABLE_THREAD, _PROBABLE_FOR_A_QUESTION = 0.35, 0.15
_ANY_NAME = 0.9  # of agreement: about three other reports with much the same advice
_RUNNER_UP = 0.15  # a further remedy needs this share of the first one's chance
_LIKELY_FROM, _LIKELY_IF_SAME = 0.38, 0.15
# An error that got other advice in more threads than this may have many causes.
_FEW_RIVALS = 1
_VOUCHED_FOR = 1.35  # of two that are about as likely, the one that worked for somebody leads
_LOST_IF_IT_FAILED, _LEFT_IF_FOR_ANOTHER_ERROR = 0.7, 0.4  # of a passage's chance
_SAME_REMEDY = 0.4  # a cosine
_LEAST_LEFT = 0.1  # of its chance, for a passage that is like one shown above it


class Remedy(NamedTuple):
    """Passages by their places. The first is quoted."""

    passages: list[int]
    chance: float


def with_evidence(chances: Floats, passages: Passages, in_report: Flags) -> Floats:
    """The model's chances, corrected for what the labels could not show.

    They were given to a passage's words alone, without what its thread says of it. `in_report`
    flags the passages whose thread is probably a report of the user's problem.
    """
    features, stored = passages.features, passages.stored
    chances = chances * (1 - _LOST_IF_IT_FAILED * features["disputed"])
    chances[features["same_not_for_error"] > 0] *= _LEFT_IF_FOR_ANOTHER_ERROR
    is_for_it = in_report & (features["not_for_error"] == 0)
    # A change may be all that the user lacks, which only their version can tell.
    least = max(_SHOWN_FROM, _RUNNER_UP * chances.max(initial=0))
    chances = chances.clip(least * is_for_it * features["is_change"])
    # However many threads have the very error, the one that solved it is worth a look.
    chances = chances.clip(_SHOWN_FROM * is_for_it * passages.is_known * features["thread_same"])
    # A moderator overrules the model, but not for an error that only looks like theirs.
    is_for_it &= features["thread_same"] + features["thread_is_question"] > 0
    chances[is_for_it & np.array([one.is_moderated for one in stored], bool)] = 1
    return chances


def remedies_among(passages: Passages, chances: Floats) -> Iterator[Remedy]:
    """Each next one is the likeliest to help where those before it did not."""
    features = passages.features
    least = np.where(features["thread_is_question"], _PROBABLE_FOR_A_QUESTION, _PROBABLE_THREAD)
    is_probable = (chance_of(features["thread_odds"]) >= least).any()
    if not is_probable and chances.max(initial=0) < _SHOWN_ALONE_FROM:
        # Where reports with many other names got the same advice, the name does not matter.
        chances = chances * (features["agreement_across_names"] >= _ANY_NAME)
    if chances.max(initial=0) < _SHOWN_FROM:
        return
    posts = np.array([one.post for one in passages.stored])
    is_reply = features["is_change"] == 0  # each change has a release of its own
    sections = np.array([one.section_id for one in passages.stored])
    left = chances * (chances >= _RUNNER_UP * chances.max(initial=0))
    left *= np.where(passages.is_known, _VOUCHED_FOR, 1)
    while left.any():
        best = int(left.argmax())
        likeness, in_thread = passages.likeness[best], passages.places == passages.places[best]
        is_same = (likeness >= _SAME_REMEDY) & (left > 0) & is_reply & is_reply[best]
        # A section is one remedy with the replies that only link to it, and with no others.
        is_same = (is_same | bool(sections[best])) & (sections == sections[best]) & (left > 0)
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
    vouched = [at for at in remedy.passages if passages.is_known[at]]
    fields = load_quotation(conn, passages.stored[first].passage_id)
    title, source, own = thread.title, thread.source, list[str]()
    section_id = passages.stored[first].section_id
    if section_id and (section := load_heading(conn, section_id)):
        fields = _section_quotation(conn, section.thread_id, remedy, passages) or fields
        title, source, own = section.title, section.source, [section.url]
    elif vouched and vouched[0] != first and not fields.get("objection"):
        fields |= _borrowed_evidence(load_quotation(conn, passages.stored[vouched[0]].passage_id))
    same_error = candidates.features["main_error"][place] and passages.features["for_error"][first]
    return Advice(
        **fields,
        chance=round(remedy.chance, 4),
        threads=tuple(dict.fromkeys([*own, *urls.values()])),
        confirmed_in=tuple(dict.fromkeys(urls[at] for at in vouched)),
        title=title,
        source=source,
        asked=asked.line if asked else "",
        line=thread.line if asked else "",
        same_error=bool(same_error),
        other_name=bool(candidates.features["other_name"][place]),
        likely=_is_likely(remedy, passages, bool(same_error)),
    )


def _is_likely(remedy: Remedy, passages: Passages, same_error: bool) -> bool:
    """Whether it is probably for the user's main error, not for a side error or a look-alike."""

    def feature(name: str) -> float:
        return float(passages.features[name][remedy.passages[0]])

    has_error = passages.features["thread_same"] * passages.features["for_error"] > 0
    rivals = set(passages.places[has_error]).difference(passages.places[remedy.passages])
    if same_error and len(rivals) <= _FEW_RIVALS:
        return remedy.chance >= _LIKELY_IF_SAME or not (rivals or feature("is_change"))
    needs_others = feature("thread_other_name") or feature("thread_is_vague")
    is_alone = len(set(passages.places[remedy.passages])) == 1
    if feature("thread_side_error") or feature("not_for_error") or (needs_others and is_alone):
        return False
    return remedy.chance >= _LIKELY_FROM and feature("thread_odds") >= 0


def _section_quotation(
    conn: sqlite3.Connection, section_id: int, remedy: Remedy, passages: Passages
) -> dict[str, Any]:
    """The part of a section that ranked best or, if only links to it did, its first."""
    parts = [one.passage_id for one in load_passages(conn, [section_id])]
    ranked = [one for at in remedy.passages if (one := passages.stored[at].passage_id) in parts]
    return load_quotation(conn, (ranked or parts)[0]) if parts else {}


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
