"""One run over a repository: what was updated, then what changed without saying so.

Each thread has a note in the job's memory: its `key`, its `section`, the id of its `answer`,
and whether it is `due` to be fetched again.
"""

import heapq
from collections.abc import Iterator

from knownfix.exceptions import InputError
from knownfix.http.response import UnavailableError
from knownfix.model.thread import Thread
from knownfix.sources.document import Problem
from knownfix.sources.failures import Failures
from knownfix.sources.fetching import Batch, Job, MissingError
from knownfix.sources.github.fetcher import rest
from knownfix.sources.github.fetcher.api import Api, Json, Repository
from knownfix.sources.github.fetcher.gaps import unread
from knownfix.sources.github.fetcher.urls import RepositoryUrl
from knownfix.sources.github.reader import read_record

_NOTE = "thread "


def walk(api: Api, job: Job) -> Iterator[Batch]:
    repository = api.repository()
    yield _opening(repository, job)
    lists = (unread(api, name, _progress(name, job)) for name in repository.lists)
    failures, is_complete = Failures(job), True
    for step in heapq.merge(*lists, key=lambda step: step.updated_at, reverse=True):
        if step.updated_at < job.since:
            is_complete = False
            break
        batch = _listed(step.record, api, job, failures) if step.record else Batch()
        yield batch.remembering(step.remember)
    answered = _with_other_answer(api, job) if "discussions" in repository.sections else set()
    for number, note in _notes(job).items():
        is_due = is_complete and note.get("due") and note["section"] in repository.sections
        if (is_due or number in answered) and f"#{number}" not in failures.names:
            yield _unlisted(number, note, api, job, failures)


def fetch_alone(place: RepositoryUrl, api: Api, job: Job) -> Iterator[Batch]:
    note = job.memory.get(f"{_NOTE}{place.number}")
    record = api.thread(place.number, place.section)
    if record and "pull_request" not in record:
        yield _read(record, place.number, job)
    elif job.full and note and note["section"] in api.repository().sections:
        yield _gone(place.number, note)
    else:
        raise MissingError(f"{place.repository} shows no issue or discussion {place.number}.")


def _opening(repository: Repository, job: Job) -> Batch:
    """Forget all progress for a full run, or if every thread's privacy has changed."""
    private = job.memory.get("private") if repository.private is None else repository.private
    known = {"private": private}
    if not job.full and bool(job.memory.get("private")) == bool(private):
        return Batch(remember=known)
    lists = dict.fromkeys(f"list {name}" for name in repository.lists)
    notes = _notes(job)
    due = {f"{_NOTE}{number}": note | {"due": True} for number, note in notes.items()}
    return Batch(
        remember={**known, **lists, **due},
        restricted=[note["key"] for note in notes.values() if private],
    )


def _progress(name: str, job: Job) -> Json:
    progress: Json = job.memory.get(f"list {name}", {})
    by_graphql = job.memory.get("list issues", {})
    if name == rest.LIST and not progress and not job.full and by_graphql.get("gaps") == []:
        return {"top": by_graphql["top"]}  # keep the richer copies that a token gave
    return progress


def _listed(record: Json, api: Api, job: Job, failures: Failures) -> Batch:
    number = record["number"]
    section = "discussions" if "/discussions/" in record.get("url", "") else "issues"
    note = job.memory.get(f"{_NOTE}{number}", {"key": "", "section": section})
    due = {f"{_NOTE}{number}": note | {"due": True}}
    try:
        complete = api.completed(record)
    except UnavailableError as error:
        return failures.report(f"#{number}", error).remembering(due)
    # It can go while being read. Whether for good is asked once the lists are done.
    batch = _read(complete, number, job) if complete else Batch(remember=due)
    return failures.succeeded(f"#{number}", batch)


def _unlisted(number: int, note: Json, api: Api, job: Job, failures: Failures) -> Batch:
    try:
        record = api.thread(number, note["section"])
    except UnavailableError as error:
        return failures.report(f"#{number}", error)
    # A transfer to another repository gives it a new number. Renaming the repository does not.
    if record and record["number"] == number:
        return failures.succeeded(f"#{number}", _read(record, number, job))
    return failures.succeeded(f"#{number}", _gone(number, note))


def _read(record: Json, number: int, job: Job) -> Batch:
    try:
        records = list(read_record(record))
    except InputError as error:
        return Batch(problems=[Problem(f"#{number}", str(error))])
    thread = next((found for found in records if isinstance(found, Thread)), None)
    if thread is None:
        return Batch(records=records)
    note = {
        "key": thread.key,
        "section": thread.url.split("/")[-2],
        "answer": (record.get("answer") or {}).get("id"),
    }
    # The key changes when a repository is renamed.
    old_key = job.memory.get(f"{_NOTE}{number}", note)["key"]
    gone = [old_key] if old_key != thread.key else []
    return Batch(records=records, gone=gone, remember={f"{_NOTE}{number}": note})


def _gone(number: int, note: Json) -> Batch:
    return Batch(gone=[note["key"]], remember={f"{_NOTE}{number}": None})


def _with_other_answer(api: Api, job: Job) -> set[int]:
    """Choosing an answer may not count as an update, so look until the numbers agree."""
    known = {number: note["answer"] for number, note in _notes(job).items() if note.get("answer")}
    current: dict[int, str] = {}
    for total, page in api.answers():
        current |= page
        if len(known | current) == total:
            break
    else:
        current = dict.fromkeys(known, "") | current
    return {number for number, answer in current.items() if known.get(number) != answer}


def _notes(job: Job) -> dict[int, Json]:
    named = job.memory.items()
    return {int(name[len(_NOTE) :]): note for name, note in named if name.startswith(_NOTE)}
