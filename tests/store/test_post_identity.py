"""A post is the same post in every copy of its thread, and keeps its marks and its id."""

from contextlib import closing
from dataclasses import replace
from itertools import permutations

import pytest
from support.communities import issue, topic

from knownfix.ingest.decisions import mark
from knownfix.store.connection import readable, writable
from knownfix.store.save import Outcomes, save_all
from knownfix.store.threads import load_marks, load_post_ids, load_thread

TOPIC = "https://forum.example.org/t/a-slug/1"
WORDS = (
    "It fails on import.",
    "Buy pills.",
    "Our customer is Acme.",
    "Install the extra.",
    "Thanks!",
)
WHOLE = topic(1, *(f"<p>{words}</p>" for words in WORDS))


def record(*numbers, whole=WHOLE, **fields):
    """The site's own record, with only these posts."""
    posts = tuple(whole.posts[number - 1] for number in numbers)
    return replace(whole, **{"posts": posts, "updated_at": posts[-1].created_at} | fields)


def copied(*numbers, **post_fields):
    """The same posts as text from a screen, which counts them from 1."""
    posts = tuple(
        replace(
            WHOLE.posts[number - 1],
            key=str(place),
            number=place,
            url=f"{TOPIC}/{place}",
            body=WORDS[number - 1],
            markup="text",
            **post_fields,
        )
        for place, number in enumerate(numbers, 1)
    )
    return replace(WHOLE, posts=posts, updated_at=posts[-1].created_at, partial=True)


def add(db_path, *runs):
    """Add each copy in a run of its own. Returns the last run's outcomes."""
    for copy in runs:
        outcomes = Outcomes()
        with writable(db_path) as db, db.atomic():
            save_all(db, copy if isinstance(copy, list) else [copy], outcomes=outcomes)
    return outcomes


def stored(db_path, load=load_thread):
    with closing(readable(db_path)) as conn:
        return load(conn, 1)


def numbers(db_path):
    return [post.number for post in stored(db_path).posts]


@pytest.mark.parametrize(
    "shown", [{}, {"created_at": ""}, {"author": ""}, {"author": "", "created_at": ""}]
)
def test_marks_and_ids_follow_their_posts_from_copied_text_to_the_record(db_path, shown):
    add(db_path, copied(1, 3, 4, **shown))
    ids = stored(db_path, load_post_ids)
    mark(db_path, f"{TOPIC}/2", "hide")
    mark(db_path, f"{TOPIC}/3", "fix")
    assert add(db_path, record(1, 3, 4)).warnings == []
    assert stored(db_path, load_marks) == {"3": "hide", "4": "fix"}
    assert stored(db_path, load_post_ids) == {"1": ids["1"], "3": ids["2"], "4": ids["3"]}
    assert numbers(db_path) == [1, 4]


def test_a_mark_whose_post_has_gone_is_reported_and_passes_to_no_other(db_path):
    add(db_path, copied(1, 3, 4))
    mark(db_path, f"{TOPIC}/2", "fix")
    [warning] = add(db_path, record(1, 2, 4)).warnings
    assert warning == f"{TOPIC} no longer has post 2 by asker, so its --fix mark is lost."
    assert stored(db_path, load_marks) == {}


def test_copied_text_changes_nothing_in_the_record(db_path):
    whole = record(1, 4, 5, tags=("python",))
    assert add(db_path, whole, copied(1, 4, 5)).counts == {"unchanged": 1}
    assert add(db_path, copied(1, 2, 4)).counts == {"unchanged": 1}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_copies_in_any_order_give_each_post_once(db_path, order):
    copies = [record(1, 3), copied(1, 3, 4), copied(1, 4, 5)]
    add(db_path, *(copies[index] for index in order))
    posts = stored(db_path).posts
    assert [post.body.removeprefix("<p>")[:3] for post in posts] == ["It ", "Our", "Ins", "Tha"]
    assert [post.url for post in posts] == [f"{TOPIC}/{number}" for number in (1, 3, 4, 5)]


def test_a_mark_follows_its_post_between_two_copied_texts(db_path):
    add(db_path, copied(1, 4))
    mark(db_path, f"{TOPIC}/2", "fix")
    add(db_path, copied(1, 3, 4))
    marks = stored(db_path, load_marks)
    assert [marks.get(post.key) for post in stored(db_path).posts] == [None, None, "fix"]


def test_a_mark_follows_a_comment_that_has_no_id(db_path):
    def export(*places):
        whole = record(*places, whole=issue(1, *WORDS))
        comments = (
            replace(post, key=str(number), number=number, url=whole.url)
            for number, post in enumerate(whole.posts[1:], 2)
        )
        return replace(whole, posts=(whole.posts[0], *comments))

    add(db_path, export(1, 2, 3, 4))
    mark(db_path, f"{export(1).url}#post-3", "hide")
    add(db_path, export(1, 3, 4, 5))
    assert [post.body for post in stored(db_path).posts] == [WORDS[0], WORDS[3], WORDS[4]]


def test_a_deleted_posts_id_is_never_given_out_again(db_path):
    add(db_path, record(1, 2))
    add(db_path, record(1, 3))
    assert stored(db_path, load_post_ids) == {"1": 1, "3": 3}


def with_newcomer():
    last = replace(WHOLE.posts[2], author="newcomer")
    return record(1, 2, 3, posts=(*WHOLE.posts[:2], last))


def test_an_undated_copy_loses_no_post_to_a_dated_one(db_path):
    undated = tuple(replace(post, created_at="") for post in WHOLE.posts[:3])
    add(db_path, replace(WHOLE, posts=undated), record(1, 2))
    assert numbers(db_path) == [1, 2, 3]


def test_an_export_from_before_the_only_reply_leaves_it(db_path):
    add(db_path, record(1, 2), record(1))
    assert numbers(db_path) == [1, 2]


@pytest.mark.parametrize(
    "runs",
    [
        [record(1, 2, 3), record(1, 2)],
        [record(1, 2, 3), record(1)],
        [with_newcomer(), record(1, 2)],
        [record(1, 2, 3, updated_at=WHOLE.created_at), record(1, 2)],
        [record(1, 2, 3), [record(1, 2, 3), record(1)]],
    ],
)
def test_an_older_export_deletes_nothing(db_path, runs):
    add(db_path, *runs)
    assert numbers(db_path) == [1, 2, 3]


def test_a_post_missing_before_the_last_was_deleted_whichever_copy_comes_first(tmp_path):
    for order in (1, -1):
        add(tmp_path / f"{order}.db", *[record(1, 2, 3), record(1, 3)][::order])
        assert numbers(tmp_path / f"{order}.db") == [1, 3]


@pytest.mark.parametrize("dated", [True, False])
def test_an_export_with_no_date_goes_by_its_posts(db_path, dated):
    whole = issue(1, *WORDS)
    first = record(1, 2, whole=whole) if dated else record(1, 2, whole=whole, updated_at="")
    assert add(db_path, first, record(1, 2, 3, whole=whole, updated_at="")).warnings == []
    [warning] = add(db_path, record(1, whole=whole, updated_at="")).warnings
    assert "kept the fuller" in warning
    assert numbers(db_path) == [1, 2, 3]


@pytest.mark.parametrize(("order", "warnings"), [(1, 1), (-1, 0)])
def test_with_tied_dates_an_accepted_mark_stays(db_path, order, warnings):
    solved = record(1, 2, whole=topic(1, *(post.body for post in WHOLE.posts), accepted=2))
    assert len(add(db_path, *[solved, record(1, 2)][::order]).warnings) == warnings
    assert [post.accepted for post in stored(db_path).posts] == [False, True]
