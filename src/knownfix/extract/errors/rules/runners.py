"""Test runners. A failed test is known by its name; the reason is often an error of its own."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

_FAILED_TEST = LABELLED + 1.5


def _test(cues: str, pattern: str, weight: float = _FAILED_TEST) -> Rule:
    return Rule("test", cues, pattern, weight=weight, signature="FAIL: {name}")


RULES = (
    _test("fail", r"--- FAIL: +(?P<name>\S+)"),  # Go
    Rule("test", "LOCATION+go", r"^\S+_test\.go:\d+: (?=\S)", weight=SYMPTOM, signature="{rest}"),
    _test(
        "failed+py error+py",
        r"^(?:FAILED|ERROR) (?P<name>\S+\.py::\S+)(?!\S| - [\w.]+(?:Error|Exception): )",
        LABELLED,
    ),  # pytest
    Rule(
        "python",
        "assert+e",
        r"^E +(?:AssertionError: )?(?=assert )",
        signature="AssertionError: {rest}",
    ),
    _test("fail error", r"^(?:FAIL|ERROR): (?P<name>\w+ \([\w.]+\))", LABELLED),  # unittest
    _test("failed", r"^test (?P<name>.+) \.\.\. FAILED$", SYMPTOM),  # cargo
    _test("stdout", r"^---- (?P<name>.+) stdout ----$"),  # cargo
    _test("failed+tests", r"^Failed tests: +(?P<name>\S.*)"),  # Surefire
    _test("failed", r"^\[  FAILED  \] (?P<name>[\w/]+\.[\w/]+)", LABELLED),  # GoogleTest
    _test("failed", r"^- (?P<name>.+) \*\*\* FAILED \*\*\*"),  # ScalaTest
    _test(
        "failure+elapsed error+elapsed",
        r"^(?:\[ERROR\] )?(?P<name>[\w.$()\[\]]+) .*<<< (?:FAILURE|ERROR)!",
        LABELLED,
    ),  # Surefire
    _test(
        "failed+test timeout+test exception+test",
        r"Test +#\d+: (?P<name>\S+) \.*\*\*\*(?:Failed|Timeout|Exception)",
        LABELLED,
    ),  # CTest
    _test("ok+not", r"^not ok \d+ (?:- )?(?!.*# (?i:todo|skip))(?P<name>.+)"),  # TAP
    _test("failed", r"^#\s+Failed test (?P<name>'.+'|at .+)"),  # Perl
    _test("●", r"^● (?!Console|[\w@.-]+\.\w+ - )(?P<name>.+)"),  # Jest
    _test(
        "failure+r error+r",
        r"^\W*(?:\d+\. )?(?:Failure|Error):? (?P<name>.*\(@?[\w.-]+\.R[#:][\d:]+\)[^─=-]*)",
    ),  # testthat
    _test("ITEM", r"^_{3,} (?P<name>(?:\w+\.)?test\S+) _{3,}$"),  # pytest
    _test("ITEM", r"^(?P<name>[\w:]+#test\S+?)(?: \[\S+:\d+\])?:$"),  # Minitest
    _test("failed", r"^(?P<name>\w+:\w+) failed on line \d+"),  # Erlang's Common Test
    Rule("test", "failure", r"^Failure/Error: ", weight=_FAILED_TEST),  # RSpec
    _test(
        "ITEM",
        r"^\d+\) (?P<name>(?:doc)?test .+ \([\w.]+\)|[\w\\]+Test::\w+.*|[\w\\]+::test\w+.*)$",
    ),  # ExUnit, PHPUnit
    _test("rspec+rb", r"^rspec '?\./\S+ # (?P<name>.+)", LABELLED),
    _test("fail+in error+in", r"^(?:FAIL|ERROR) in (?P<name>\(\S+\)) \("),  # clojure.test
    _test("failed+case", r"^Test Case '(?P<name>[^']+)' failed", LABELLED),  # XCTest
    _test("failed", r"^Failed (?P<name>[\w.]+(?:\(.*\))?) \[[<\d][^\]]*s\]$"),  # dotnet test
    _test("fail", r"^(?:\[xUnit[^\]]*\] +)?(?P<name>\S.*) \[FAIL\]$"),  # xUnit
    _test("failed+test", r"^\[error\] Test (?P<name>\S+) failed"),  # sbt
    _test("failed", r"^(?P<name>\S.*?)\.\.\.\*failed\*$"),  # EUnit
    _test("failed", r"^%%% (?P<name>\w+ ==> \S+): FAILED"),  # rebar3
    _test("fail", r"^(?P<name>[^:]{3,200}): +FAIL(?: \([\d.]+s\))?$", LABELLED),  # tasty
    _test(
        "lua+failure lua+error lua+failed",
        r"^(?:(?:Failure|Error) (?:→|->)|\[ +(?:FAILED|ERROR) +\]) (?P<name>\S+\.lua.*)",
    ),  # busted
    _test("found+error", r"^Found errors in (?P<name>Test_\w+)"),  # Vim
    Rule(
        "test",
        "x+execute x+expect x+then",
        r"^\( *\d+/\d+\) \[ *[A-Z]+\] \(X\) ",
        weight=_FAILED_TEST,
        signature="{rest}",
    ),  # Vader
    _test("failed", r"^FAILED +\d+/\d+ +(?P<name>[\w/-]+)", LABELLED),  # ERT
    _test("failed+ITEM error+ITEM", r"^\d+\) (?:Failed|Error) : (?P<name>.+)"),  # NUnit
    _test("e+LOCATION", r"^\d\d:\d\d \+\d+(?: ~\d+)? -\d+: (?P<name>.+) \[E\]$"),  # Dart
    _test("jl+failed", r"\bTest Failed at (?P<name>\S+\.jl:\d+)$"),  # Julia
    _test("failed+in", r"^(?P<name>//\S*:\S+) +FAILED in ", LABELLED),  # Bazel
    _test("›", r"^\d+\) \[[\w -]+\] › (?P<name>[^─]+)"),  # Playwright
    Rule("test", "asserting", r"^(?=Failed asserting that )", weight=_FAILED_TEST),  # PHPUnit
    Rule("test", "falsifiable falsified", r"\*\*\* Failed! ", weight=LABELLED),  # QuickCheck
    Rule(
        "test",
        "LOCATION+failure LOCATION+failed",
        r"^\S+(?::\d+|\(\d+\)): (?:Failure|FAILED:)$",
        weight=_FAILED_TEST,
        heading=True,
    ),  # GoogleTest, Catch2
    _test(
        "ITEM ✗ ✘ ✕ ✖",
        r"^(?:\[-\]|✗|✘|✕|✖) (?!\d+ )(?P<name>.{8,}?)(?: \(?[\d.]+ ?m?s\)?)?$",
        LABELLED,
    ),
    _test("failed", r"^(?P<name>[A-Za-z].{20,}[^\W\d]) FAILED$", LABELLED),  # Karma
    _test("fail", r"^\[?FAIL\]?:? +(?P<name>\S.*?)(?: \([\d.]+ ?m?s\))?$", LABELLED),
    _test("failed", r"^(?P<name>[\w.]+ > .+|\S+\.py::\S+) FAILED\b", LABELLED),  # Gradle, pytest -v
)
