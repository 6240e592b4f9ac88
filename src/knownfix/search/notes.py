"""Apply notes to a lookup: they add and ignore errors, and their answers come first."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import compress, filterfalse, islice, product

import numpy as np

from knownfix.extract.errors import clean_text
from knownfix.extract.notes import Notebook
from knownfix.model.answer import MOST_ADVICE, Advice, Answer, Result
from knownfix.model.error import Error, is_specific
from knownfix.model.fix import Fix
from knownfix.model.note import Note
from knownfix.privacy import Privacy
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import Level, inverse_frequency
from knownfix.search.index.terms import term_hashes, text_terms
from knownfix.search.query import Filters, Query, read_query
from knownfix.search.retrieve import LONGEST_QUESTION
from knownfix.store.queries.candidates import load_source_names

_PIECE_CHARACTERS = 1 << 20
_LONGEST_LINE = 1 << 16  # that is read whole if it spans two pieces of a log

# A question may add a word to an example, but can leave out only a very common one.
_SHARE_OF_EXAMPLE, _SHARE_OF_QUESTION = 0.9, 0.6
_MOST_QUESTIONS = 5
_SMOOTHING = 100  # threads added to the count, since a few cannot tell which words are rare
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_DIRECTION = re.compile(r"\b(?:in)?to\b", re.IGNORECASE)


def read_noted_query(notebook: Notebook, text: str | Iterable[str]) -> Query:
    """As `read_query`, with the errors too that only a note knows."""
    if not notebook:
        return read_query(text)
    noted: dict[Note | None, Error] = {}
    query = read_query(_watched(notebook, [text] if isinstance(text, str) else text, noted))
    return _with_errors(query, notebook.with_noted_errors(query.errors, noted.values()))


def with_noted_errors(notebook: Notebook, query: Query) -> Query:
    """For a query that holds all of its text."""
    notebook = _where_asked(notebook, query)
    noted = notebook.errors_in(clean_text(query.words)) if notebook else ()
    return _with_errors(query, notebook.with_noted_errors(query.errors, noted))


def without_ignored(notebook: Notebook, query: Query) -> Query:
    if not any(note.ignore for note in notebook.notes):
        return query
    lines = (line for line in query.words.split("\n") if not notebook.ignores(line, "?"))
    query = replace(query, words="\n".join(lines))
    return _with_errors(query, notebook.without_ignored(query.errors))


def notes_within(
    conn: sqlite3.Connection, notebook: Notebook, query: Query, filters: Filters
) -> Notebook:
    """Without those that are for another source or, if asked, private. A note has no date."""
    notebook = _where_asked(notebook, query)
    if notebook and filters.public:
        notebook = Notebook(filterfalse(Privacy(conn).is_private_note, notebook.notes))
    if not (notebook and filters.source):
        return notebook
    sources = load_source_names(conn)
    ids = np.array([source_id for source_id, *_ in sources])
    wanted = list(compress(sources, Filters(source=filters.source).admit(conn, ids, ids, ids)))
    notes = notebook.notes
    return Notebook(n for n in notes if any(n.is_for(name, url) for _, name, url, _ in wanted))


def with_notes_first(
    conn: sqlite3.Connection,
    notebook: Notebook,
    asked: Note | None,
    answer: Answer,
    limit: int,
) -> Answer:
    """The notes for its errors, in their order, the one for its question, and then its threads."""
    results: dict[Note, Result] = {}
    for error in answer.errors if notebook else ():
        note = notebook.note_of(error.line, error.signature)
        if note and note.is_answer and note not in results:
            results[note] = _result(note, _source_of(conn, note), error, answer.results)
    if asked and asked not in results:
        main_error = next(iter(answer.errors), None)
        results[asked] = _result(asked, _source_of(conn, asked), main_error, answer.results)
    if not results:
        return answer
    advice = [advice_of(result) for result in results.values()]
    return replace(
        answer,
        results=(*results.values(), *answer.results)[:limit],
        advice=(*advice, *answer.advice)[: min(limit, MOST_ADVICE)],
        searched=(),
    )


def fix_of(note: Note, signatures: tuple[str, ...] = ()) -> Fix:
    from knownfix.extract.quotation import as_text
    from knownfix.markup.notes import note_blocks  # its parser is slow to import

    return Fix(
        url=note.url or note.address,
        text=as_text(note_blocks(note.body)),
        evidence="note",
        confidence=1.0,
        signatures=signatures,
        fixed_in=note.fixed_in,
    )


def note_for_question(index: Index, notebook: Notebook, query: Query) -> Note | None:
    """The note with the example that is closest to what the query asks, if any is close."""
    examples = [(example, note) for note in notebook.notes for example in note.questions]
    asked = _questions_in(query) if examples else []
    if not asked:
        return None
    terms = {text: text_terms(text).keys() for text in (*asked, *(text for text, _ in examples))}
    vocabulary = sorted(set[str]().union(*terms.values()))
    frequency = index.frequencies(Level.THREADS, term_hashes(vocabulary))
    rarities = inverse_frequency(frequency, index.document_count(Level.THREADS) + _SMOOTHING)
    rarity = dict(zip(vocabulary, rarities.tolist(), strict=True))

    def share(text: str, other: str) -> float:
        """How much of a text's rarity is in the terms that the other has too."""
        whole: float = sum(rarity[term] for term in terms[text]) or 1
        return sum(rarity[term] for term in terms[text] & terms[other]) / whole

    matches = {
        (share(question, example), note.name): note
        for (example, note), question in product(examples, asked)
        if share(example, question) >= _SHARE_OF_EXAMPLE
        and share(question, example) >= _SHARE_OF_QUESTION
        and not _is_reversed(example, question)
    }
    return matches[max(matches)] if matches else None


