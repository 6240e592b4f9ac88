"""The advice of an answer: which passages are shown, with what evidence, and the verdict."""

from datetime import date, timedelta

import pytest
from support.issues import FULL_DISK, NO_SYMBOL, NO_YAML, failing, issue, solved, url_of

from knownfix import InputError

ATLAS = "RuntimeError: the glyph atlas overflowed its spillway while packing kerning pairs"
INSTALL = "You need to install the parser:\n\n```\npip install pyyaml\n```"


def days_ago(days):
    return (date.today() - timedelta(days=days)).isoformat()


def mended(number, error, day, **details):
    return failing(number, error, "Fixed by #90.", day=day, state="closed", **details)


def test_the_advice_is_quoted_and_not_the_thanks_that_were_accepted(known_of):
    thread = failing(
        1, NO_YAML, "Which version is this?", INSTALL, ("asker", "Thanks, that worked!")
    )
    answer = known_of(thread).similar(NO_YAML)
    [advice] = answer.advice
    assert (answer.verdict, advice.text, advice.url) == (
        "fixed",
        INSTALL,
        f"{url_of(1)}#issuecomment-2",
    )
    assert (advice.evidence, advice.confirmation) == ("confirmed", "Thanks, that worked!")


def test_advice_that_nobody_confirmed_is_shown_and_is_no_fix(known_of):
    answer = known_of(failing(1, NO_YAML, INSTALL)).similar(NO_YAML)
    assert (answer.verdict, [one.evidence for one in answer.advice]) == ("reported", ["suggested"])


def test_threads_that_say_the_same_are_one_remedy_with_the_evidence_of_all(known_of):
    command = "export GLYPH_SPILLWAY_SIZE=4096"
    again = f"You need to run this first:\n\n```\n{command}\n```"
    other = "Try downgrading the font package to `fontkit==1.9`, which packs them differently."
    known = known_of(
        solved(1, ATLAS, command),
        solved(2, ATLAS, command),
        failing(3, ATLAS, again),
        failing(4, ATLAS, other),
    )
    first, second = known.similar(ATLAS).advice
    assert (command in first.text, second.text) == (True, other)
    assert sorted(first.threads) == [url_of(1), url_of(2), url_of(3)]
    assert sorted(first.confirmed_in) == [url_of(1), url_of(2)]


def test_each_error_of_a_thread_leads_with_its_own_advice(known_of):
    further = ("asker", f"That got me further, but now I get a new error:\n\n```\n{FULL_DISK}\n```")
    make_room = "You need to point `TMPDIR` at a larger disk."
    known = known_of(failing(1, NO_YAML, INSTALL, further, make_room, ("asker", "That worked!")))
    assert known.similar(NO_YAML).advice[0].text == INSTALL
    assert known.similar(FULL_DISK).advice[0].text == make_room


def test_a_reply_that_only_points_elsewhere_gives_way_to_what_it_points_to(known_of):
    elsewhere = issue(1, "My script cannot read its settings.", INSTALL, title="Reading settings")
    known = known_of(elsewhere, failing(2, NO_YAML, f"The solution is here: {url_of(1)}"))
    assert [one.text for one in known.similar(NO_YAML).advice] == [INSTALL]


def test_a_name_does_not_matter_where_all_names_got_the_same_advice(known_of):
    line = "NameError: no visible binding for the global variable '{}'"
    command = "declare_globals --from-data"
    threads = [
        solved(n, line.format(name), command) for n, name in enumerate(("cut", "depth", "hue"), 1)
    ]
    advice = known_of(*threads).similar(line.format("carat")).advice[0]
    assert (command in advice.text, advice.other_name) == (True, True)


@pytest.mark.parametrize(("age", "verdict"), [(100, "fixed"), (2000, "reported")])
def test_a_change_of_years_ago_is_history(known_of, age, verdict):
    answer = known_of(mended(1, ATLAS, days_ago(age))).similar(ATLAS)
    assert (answer.verdict, answer.advice[0].history) == (verdict, verdict != "fixed")


