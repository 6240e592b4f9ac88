from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from support.mails import Letter, findings_in, joined, mbox_of, names_in

from knownfix.model.thread import Post, Source, Thread
from knownfix.store.connection import writable
from knownfix.store.merge import merge, without_message
from knownfix.store.save import Outcomes, save_all, withdraw
from knownfix.store.threads import load_thread, thread_ids

NAMES = "abcdefg"


def order_of(*letters):
    return [names_in(thread) for thread in joined(findings_in(mbox_of(*letters)))]


def stored(db):
    return [load_thread(db.conn, thread_id) for thread_id in thread_ids(db.conn)]


def topic(*posts, **fields):
    source = Source("example.org", "discourse")
    return Thread(key="t/1", source=source, url="", title="Build fails", posts=posts, **fields)


def post(number, **fields):
    return Post(key=str(number), number=number, url="", **{"body": "", "markup": "html"} | fields)


def test_a_reply_follows_its_parent_whatever_the_clocks_say():
    letters = [Letter("q"), Letter("a", "2024-05-09", "q"), Letter("thanks", "1999-01-01", "a")]
    assert order_of(*letters, Letter("b", "2024-05-08", "q")) == [["q", "b", "a", "thanks"]]


def test_a_reply_loop_ends():
    loop = [Letter("a", parent="c"), Letter("b", parent="a"), Letter("c", parent="b")]
    assert order_of(*loop, Letter("self", parent="self")) == [["a", "b", "c"], ["self"]]


def test_a_chain_of_ten_thousand_replies_is_one_thread():
    chain = [Letter(f"m{n}", parent=f"m{n - 1}") for n in range(10_000)]
    assert order_of(*reversed(chain)) == [[letter.name for letter in chain]]


def test_a_late_parent_joins_two_stored_threads(db_path):
    middle = Letter("b", "2024-05-07", "a")
    with writable(db_path) as db, db.atomic():
        save_all(db, findings_in(mbox_of(Letter("a"), Letter("c", "2024-05-08", "b", "Other"))))
        assert len(stored(db)) == 2
        save_all(db, findings_in(mbox_of(middle)))
        assert [(t.title, names_in(t)) for t in stored(db)] == [("Build fails", ["a", "b", "c"])]


def test_a_withdrawn_message_leaves_its_thread(db_path):
    with writable(db_path) as db, db.atomic():
        save_all(db, findings_in(mbox_of(Letter("a"), Letter("spam", parent="a"))))
        withdraw(db, "mid:spam@example.org", Outcomes())
        (thread,) = stored(db)
    assert names_in(thread) == ["a"]
    assert without_message(thread, "mid:a@example.org") is None


@st.composite
def shuffled_letters(draw):
    """Any parents, loops and missing ones included, any dates, and some letters twice."""
    days = st.sampled_from(["2024-05-06", "2024-05-07", "2024-05-08"])
    parents = st.sampled_from(["", "lost", *NAMES])
    letters = [Letter(name, draw(days), draw(parents), f"About {name}") for name in NAMES]
    return letters, draw(st.permutations(letters + letters[:2]))


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(shuffled_letters())
def test_any_order_of_adding_gives_the_same_threads(tmp_path_factory, case):
    letters, shuffled = case
    folder = tmp_path_factory.mktemp("orders")
    with writable(folder / "a.db") as at_once, writable(folder / "b.db") as singly:
        with at_once.atomic(), singly.atomic():
            save_all(at_once, findings_in(mbox_of(*letters)))
            for piece in findings_in(mbox_of(*shuffled)):
                save_all(singly, [piece])
            again = save_all(singly, findings_in(mbox_of(*shuffled)))
        assert stored(singly) == stored(at_once)
        assert set(again) == {"unchanged"}


def test_a_copy_without_dates_keeps_the_stored_ones():
    dated = topic(post(1, created_at="2024-05-06T10:00:00Z"))
    merged = merge([dated], [topic(post(1, body="edited"))], current=True)
    assert merged.posts == (replace(dated.posts[0], body="edited"),)


def test_a_saved_page_takes_nothing_from_a_fuller_copy():
    answer = post(2, accepted=True, role="staff", reply_to="1")
    merged = merge(
        [topic(post(1), answer, state="closed")], [topic(post(2), partial=True)], current=False
    )
    assert (merged.posts, merged.state) == ((post(1), answer), "closed")


def test_a_whole_copy_can_take_a_mark_and_a_post_away():
    merged = merge(
        [topic(post(1), post(2, accepted=True), post(3))], [topic(post(1), post(2))], current=True
    )
    assert merged.posts == (post(1), post(2))
