import pytest

from knownfix.markup.mail import attachment_heading, mail_blocks

ERROR = "ld: cannot find -lwidget"


def kinds(body):
    return [(block.kind, block.text) for block in mail_blocks(body)]


@pytest.mark.parametrize(
    "quoted",
    [
        f"On Mon, 6 May 2024, Asker wrote:\n> {ERROR}",
        f"On Mon, May 6, 2024 at 10:00 AM Asker <asker@example.org>\nwrote:\n\n>> {ERROR}",
        f"Am 06.05.24 um 10:00 schrieb Asker:\n> > {ERROR}",
        f"On 6 May 2024 at 10:00, Asker wrote:\n| {ERROR}",
        f"2024-05-06 10:00 GMT+02:00 Asker <asker at example.org>:\n> {ERROR}",
        f"? Mon, 6 May 2024 10:00:00 +0200\nAsker <asker at example.org> ?????:\n\n> {ERROR}",
        f">>>>> Asker writes:\n    Asker> {ERROR}",
        f"On Mon, 6 May 2024, Asker wrote:\n[...]\n> {ERROR}",
        f"On Mon, 6 May 2024, Asker wrote:\n\n{ERROR}",
        f"-----Original Message-----\nFrom: Asker\nSent: Monday\nSubject: Build\n\n{ERROR}",
        f"{'_' * 32}\nFrom: Asker\nSent: Monday\nTo: builders\n\n{ERROR}",
        f"Von: Asker\nGesendet: Montag\nBetreff: Build\n{ERROR}".replace("ld:", "\nld:"),
        f"Le 06/05/2024 ? 10:00, Asker a ?crit?:\n> {ERROR}",
        f"El lun., 6 may. 2024 a las 10:00, Asker\n(<asker at example.org>) escribi?:\n> {ERROR}",
        f"On Mon, May 6, 2024 at 10:00 AM Asker\n\n<\nmailto:asker@example.org\n> wrote:\n\n{ERROR}",
        f"*From:* Asker\n\n*Sent:* Monday\n\n*To:* builders\n\n*Subject:* Build\n\n{ERROR}",
        f"Gesendet:?Montag\nVon:?Asker\nAn:?one, two,\nthree\nBetreff:?Build\n\n{ERROR}",
        f"-------- Urspr?ngliche Nachricht --------Von: Asker Datum: 06.05.24\n\n{ERROR}",
        f"  On Mon, May 6, 2024 at 10:00, Asker<asker at example.org> wrote:   So\n{ERROR}",
        f"Od: Asker <asker at example.org>\nOdesl?no: 6 May\nKomu: builders\n\n{ERROR}",
        f"| When I build it, it says\n| {ERROR}",
        f"Asker> When I build it, it says\nAsker> {ERROR}",
        f"---------- Forwarded message ---------\n\n{ERROR}",
    ],
)
def test_quoted_words_are_kept_as_a_quote(quoted):
    own, (kind, text) = kinds(f"You need the library.\n\n{quoted}\n")
    assert own == ("prose", "You need the library.")
    assert (kind, text.splitlines()[-1]) == ("quote", ERROR)
    assert "wrote" not in text and "From:" not in text


def test_an_interleaved_reply_keeps_its_order():
    body = "On 6 May 2024, Asker wrote:\n<snip>\n> Why?\n\nIt is old.\n> And then?\nYou upgrade it."
    assert kinds(body) == [
        ("quote", "Why?"),
        ("prose", "It is old."),
        ("quote", "And then?"),
        ("prose", "You upgrade it."),
    ]


def test_a_reply_below_an_unmarked_quote_is_not_lost():
    assert ("prose", "You upgrade it.") in kinds(
        "On 6 May 2024, Asker wrote:\nWhy?\n\nYou upgrade it."
    )


def test_what_a_tool_said_is_not_an_attribution():
    assert kinds("Hello,\n\nthe compiler said:\n\nerror: no input files")[-2:] == [
        ("prose", "the compiler said:"),
        ("code", "error: no input files"),
    ]


def test_the_tail_of_a_wrapped_quote_stays_in_it():
    long = "undefined reference to the function that opens a widget, in the shared"
    assert kinds(f"> {long}\nlibrary\n> here") == [("quote", f"{long}\nlibrary\nhere")]