def test_advice_stands_above_a_change_that_is_history(known_of):
    workaround = "Declare the view as `const int[:]`, so that it takes a read-only buffer."
    thread = failing(
        1, ATLAS, workaround, day="2018-01-01", state="closed", milestone={"title": "0.28"}
    )
    assert known_of(thread).similar(ATLAS).advice[0].text == workaround


def test_a_release_that_does_not_fit_the_others_is_a_typo(known_of):
    releases = [*(f"0.29.{patch}" for patch in range(8)), "3.0.1", "3.0.2", "2.29.32"]
    known = known_of(*(
        failing(number, NO_SYMBOL, state="closed", milestone={"title": release})
        for number, release in enumerate(releases, 1)
    ))  # fmt: skip
    assert [known.thread(url_of(n))["fixes"][0]["fixed_in"] for n in (10, 11)] == ["3.0.2", ""]


def test_a_fix_for_a_side_error_does_not_make_the_verdict(known_of):
    answer = known_of(solved(1, NO_YAML)).similar(f"{ATLAS}\n{NO_YAML}")
    main = answer.errors[0].line
    assert answer.advice[0].asked == NO_YAML
    assert answer.verdict == ("fixed" if main == NO_YAML else "reported")


def test_a_moderators_fix_comes_first(known_of):
    known = known_of(solved(1, ATLAS), failing(2, ATLAS, "It was the font, in the end."))
    known.mark(f"{url_of(2)}#issuecomment-1", "fix")
    answer = known.similar(ATLAS)
    assert (answer.verdict, answer.advice[0].evidence) == ("fixed", "moderator")


def test_only_with_a_fix_only_removes(known_of):
    known = known_of(solved(1, ATLAS), failing(2, ATLAS, INSTALL), solved(3, FULL_DISK))
    for text in ATLAS, ATLAS.replace("kerning pairs", "icons"), "glyph atlas":
        whole, filtered = known.similar(text), known.similar(text, fixed=True)
        assert filtered.verdict != "fixed" or whole.verdict == "fixed"
        assert {one.url for one in filtered.advice} <= {one.url for one in whole.advice}


def test_an_unknown_error_says_what_was_searched(known_of):
    answer = known_of(solved(1, NO_YAML), solved(2, FULL_DISK, day="2024-05-02")).similar(ATLAS)
    assert (answer.verdict, answer.advice) == ("unknown", ())
    assert answer.to_json()["searched"] == [
        {"source": "tools/widget", "threads": 2, "until": "2024-05-02T10:00:00Z", "sections": 0}
    ]


def test_picking_an_error_that_the_text_lacks_is_refused(known_of):
    with pytest.raises(InputError, match="no error with the signature"):
        known_of(solved(1, NO_YAML)).similar(NO_YAML, error="no such")


def test_a_question_is_searched_without_the_users_own_name(known_of):
    title = "No visible binding for global variable"
    advice = "You need to declare it with `globalVariables()`."
    known = known_of(issue(1, "What does this note mean?", advice, title=title), solved(2, NO_YAML))
    assert known.similar("no visible binding for global variable ‘carat’").advice[0].text == advice


def test_advice_that_many_names_got_is_given_for_a_name_that_nobody_had(known_of):
    line = "error: A '{}' is not a registered object"
    names = ("DarcyFlow", "InflowRate", "HeatSink", "SplitField", "WallLaw", "PoreSize")
    threads = [
        solved(n, line.format(name), "make clobberall && make") for n, name in enumerate(names, 1)
    ]
    others = [issue(n, "How do I refine the mesh?", title=f"Mesh {n}") for n in range(10, 70)]
    advice = known_of(*threads, *others).similar(line.format("MyKernel")).advice[0]
    assert ("clobberall" in advice.text, advice.other_name, len(advice.threads)) == (True, True, 6)


def test_a_moderators_fix_is_not_imposed_on_another_error(known_of):
    known = known_of(failing(1, ATLAS, "It was the font, in the end.", title=ATLAS))
    known.mark(f"{url_of(1)}#issuecomment-1", "fix")
    assert all(one.chance < 1 for one in known.similar(ATLAS.replace("pairs", "rows")).advice)
