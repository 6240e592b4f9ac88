import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.conversations import ADVICE, ISSUE, TOPIC, VOTED, asked, said, thread_of

from knownfix.extract.findings import examine
from knownfix.extract.quotation import as_blocks, as_text
from knownfix.model.thread import Block

SEEDED = settings(derandomize=True, database=None, max_examples=150, deadline=None)
HISTORY = "The loader has a long history, and none of it matters much today. " * 7
MARKDOWN = st.text("`a \n", max_size=30)
PHRASES = [
    "That worked", "still fails", "now I get a new error", "Try this", "Fixed by #9", "dup of #3",
    "Update:", "solved here https://example.org/t/x/1", "@asker", "@helper", "\n\n", "\n```\n",
    "\nKeyError: 'a'\n", "\nKeyError: 'b'\n", "\n> ", "?", ". ", "\x01", "é", "I fixed it by going",
]  # fmt: skip
POSTS = st.builds(
    said,
    st.sampled_from(["asker", "helper", "other", ""]),
    st.lists(st.sampled_from(PHRASES), max_size=6).map(" ".join),
    reply_to=st.sampled_from(["", "1", "2", "3", "9"]),
    accepted=st.booleans(),
    role=st.sampled_from(["member", "bot"]),
)
MARKS = st.dictionaries(st.sampled_from("1234"), st.sampled_from(["fix", "not_fix"]), max_size=2)


def passages(*paragraphs, **fields):
    findings = examine(asked(said("helper", "\n\n".join(paragraphs), accepted=True, **fields)))
    return [passage.quotation.text for passage in findings.passages]


def test_a_short_post_is_quoted_whole_less_what_it_quotes():
    assert passages("> It fails.", "Run:", "```\nmake clean\n```") == [
        "Run:\n\n```\nmake clean\n```"
    ]


def test_a_long_post_is_cut_to_its_fix_with_every_command():
    rebuild = "\n".join(f"tool cache --rebuild part{n}" for n in range(40))
    steps = [
        "To fix this, you need to rebuild the cache:",
        f"```\n{rebuild}\n```",
        "Then restart the service:",
        "```\ntool restart\n```",
    ]
    assert passages(*[HISTORY] * 4, *steps, *[HISTORY] * 4)[0] == "\n\n".join(
        ["[…]", *steps, "[…]"]
    )


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["Hi Ana,", "Run ldconfig as root.", "Best regards,", "Bo Lind"],
        ["Hello @ana, thanks for the report. Run ldconfig as root.", "Bo"],
        [
            "Run ldconfig as root.",
            "On Tue, Mar 4, 2025 at 11:00 AM Ana <a@example.org>\nwrote:",
            "> Why?",
        ],
        [
            "Run ldconfig as root.",
            "—\nYou are receiving this because you are subscribed.\nUnsubscribe.",
        ],
    ],
    ids=["letter", "thanks", "quoted mail", "footer"],
)
def test_courtesies_and_a_mails_clutter_are_left_out(paragraphs):
    assert passages(*paragraphs) == ["Run ldconfig as root."]


def test_accepted_thanks_are_quoted_with_the_advice_that_they_are_for():
    thread = asked(said("helper", ADVICE), said("asker", "This worked, thanks!", accepted=True))
    assert examine(thread).fixes[0].text == f"This worked, thanks!\n\n{TOPIC}#2\n\n{ADVICE}"


def test_this_keeps_the_quotation_that_it_points_to():
    reply = "> parser = off\n\nThis line has to go."
    assert examine(asked(said("helper", reply, accepted=True))).fixes[0].text == reply


def test_one_huge_paragraph_is_cut_between_sentences():
    advice = "You need to set `a.b` to 1, and then try again."
    text = passages(f"{HISTORY * 9}{advice} {HISTORY * 9}")[0]
    assert advice in text
    assert len(text) < 1200


def test_a_cut_paragraph_keeps_its_lines_and_its_foreign_words():
    recipe = "To fix this, run:\ntool stop\ntool clean \\\n  --all\nЗатем перезапустите."
    assert recipe in passages(f"{HISTORY * 3}\n{recipe}")[0].replace("\n\n", "\n")


def test_the_address_behind_a_link_is_spelled_out():
    [fix] = examine(asked(said("helper", "Try [this guide](https://example.org/guide)."))).fixes
    assert fix.text == "Try this guide.\n\nhttps://example.org/guide"


@SEEDED
@given(prose=MARKDOWN, code=MARKDOWN.filter(str.strip))
def test_code_stays_code_and_prose_stays_prose(prose, code):
    blocks = as_blocks(as_text([Block("prose", prose), Block("code", code), Block("prose", prose)]))
    assert [block.text for block in blocks if block.kind == "code"] == [code.strip("\n")]


@SEEDED
@given(
    posts=st.lists(POSTS, min_size=1, max_size=7), marks=MARKS, url=st.sampled_from([TOPIC, ISSUE])
)
def test_any_thread_gives_fixes_for_its_own_errors_only(posts, marks, url):
    findings = examine(thread_of(*posts, url=url, state="closed"), marks)
    signatures = {error.signature for error, _ in findings.errors}
    for fix in findings.fixes:
        assert signatures.issuperset(fix.signatures)
        assert marks.get(str(fix.post), "fix") == "fix"
        assert 0 <= fix.confidence <= 1


@pytest.mark.parametrize(
    ("lead", "is_kept"),
    [("The manual says:", True), ("Ann wrote:", False), ("Am 3. Mai um 10:02 schrieb Ann:", False)],
)
def test_a_quotation_that_an_answer_leads_up_to_is_part_of_it(lead, is_kept):
    reply = said("helper", f"{lead}\n\n> The parser is an extra.\n\n{ADVICE}", accepted=True)
    [fix] = examine(asked(reply)).fixes
    assert ("> The parser is an extra." in fix.text) == is_kept


def test_an_answer_written_for_votes_keeps_its_opening():
    body = "\n\n".join(["The parser is an extra now.", *[HISTORY] * 5, ADVICE])
    [fix] = examine(asked(said("helper", body, accepted=True), url=VOTED)).fixes
    assert fix.text.startswith("The parser is an extra now.")
    assert fix.text.endswith(ADVICE)
