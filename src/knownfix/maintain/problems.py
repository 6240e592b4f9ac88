"""Group threads into problems: by their error, by their question, and by links between them.

Threads with the same error are joined first. Each such group, and each other thread, is then
compared by its words with the few that share its rarest ones, so the work stays linear.
"""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import chain, combinations, pairwise, takewhile
from math import hypot, log
from typing import Literal, NamedTuple

from knownfix.extract.notes import Notebook
from knownfix.knowledge_base import KnowledgeBase
from knownfix.model.answer import Advice
from knownfix.model.error import MASK
from knownfix.model.note import NOTE_SCHEME, Note
from knownfix.model.prefilter import Prefilter
from knownfix.model.thread import Source
from knownfix.model.words import STOP_WORDS, Words, phrases_of, words_of
from knownfix.search.index.reader import Index
from knownfix.search.index.terms import term_of
from knownfix.search.notes import note_for_question, notes_within
from knownfix.search.query import Filters, Query, sources_called
from knownfix.store.notes import load_notes
from knownfix.store.queries.reports import (
    ProblemThread,
    load_problem_threads,
    load_referrals,
    opening_posts,
)
from knownfix.store.threads import source_urls

# A thread counts for one reply at least, which it is owed, and a long debate for no more than this.
_MOST_REPLIES_SAVED = 5
_MOST_YEARS = 10
_LEAST_CHANCE = 0.25

# A project's own messages mean the same whatever they name. A language or a build
# tool says `<name> is not defined` of any mistake, so there the name is the problem.
_KINDS_WITHOUT_NAMES = frozenset({"other", "solver"})
_END_WORDS, _GAP = 3, " … "
_LEAST_SHARE_OF_TITLES = 0.05  # of those with a name, which a generic error needs to be its own
_MOST_SHARE_OF_TITLES = 0.1  # a commoner word, such as the project's name, tells nothing
_LEAST_USES_OF_NAME, _SHARE_IN_NAME = 5, 0.4
_LEAST_SHARED, _RAREST_TERMS, _MOST_COMPARED = 3, 5, 30
# Cosines: of two that are one problem, and of two that a reply links.
_SIMILAR, _SIMILAR_IF_LINKED = 0.8, 0.4

_MASK = re.compile(MASK)
_TITLE_TAG = re.compile(r"^(?:\s*(?:\[[^\]]{0,30}\]:?|(?i:re|fwd?):))+\s*")
_FAIL = "fail"
_FAILURE = re.compile(
    r"(?i)\b(?:errors?|fail\w*|unable|cannot|not|\w+n['’]t|cant|problems?|issues?|trouble|bug)\b"
)
# Words that any title may have, whatever its problem.
_FILLER = frozenset(
    map(term_of, words_of("work use new way possible try correctly properly during via make file"))
)

_Vector = dict[str, float]
_Referrals = Iterable[tuple[int, int, bool]]


@dataclass(frozen=True, slots=True)
class Problem:
    """The threads that report one error, or ask one question."""

    kind: Literal["error", "question"]
    title: str
    example: str  # the line or the question that stands for it
    query: str  # what its remedies are looked up by
    first: ProblemThread  # its oldest thread of all time, after which its pages are named
    threads: Sequence[ProblemThread]  # newest first
    note: Note | None = None
    remark: str = ""  # why it is in a report's list, where the counts do not say

    @property
    def heading(self) -> str:
        """Its title for a page, where a mask would read as markup."""
        return _MASK.sub("…", self.title) if self.kind == "error" else self.title

    @property
    def is_answered(self) -> bool:
        return bool(self.note and self.note.is_answer)

    @property
    def repeats(self) -> list[ProblemThread]:
        return [thread for thread in self.threads if thread.thread_id != self.first.thread_id]

    @property
    def saved_replies(self) -> int:
        """About how many replies a note would have saved, had it followed the first thread.

        An error that comes out only in a reply has cost its questions already.
        """
        return sum(
            1 if thread.post > 1 else min(max(thread.replies, 1), _MOST_REPLIES_SAVED)
            for thread in self.repeats
        )

    @property
    def variants(self) -> list[tuple[ProblemThread, int]]:
        """The newest report of each signature, and how many there are. The commonest first."""
        reports = [thread for thread in self.threads if thread.is_specific or thread.note]
        newest = {thread.signature: thread for thread in reversed(reports)}
        counts = Counter(thread.signature for thread in reports)
        return [(newest[signature], count) for signature, count in counts.most_common()]

    @property
    def trend(self) -> dict[str, int]:
        """How many threads each year had, from its first year to its last. Ten at most."""
        years = Counter(int(thread.created_at[:4]) for thread in self.threads if thread.created_at)
        span = range(min(years), max(years) + 1)[-_MOST_YEARS:] if years else ()
        return {str(year): years[year] for year in span}

    @property
    def unfixed(self) -> list[ProblemThread]:
        return [thread for thread in self.threads if not thread.is_fixed]

    @property
    def open(self) -> list[ProblemThread]:
        """The threads that are unfixed and still open."""
        return [thread for thread in self.unfixed if thread.is_open]

    def among(self, threads: Iterable[ProblemThread], remark: str = "") -> "Problem":
        """The same problem, with only some of its threads."""
        return replace(self, threads=list(threads), remark=remark)

    def remedies(self, known: KnowledgeBase, *, public: bool = False) -> list[Advice]:
        """A lookup's advice, less the long shots and what is for another problem's name."""
        own = {thread.url for thread in self.threads}
        return [
            advice
            for advice in known.similar(self.query, public=public).advice
            if (advice.chance >= _LEAST_CHANCE or len(advice.threads) > 1)
            and not (advice.other_name and own.isdisjoint(advice.threads))
        ]