def _questions_in(query: Query) -> list[str]:
    """Its first line, and each question. Someone with a telling error asks about that error."""
    title = query.words.strip().partition("\n")[0]
    sentences = _SENTENCE_END.split(query.words)
    asked = [title, *islice((one for one in sentences if one.endswith("?")), _MOST_QUESTIONS)]
    telling = [error.line for error in query.errors[:1] if is_specific(error)]
    return [one for one in asked if len(one) <= LONGEST_QUESTION and all(e in one for e in telling)]


def _is_reversed(one: str, other: str) -> bool:
    """As "a mesh to a volume" and "a volume to a mesh" are, whose words are the same."""
    (from_one, to_one), (from_other, to_other) = _ends(one), _ends(other)
    return bool(from_one & to_other and to_one & from_other)


def _ends(question: str) -> tuple[set[str], set[str]]:
    *before, after = _DIRECTION.split(question)
    return set(text_terms(" ".join(before))), set(text_terms(after))


def _where_asked(notebook: Notebook, query: Query) -> Notebook:
    source = query.source
    return notebook.for_source(source.name, source.url) if source else notebook


def _source_of(conn: sqlite3.Connection, note: Note) -> str:
    """It tells whose version `fixed_in` is, so it is left empty if there is a choice."""
    names = [name for _, name, url, _ in load_source_names(conn) if note.is_for(name, url)]
    return names[0] if len(names) == 1 else note.source


def _result(note: Note, source: str, error: Error | None, threads: Sequence[Result]) -> Result:
    line, signature = (error.line, error.signature) if error else ("", "")
    return Result(
        thread_id=0,
        url=note.address,
        title=note.title,
        source=source,
        created_at="",
        score=max([1.0, *(thread.score for thread in threads)]),
        match="same" if error else "related",
        asked=line,
        line=line,
        signature=signature,
        fix=fix_of(note, (signature,) if error else ()),
        chance=1.0,
        offered=True,
    )


def advice_of(result: Result) -> Advice:
    """For the result that stands for a note."""
    assert result.fix
    return Advice(
        **asdict(result.fix),
        chance=1.0,
        threads=(result.url,),
        title=result.title,
        source=result.source,
        asked=result.asked,
        line=result.line,
        likely=True,
    )


def _with_errors(query: Query, errors: Sequence[Error]) -> Query:
    """Only the first errors of a long log are searched as words, so add a new first error's."""
    is_new = bool(errors) and errors[0].line not in query.words and errors[:1] != query.errors[:1]
    words = f"{errors[0].context}\n{query.words}" if is_new else query.words
    return replace(query, errors=errors, words=words)


def _watched(
    notebook: Notebook, text: Iterable[str], noted: dict[Note | None, Error]
) -> Iterator[str]:
    """The same text, of which each note's first line is put in `noted` as it passes."""

    def read(lines: str) -> None:
        for error in notebook.errors_in(clean_text(lines), first_line):
            noted.setdefault(notebook.note_of(error.line, error.signature), error)

    waiting, size, first_line = [], 0, 1
    for chunk in text:
        for start in range(0, len(chunk), _PIECE_CHARACTERS):
            waiting.append(chunk[start : start + _PIECE_CHARACTERS])
            if (size := size + len(waiting[-1])) >= _PIECE_CHARACTERS:
                piece = "".join(waiting)
                end = max(piece.rfind("\n") + 1, len(piece) - _LONGEST_LINE)
                read(piece if piece[end - 1] != "\n" else piece[:end])
                first_line += piece.count("\n")
                waiting, size = [piece[end:]], 0
        yield chunk
    read("".join(waiting))
