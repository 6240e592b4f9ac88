"""Test runners. A failed test is known by its name; the reason is often an error of its own."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

_FAILED_TEST = LABELLED + 1.5


def _test(cues: str, pattern: str, weight: float = _FAILED_TEST) -> Rule:
    return Rule("test", cues, pattern, weight=weight, signature="FAIL: {name}")


RULES = (
    _test("fail", r"--- FAIL: +(?P<name>\S+)"),  # Go
    Rule("test", "LOCATION", r"^\S+_test\.go:\d+: (?=\S)", weight=SYMPTOM, signature="{rest}"),
    _test(
        "failed",
        r"^(?:FAILED|ERROR) (?P<name>\S+\.py::\S+)(?!\S| - [\w.]+(?:Error|Exception): )",
        LABELLED,
    ),  # pytest
    Rule(
        "python",
        "assert",
        r"^E +(?:AssertionError: )?(?=assert )",
        signature="AssertionError: {rest}",
    ),
    _test("fail error", r"^(?:FAIL|ERROR): (?P<name>\w+ \([\w.]+\))", LABELLED),  # unittest
    _test("failed", r"^test (?P<name>.+) \.\.\. FAILED$", SYMPTOM),  # cargo
    _test("failed", r"^\[  FAILED  \] (?P<name>[\w/]+\.[\w/]+)", LABELLED),  # GoogleTest
    _test("failed", r"^- (?P<name>.+) \*\*\* FAILED \*\*\*"),  # ScalaTest
    _test(
        "failure error",
        r"^(?:\[ERROR\] )?(?P<name>[\w.$()\[\]]+) .*<<< (?:FAILURE|ERROR)!",
        LABELLED,
    ),  # Surefire
    _test(
        "failed timeout exception",
        r"Test +#\d+: (?P<name>\S+) \.*\*\*\*(?:Failed|Timeout|Exception)",
        LABELLED,
    ),  # CTest
    _test("ok", r"^not ok \d+ (?:- )?(?P<name>[^#]+)$"),  # TAP
    _test("failed", r"^#\s+Failed test (?P<name>'.+'|at .+)"),  # Perl
    _test("●", r"^● (?!Console|[\w@.-]+\.\w+ - )(?P<name>.+)"),  # Jest
    _test(
        "failure error",
        r"^\W*(?:\d+\. )?(?:Failure|Error):? (?P<name>.*\(@?[\w.-]+\.R[#:][\d:]+\)[^─=-]*)",
    ),  # testthat
    _test("ITEM", r"^_{3,} (?P<name>(?:\w+\.)?test\S+) _{3,}$"),  # pytest
    _test("ITEM", r"^(?P<name>[\w:]+#test\S+?)(?: \[\S+:\d+\])?:$"),  # Minitest
    _test("failed", r"^(?P<name>\w+:\w+) failed on line \d+"),  # Erlang's Common Test
    Rule("test", "failure", r"^Failure/Error: ", weight=_FAILED_TEST),  # RSpec
    _test("ITEM", r"^\d+\) (?P<name>test .+ \([\w.]+\)|[\w\\]+::test\w+.*)$"),  # ExUnit, PHPUnit
    _test(
        "ITEM ✗ ✘ ✕ ✖",
        r"^(?:\[-\]|✗|✘|✕|✖) (?!\d+ )(?P<name>.{8,}?)(?: \(?[\d.]+ ?m?s\)?)?$",
        LABELLED,
    ),
    _test("failed", r"^(?P<name>[A-Za-z].{20,}[^\W\d]) FAILED$", LABELLED),  # Karma
    _test("fail", r"^\[?FAIL\]?:? +(?P<name>\S.*?)(?: \([\d.]+ ?m?s\))?$", LABELLED),
    _test("failed", r"^(?P<name>[\w.]+ > .+|\S+\.py::\S+) FAILED\b", LABELLED),  # Gradle, pytest -v
)