class _Group(NamedTuple):
    """The threads of one error, or a single thread that has no `error`."""

    error: str  # see `_error_keys`
    threads: list[ProblemThread]


def load_problems(
    conn: sqlite3.Connection, source: str = "", *, public: bool = False
) -> list[Problem]:
    """Every error and every repeated question, of one source or all. The most threads first.

    `public` leaves the private threads out before any are grouped.
    """
    source_ids = sources_called(conn, source) if source else []
    threads = load_problem_threads(conn, source_ids, public=public)
    keys = _error_keys(threads)
    keys |= _quoted_messages(conn, threads, keys)
    errors = defaultdict(list)
    for thread in threads:
        errors[keys.get(thread.thread_id, "")].append(thread)
    questions = [_Group("", [thread]) for thread in errors.pop("", [])]
    groups = [*map(_Group._make, errors.items()), *questions]
    notes = {note.name: note for note in load_notes(conn)}
    problems = (_problem(cluster, notes) for cluster in _clusters(groups, load_referrals(conn)))
    found = _with_notes_on_questions(conn, filter(None, problems), notes, public)
    return sorted(found, key=size_and_date, reverse=True)


def size_and_date(problem: Problem) -> tuple[int, str]:
    return len(problem.threads), problem.threads[0].created_at


def _error_keys(threads: Sequence[ProblemThread]) -> dict[int, str]:
    """What all the reports of one error share, for each thread whose error tells its problem."""
    keys, generic = {}, defaultdict(list)
    for thread in threads:
        if thread.note:
            keys[thread.thread_id] = NOTE_SCHEME + thread.note
        elif thread.is_specific:
            keys[thread.thread_id] = _message(thread) or _error_text(thread)
        elif thread.line:
            generic[_plain_words(thread.family)[-_END_WORDS:]].append(thread)
    titled = Counter(word for thread in threads for word in set(words_of(thread.title)))
    for ending, some in generic.items():
        subjects = _subjects(some, titled)
        keys |= {id_: f"{subject}: {' '.join(ending)}" for id_, subject in subjects.items()}
    return keys


def _message(thread: ProblemThread) -> str:
    """The two ends of a message whose names do not matter, or else "".

    A name without quotation marks escapes the masks, and mostly stands in the middle.
    """
    words = _plain_words(thread.family)
    is_mostly_names = len(words) <= max(2 * thread.family.count("<name>"), _END_WORDS - 1)
    if thread.kind not in _KINDS_WITHOUT_NAMES or is_mostly_names:
        return ""
    return " ".join(words[:_END_WORDS]) + _GAP + " ".join(words[_END_WORDS:][-_END_WORDS:])


def _error_text(thread: ProblemThread) -> str:
    """With its names but not its numbers, and without later sentences, which pastes cut off."""
    text = thread.signature if "<name>" in thread.family else thread.family
    sentence, _, rest = thread.family.partition(". ")
    is_enough = len(sentence.split()) >= 2 * _END_WORDS and "<name>" not in rest
    return text.partition(". ")[0] if is_enough else text


def _plain_words(family: str) -> Words:
    return words_of(_MASK.sub(" ", family))


def _subjects(threads: Sequence[ProblemThread], titled: Counter[str]) -> dict[int, str]:
    """For the threads of one generic error, the name in each line that their titles are about.

    "Command ... returned non-zero exit status" is one problem for each command.
    """
    names = {t.thread_id: {*words_of(t.signature)} - {*_plain_words(t.family)} for t in threads}
    votes = Counter(word for t in threads for word in names[t.thread_id] & {*words_of(t.title)})
    telling = [
        word
        for word, count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))
        if count >= max(2, _LEAST_SHARE_OF_TITLES * titled[word]) and not word.isdigit()
    ][:_MOST_COMPARED]
    found = ((id_, next(filter(own.__contains__, telling), "")) for id_, own in names.items())
    return {id_: subject for id_, subject in found if subject}