@pytest.mark.parametrize(
    "session",
    [
        "> library(widget)\nError in library(widget) : there is no package called 'widget'",
        "> x <- widget(1,\n+   2)\n> x\n[1] 3",
        ">>> import widget\nModuleNotFoundError: No module named 'widget'",
        "> Task :compileJava FAILED",
    ],
)
def test_a_prompt_is_not_a_quote_mark(session):
    assert kinds(f"This is what I see:\n\n{session}\n")[1:] == [("code", session)]


def test_a_quoted_session_is_a_quote():
    body = "Asker wrote:\n> > library(widget)\n> Error: no widget\n\nYou have to install it."
    assert kinds(body)[0] == ("quote", "library(widget)\nError: no widget")


@pytest.mark.parametrize(
    "clutter",
    [
        "-- \nMaintainer\nError: coffee not found",
        "--\nMaintainer",
        "Sent from my phone",
        "*****\nThis e-mail is confidential. If you are not the\nintended recipient, delete it.",
        "The information in this message is intended only for the ...{{dropped:14}}",
        "Diese E-Mail ist vertraulich. Haben Sie sie irrt?mlich erhalten, l?schen Sie sie.",
        "CAUTION: This email originated from outside the company. Do not click links.",
        "\t[[alternative HTML version deleted]]",
        f"{'_' * 47}\nBuilders mailing list\nbuilders at example.org\nhttps://example.org/listinfo/builders",
        "-- \nMaintainer\n\n-- \nTo UNSUBSCRIBE, email to builders-request@example.org",
        "-------------- next part --------------\nA non-text attachment was scrubbed...\n"
        "Name: build.log\nType: text/x-log\nSize: 12 bytes\nDesc: not available\nURL: <https://example.org/a>",
        "-----BEGIN PGP SIGNATURE-----\n\nAAAA\n-----END PGP SIGNATURE-----",
    ],
)
def test_signatures_footers_and_notices_are_left_out(clutter):
    assert kinds(f"You upgrade it.\n\n{clutter}\n") == [("prose", "You upgrade it.")]


def test_a_signature_ends_where_the_quote_below_it_starts():
    body = f"You upgrade it.\n-- \nMaintainer\n\nAsker wrote:\n> {ERROR}"
    assert kinds(body) == [("prose", "You upgrade it."), ("quote", ERROR)]


def test_a_business_card_needs_no_dashes():
    body = "You upgrade it.\n\nRegards\nBo Lind\nHead of Tools\nphone: 555 0100 | example.org"
    assert kinds(body) == [("prose", "You upgrade it."), ("prose", "Regards")]


@pytest.mark.parametrize(
    "own",
    [
        "This message only shows for privileged users.",
        "Thanks\nBo\nExample University\nPS: you also need the headers.",
        "| DEBUG: Executing do_compile\n| error: you need a newer compiler",
        "| name | what I got |\n| ld | 2.40 |",
        "From: README.md\nStatus: 404\nMessage: Not Found",
        "Date: Mon, 06 May 2024\nContent-Type: text/html\nServer: nginx",
    ],
)
def test_what_only_looks_like_clutter_or_a_quote_is_kept(own):
    blocks = mail_blocks(f"You upgrade it.\n\n{own}")[1:]
    assert "\n".join(block.text for block in blocks if block.kind != "quote") == own


def test_dashes_before_a_log_are_no_signature():
    assert ERROR in mail_blocks(f"The log is:\n--\n{ERROR}")[-1].text


def test_an_attached_log_is_code_even_after_a_signature():
    body = f"See it.\n-- \nAsker\n\n{attachment_heading('build.log')}\n> step 1\n{ERROR}\n"
    assert kinds(body) == [("prose", "See it."), ("code", f"> step 1\n{ERROR}")]


@pytest.mark.parametrize(
    "typed",
    [
        "root@box:~# make",
        "[me@box src]$ make",
        "undefined reference to `memcpy@GLIBC_2.14'",
        "git@example.org: Permission denied (publickey).",
        "git clone git@example.org:team/widget.git",
        "I had a look at setup.py: it is at fault.",
    ],
)
def test_at_signs_that_the_archive_hid_come_back(typed):
    assert mail_blocks(typed.replace("@", " at "))[0].text == typed
