"""Errors as they really arrive: prefixed, quoted, wrapped, flattened or inside a sentence."""

import textwrap

import pytest

from knownfix.extract.errors import clean_text, errors_in_blocks, find_errors
from knownfix.model.thread import Block

DISK = "OSError: [Errno 28] No space left on device"


def signatures(text):
    return [error.signature for error in find_errors(text)]


@pytest.mark.parametrize(
    "prefix",
    [
        "2026-03-02T09:00:01.1234567Z ",
        "build\tRun tests\t2026-03-02T09:00:01.1234567Z ",
        "[09:00:01] ",
        "> > ",
        "       > ",
        "shop-1.0> ",
        "[1/0/4 built] building shop-1.0 (buildPhase): ",
        "#7 12.34 ",
        "web_1  | ",
        "[rank3]: ",
        "(Worker pid=812) ",
        "Mar  3 10:00:01 host shop[812]: ",
        "      ",
        "\x1b[1;31m",
        " 10%|#  |\r 90%|## |\r",
    ],
)
def test_a_prefix_is_no_part_of_the_line(prefix):
    [error] = find_errors(f"{prefix}starting\n{prefix}{DISK}\n")
    assert (error.line, error.signature, error.line_number) == (DISK, DISK, 2)


@pytest.mark.parametrize(
    "sentence",
    [
        f"But {DISK} sounds like a full disk to me",
        f"It stops with “{DISK}” every time.",
        f"I get `{DISK}` on both machines.",
        f"```{DISK}```",
        f"**{DISK}**",
        f"{DISK}</code>",
        f"{DISK}. I am looking into it.",
        f"I rebuilt everything from scratch and found {DISK}. What now?",
        f"The log says {DISK}. What now?",
    ],
)
def test_an_error_in_a_sentence(sentence):
    [error] = find_errors(sentence)
    assert error.line == error.signature == DISK


def test_a_sentence_goes_on_after_an_unknown_message():
    assert signatures("I keep getting KeyError: 'colour' when I start it") == ["KeyError: 'colour'"]


@pytest.mark.parametrize("width", [60, 66, 72, 78])
@pytest.mark.parametrize("mark", ["", "> "])
@pytest.mark.parametrize(
    "message",
    [
        "RuntimeError: the shelf that was chosen for this cart cannot carry more than its stated load, so the order was put back",
        "ImportError: cannot import name 'weigh_cart' from partially initialized module 'shop.scales' (most likely due to a circular import)",
        "/home/asker/shop/src/cart.cpp:(.text+0x1a): undefined reference to `weigh_the_cart'",
        "./shop: error while loading shared libraries: libcart.so.1: cannot open shared object file: No such file or directory",
        "shop: /home/asker/shop/src/cart.cpp:41: int pay(): Assertion `shelf != nullptr' failed.",
        "src/cart.cpp:41:17: error: no matching function for call to 'Shelf::place(const Cart&, std::vector<int>&, bool)'",
    ],
)
def test_a_message_wrapped_by_a_mail_client(message, mark, width):
    wrapped = textwrap.indent(textwrap.fill(message, width), mark)
    assert signatures(f"{wrapped}\n\nRegards") == signatures(message)


@pytest.mark.parametrize(
    "following",
    [
        "gcc -c shelf.c",
        "note: the shelf was declared on the line above",
        "<anon>:3 let top = shelf;",
        "/lib/libshop.so(pay+0x1c)[0x4011aa]",
        "/home/asker/shop",
        "11 Nonlinear residual",
        "shelf.Widen(4)",
    ],
)
def test_the_next_line_of_a_log_is_not_joined(following):
    message = "ValueError: the shelf that was chosen for this cart is too narrow"
    assert signatures(f"{message}\n{following}") == [message]


def test_a_traceback_flattened_on_one_line():
    flat = f'Traceback (most recent call last): File "a.py", line 1, in save {DISK} During handling of it'
    assert signatures(flat) == [DISK]


def test_a_mail_flattened_with_its_quote_marks():
    flat = "The asker writes: > Hello, >> it ends with OSError: [Errno 28] No space >> left on device and I am stuck > Regards"
    assert signatures(flat) == [DISK]


def test_cleaning_keeps_every_line_in_its_place():
    assert clean_text("\ufeff> a\x00\r\n\r\n1%\r2%\r\n“b” –c") == 'a\n\n2%\n"b" --c'


def test_an_error_that_stands_only_in_a_quote():
    [error] = errors_in_blocks([Block("prose", "Free some space."), Block("quote", DISK)])
    assert (error.signature, error.line_number) == (DISK, 3)


def test_sounding_like_failure_counts_in_code_but_not_in_prose():
    text = "Unable to reach the top shelf"
    assert errors_in_blocks([Block("prose", text)]) == []
    assert [error.line for error in errors_in_blocks([Block("code", text)])] == [text]


def test_a_quotation_ends_the_message_inside_it():
    [error] = find_errors("That page had a `Uncaught TypeError: no shelf` error, and was blank.")
    assert error.line == "TypeError: no shelf"


def test_a_heading_of_failures_counts_in_code_but_not_in_prose():
    text = "Failures:\nthe cart pays twice"
    assert errors_in_blocks([Block("prose", text)]) == []
    assert errors_in_blocks([Block("code", text)])[0].line == "the cart pays twice"


def test_what_the_writer_ignored_is_not_what_the_program_ignored():
    blocks = [Block("prose", "After skipping that step:"), Block("code", "KeyError: 'colour'")]
    later = [Block("code", "error: shelf 4 is too narrow")]
    assert errors_in_blocks(blocks + later)[0].line == "KeyError: 'colour'"


def test_a_guess_counts_in_a_post_as_it_does_in_a_paste():
    output = "\n".join(["shelver: unable to reach the top shelf", *["copied a part"] * 12])
    introduction = Block("prose", "Hello.\nIt worked last week.\nThis is the output.")
    [error] = errors_in_blocks([introduction, Block("code", output)])
    assert [error.signature] == [found.signature for found in find_errors(output)]
