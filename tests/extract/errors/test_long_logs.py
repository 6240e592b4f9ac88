import random

import pytest

from knownfix.extract.errors import find_errors, scan_log, scanner
from knownfix.extract.errors.ranking import MOST_ERRORS

DISK = "OSError: [Errno 28] No space left on device"


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(scanner, "WINDOW_CHARACTERS", 3000)


def build_log():
    lines = []
    for number in range(40):
        lines += [f"copied part {part}" for part in range(number * 3)]
        lines += ["Traceback (most recent call last):", f'  File "a.py", line 1, in step_{number}']
        lines += [f"KeyError: 'shelf_{number}'", "$ ./next"]
    return "\r\n".join(lines)


@pytest.mark.parametrize("size", [1, 7, 1000, 10**6])
def test_neither_chunks_nor_windows_change_the_result(size, request):
    log = build_log()
    whole = find_errors(log)
    request.getfixturevalue("small_windows")
    assert len(whole) == 40
    assert scan_log(log[start : start + size] for start in range(0, len(log), size)) == whole


def test_a_flood_of_distinct_errors_is_cut_and_hides_no_unusual_one():
    flood = [f"error: shelf_{number} is too narrow\n" for number in range(6000)]
    errors = scan_log([*flood[:3000], f"{DISK}\n", *flood[3000:]])
    assert len(errors) <= MOST_ERRORS
    assert 3001 in [error.line_number for error in errors if error.line == DISK]


def test_the_least_telling_errors_are_forgotten_on_the_way(small_windows):
    flood = (f"error: shelf_{number} is too narrow\n" for number in range(9000))
    errors = scan_log([*flood, f"{DISK}\n"])
    assert len(errors) == MOST_ERRORS
    assert [error.line_number for error in errors[:10] if error.line == DISK] == [9001]


def test_an_error_at_the_end_of_an_endless_line():
    assert [error.signature for error in find_errors("x" * 3_000_000 + " " + DISK)] == [DISK]


def test_an_error_after_junk():
    junk = random.Random(1).randbytes(200_000).decode("utf-8", "surrogateescape")
    error = find_errors(f"{junk}\n\x00{DISK}\ud800\n")[0]
    assert error.line == DISK


@pytest.mark.parametrize(
    "unit", ["/", "a/", "a.", "a: ", "[", "> ", "1", " ", "Error in a(", "C:\\a b", "\x1b]"]
)
def test_repetition_does_not_stall_a_pattern(unit):
    line = unit * 400
    errors = find_errors(f"error: {line}\n{line} error failed\n" * 3 + f"\n{DISK}")
    assert DISK in [error.signature for error in errors]