def _quoted_messages(
    conn: sqlite3.Connection, threads: Sequence[ProblemThread], keys: Mapping[int, str]
) -> dict[int, str]:
    """The commonest messages, for the threads that only quote one in a sentence."""
    counts = Counter(keys.values())
    in_titles = Counter(
        " ".join(phrase) for t in threads for phrase in phrases_of(words_of(t.title), _END_WORDS)
    )
    ends = {key: key.partition(_GAP)[::2] for key in counts}
    whole = (key for key in counts if len(ends[key][1].split()) == _END_WORDS)
    commonest = nlargest(_MOST_COMPARED, whole, lambda key: counts[key] + in_titles[ends[key][1]])
    # Their words need no escaping.
    patterns = {re.compile(rf"\b{key.replace(_GAP, '.{1,100}')}\b"): key for key in commonest}
    prefilter = Prefilter(patterns)
    alone = (thread.thread_id for thread in threads if thread.thread_id not in keys)
    quoted: dict[int, str] = {}
    for thread_id, post in opening_posts(conn, alone if patterns else ()):
        text = post.lower()
        for pattern in prefilter.passed(text):
            if pattern.search(text):
                quoted.setdefault(thread_id, patterns[pattern])
    return quoted


def _clusters(groups: Sequence[_Group], referrals: _Referrals) -> list[list[_Group]]:
    """Each cluster has a centre, which comes first, and the questions that are like that very one.

    They have all of a central question's terms, or different problems would be chained together.
    """
    similar = _similar(groups, referrals)

    def weight(at: int) -> tuple[bool, float]:
        return bool(groups[at].error), len(groups[at].threads) + sum(similar[at].values())

    clusters, taken = [], set[int]()
    for centre in sorted(range(len(groups)), key=weight, reverse=True):
        if centre not in taken:
            members = [
                centre,
                *(at for at in similar[centre].keys() - taken if not groups[at].error),
            ]
            taken.update(members)
            clusters.append([groups[at] for at in members])
    return clusters


def _similar(groups: Sequence[_Group], referrals: _Referrals) -> dict[int, dict[int, float]]:
    """For each group's place, the places of those that it could be the centre of, and how close."""
    vectors = _vectors(groups)
    similar: dict[int, dict[int, float]] = defaultdict(dict)
    for pair in _candidates(vectors):
        for centre, at in (pair, pair[::-1]):
            has_all = groups[centre].error or vectors[centre].keys() <= vectors[at].keys()
            if has_all and (cosine := _cosine(vectors[centre], vectors[at])) >= _SIMILAR:
                similar[centre][at] = cosine
    places = {thread.thread_id: at for at, group in enumerate(groups) for thread in group.threads}
    for thread_id, target_id, is_duplicate in referrals:
        if thread_id in places and target_id in places and places[thread_id] != places[target_id]:
            one, other = places[thread_id], places[target_id]
            if is_duplicate or _cosine(vectors[one], vectors[other]) >= _SIMILAR_IF_LINKED:
                similar[one][other] = similar[other][one] = 1
    return similar


def _vectors(groups: Sequence[_Group]) -> list[_Vector]:
    """TF-IDF of unit length, of each error or title."""
    texts = [_terms(group.error or _title(group.threads[0])) for group in groups]
    most = max(_MOST_COMPARED, _MOST_SHARE_OF_TITLES * len(texts))
    common = {term for term, n in Counter(chain.from_iterable(texts)).items() if n > most} - {_FAIL}
    texts = _with_names_joined([[term for term in terms if term not in common] for terms in texts])
    counts = Counter(chain.from_iterable(map(set, texts)))
    rarity = {term: log(1 + len(texts) / count) for term, count in counts.items()}

    def vector(terms: Iterable[str]) -> _Vector:
        weights = {term: rarity[term] for term in terms}
        length = hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    return list(map(vector, texts))


def _title(thread: ProblemThread) -> str:
    return _TITLE_TAG.sub("", thread.title)


def _terms(text: str) -> list[str]:
    """All the ways to say that something fails are one term, which a how-to question lacks."""
    words = words_of(_FAILURE.sub(f" {_FAIL} ", _MASK.sub(" ", text)))
    terms = (term_of(word) for word in words if not word.isdigit() and word not in STOP_WORDS)
    return [term for term in terms if term not in _FILLER]


def _with_names_joined(texts: Sequence[list[str]]) -> list[list[str]]:
    """Words that mostly stand together become one term, or a feature's name would be a question."""
    counts = Counter(chain.from_iterable(texts))
    names = {
        (one, other)
        for (one, other), count in Counter(chain.from_iterable(map(pairwise, texts))).items()
        if count >= max(_LEAST_USES_OF_NAME, min(counts[one], counts[other]) * _SHARE_IN_NAME)
        and _FAIL not in (one, other)
    }

    def joined(terms: list[str]) -> list[str]:
        result = terms[:1]
        for pair in pairwise(terms):
            result.append(f"{result.pop()} {pair[1]}" if pair in names else pair[1])
        return result

    return list(map(joined, texts))


def _candidates(vectors: Sequence[_Vector]) -> Iterator[tuple[int, int]]:
    """The pairs that share three of their weightiest terms."""
    buckets: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at, vector in enumerate(vectors):
        rarest = sorted(vector, key=vector.__getitem__)[-_RAREST_TERMS:]
        others = set()
        for terms in combinations(sorted(rarest), _LEAST_SHARED):
            others.update(buckets[terms][-_MOST_COMPARED:])
            buckets[terms].append(at)
        yield from ((at, other) for other in sorted(others))


def _cosine(one: _Vector, other: _Vector) -> float:
    return sum(weight * other[term] for term, weight in one.items() if term in other)


def _problem(cluster: Sequence[_Group], notes: Mapping[str, Note]) -> Problem | None:
    """None for a question that few ask, such as the title of a series of announcements."""
    centre = cluster[0]
    threads = [thread for group in cluster for thread in group.threads]
    threads.sort(key=lambda thread: (thread.created_at, thread.key), reverse=True)
    if centre.error:
        title, typical, query = _description(centre)
        note = notes.get(typical.note)
        title = note.title if note else title
        return Problem("error", title, typical.line, query, threads[-1], threads, note)
    askers = {thread.author or thread.key for thread in threads}
    if len(askers) <= max(1, len(threads) / 2):
        return None
    [typical] = centre.threads
    title = _title(typical)
    query = f"{title}\n{typical.line}".strip()
    return Problem("question", title, title, query, threads[-1], threads)


def _with_notes_on_questions(
    conn: sqlite3.Connection, problems: Iterable[Problem], notes: Mapping[str, Note], public: bool
) -> Iterable[Problem]:
    """Each question gets the note that a lookup would answer it with."""
    if not any(note.questions for note in notes.values()):
        return problems
    index, notebook, urls = Index(conn), Notebook(notes.values()), source_urls(conn)

    def noted(problem: Problem) -> Problem:
        source = problem.first.source
        query = Query((), problem.title, "", Source(source, "", urls[source]))
        fitting = notes_within(conn, notebook, query, Filters(public=public))
        return replace(problem, note=note_for_question(index, fitting, query))

    return (noted(problem) if problem.kind == "question" else problem for problem in problems)


def _description(group: _Group) -> tuple[str, ProblemThread, str]:
    """An error's title, the shortest report of its commonest signature, and what to look up."""
    reports = [thread for thread in group.threads if thread.is_specific or thread.note]
    reports = reports or group.threads
    signatures = Counter(thread.signature for thread in reports)
    typical = max(reports, key=lambda thread: (signatures[thread.signature], -len(thread.line)))
    if len(signatures) == 1 or typical.note:
        return typical.signature, typical, typical.line
    if not typical.is_specific:
        subject = group.error.partition(":")[0]
        spelled = re.search(re.escape(subject), typical.line, re.IGNORECASE)
        name = f"'{spelled[0] if spelled else subject}'"
        title, masks = re.subn(r"<name>\S*", name, typical.family, count=1)
        return title if masks else f"{name}: {title}", typical, f"{typical.title}\n{typical.line}"
    if _GAP not in group.error and "<name>" in typical.family:
        return typical.signature, typical, typical.line
    families = Counter(thread.family for thread in reports)
    [(family, count)] = families.most_common(1)
    title = family if count > len(reports) / 2 else _shared_ends(list(families))
    # A name that only one or two people had would bring the advice for their case alone.
    is_common = signatures[typical.signature] > 2 or "<name>" not in title
    return title, typical, typical.line if is_common else _MASK.sub("", title)


def _shared_ends(families: Sequence[str]) -> str:
    """The words that all begin and end with, around a mask for those that differ."""
    texts = [family.strip("'\"").split() for family in families]

    def shared(columns: Iterable[tuple[str, ...]]) -> list[str]:
        same = takewhile(lambda words: len({words_of(word) for word in words}) == 1, columns)
        return [words[0] for words in same]

    start = shared(zip(*texts, strict=False))
    end = shared(zip(*(words[len(start) :][::-1] for words in texts), strict=False))[::-1]
    return " ".join([*start, "<name>", *end]) if len(start + end) > _END_WORDS else families[0]
