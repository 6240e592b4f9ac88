"""Test runners, linters, formatters, link checkers and builders of documentation."""

from collections.abc import Sequence

from knownfix.extract.errors.rules.rule import DIAGNOSIS, LABELLED, SYMPTOM, Example, Rule, Strength


def _test(
    cues: str, pattern: str, strength: Strength = DIAGNOSIS, *, examples: Sequence[Example]
) -> Rule:
    return Rule(
        "test", cues, pattern, strength=strength, signature="FAIL: {name}", examples=examples
    )


TEST_RULES = (
    _test(
        "fail",
        r"--- FAIL: +(?P<name>\S+)",
        examples=[("--- FAIL: TestPay (0.02s)", "FAIL: TestPay")],
    ),  # Go
    Rule(
        "test",
        "LOCATION+go",
        r"^\S+_test\.go:\d+: (?=\S)",
        strength=SYMPTOM,
        signature="{rest}",
        examples=[("    cart_test.go:9: total is 3, want 4", "total is <n>, want <n>")],
    ),
    _test(
        "failed+py error+py",
        r"^(?:FAILED|ERROR) (?P<name>\S+\.py::\S+)(?!\S| - [\w.]+(?:Error|Exception): )",
        LABELLED,
        examples=[("FAILED tests/test_cart.py::test_pay", "FAIL: test_cart.py::test_pay")],
    ),  # pytest
    Rule(
        "python",
        "assert+e",
        r"^E +(?:AssertionError: )?(?=assert )",
        signature="AssertionError: {rest}",
        examples=[("E       assert total == 4", "AssertionError: assert total == 4")],
    ),
    _test(
        "fail error+COLON",
        r"^(?:FAIL|ERROR): (?P<name>\w+ \([\w.]+\))",
        LABELLED,
        examples=["FAIL: test_pay (tests.CartTest)"],
    ),  # unittest
    _test(
        "stdout",
        r"^---- (?P<name>.+) stdout ----$",
        examples=[("---- cart::pay stdout ----", "FAIL: cart::pay")],
    ),  # cargo
    _test(
        "failed",
        r"^\[  FAILED  \] (?P<name>[\w/]+\.[\w/]+)",
        LABELLED,
        examples=[("[  FAILED  ] Cart.Pays (3 ms)", "FAIL: Cart.Pays")],
    ),  # GoogleTest
    _test(
        "failure+elapsed error+elapsed",
        r"^(?P<name>[\w.$()\[\]]+) .*<<< (?:FAILURE|ERROR)!",
        LABELLED,
        examples=[
            (
                "[ERROR] pays(shop.CartTest)  Time elapsed: 0.1 s  <<< FAILURE!",
                "FAIL: pays(shop.CartTest)",
            )
        ],
    ),  # Surefire
    _test(
        "failed+test timeout+test exception+test",
        r"Test +#\d+: (?P<name>\S+) \.*\*\*\*(?:Failed|Timeout|Exception)",
        LABELLED,
        examples=[("2/9 Test #2: cart_pays ......***Failed    0.01 sec", "FAIL: cart_pays")],
    ),  # CTest
    _test(
        "ok+not",
        r"^not ok \d+ (?:- )?(?!.*# (?i:todo|skip))(?P<name>.+)",
        examples=[("not ok 3 - pays twice", "FAIL: pays twice")],
    ),  # TAP
    _test(
        "failed",
        r"^#\s+Failed test (?P<name>'.+'|at .+)",
        examples=[("#   Failed test 'pays twice'", "FAIL: 'pays twice'")],
    ),  # Perl
    _test(
        "●",
        r"^● (?!Console|[\w@.-]+\.\w+ - )(?P<name>.+)",
        examples=[("  ● cart pays twice", "FAIL: cart pays twice")],
    ),  # Jest
    _test(
        "failure+r error+r",
        r"^\W*(?:\d+\. )?(?:Failure|Error):? (?P<name>.*\(@?[\w.-]+\.R[#:][\d:]+\)[^─=-]*)",
        examples=[
            ("── Failure (test-cart.R:3:3): pays twice ──", "FAIL: (test-cart.R): pays twice")
        ],
    ),  # testthat
    _test(
        "failed+line",
        r"^(?P<name>\w+:\w+) failed on line \d+",
        examples=[("cart_SUITE:pays failed on line 12", "FAIL: cart_SUITE:pays")],
    ),  # Erlang's Common Test
    _test(
        "RULER",
        r"^_{3,} (?P<name>(?:\w+\.)?test\S+) _{3,}$",
        examples=[("________ test_pay ________", "FAIL: test_pay")],
    ),  # pytest
    _test(
        "METHOD",
        r"^(?P<name>[\w:]+#test\S+?)(?: \[\S+:\d+\])?:$",
        examples=[("CartTest#test_pay [test/cart_test.rb:4]:", "FAIL: CartTest#test_pay")],
    ),  # Minitest
    Rule(
        "test",
        "failure",
        r"^Failure/Error: ",
        examples=[
            ("  Failure/Error: expect(total).to eq(4)", "Failure/Error: expect(total).to eq(<n>)")
        ],
    ),  # RSpec
    _test(
        "ITEM",
        r"^\d+\) (?P<name>(?:doc)?test .+ \([\w.]+\)|[\w\\]+Test::\w+.*|[\w\\]+::test\w+.*)$",
        examples=[("  1) test pays twice (CartTest)", "FAIL: test pays twice (CartTest)")],
    ),  # ExUnit, PHPUnit
    _test(
        "rspec+rb",
        r"^rspec '?\./\S+ # (?P<name>.+)",
        LABELLED,
        examples=[("rspec ./spec/cart_spec.rb:7 # Cart pays twice", "FAIL: Cart pays twice")],
    ),
    _test(
        "failed",
        r"^Failed (?P<name>[\w.]+(?:\(.*\))?) \[[<\d][^\]]*s\]$",
        examples=[("  Failed Shop.CartTests.Pays [12 ms]", "FAIL: Shop.CartTests.Pays")],
    ),  # dotnet test
    _test(
        "e+LOCATION",
        r"^\d\d:\d\d \+\d+(?: ~\d+)? -\d+: (?P<name>.+) \[E\]$",
        examples=[("00:01 +8 -1: cart pays twice [E]", "FAIL: cart pays twice")],
    ),  # Dart
    _test(
        "›",
        r"^\d+\) \[[\w -]+\] › (?P<name>[^─]+)",
        examples=[("  1) [chromium] › cart.spec.ts:3:5 › pays ───", "FAIL: cart.spec.ts › pays")],
    ),  # Playwright
    Rule(
        "test",
        "asserting",
        r"^(?=Failed asserting that )",
        examples=[
            (
                "Failed asserting that 3 is identical to 4.",
                "Failed asserting that <n> is identical to <n>",
            )
        ],
    ),  # PHPUnit
    Rule(
        "test",
        "LOCATION+failure LOCATION+failed",
        r"^\S+(?::\d+|\(\d+\)): (?:Failure|FAILED:)$",
        heading=True,
        examples=[("cart_test.cc:9: Failure\nValue of: cart.paid()", "Value of: cart.paid()")],
    ),  # GoogleTest, Catch2
    _test(
        "MINUS ✗ ✘ ✕ ✖",
        r"^(?:\[-\]|✗|✘|✕|✖) (?!\d+ )(?P<name>.{8,}?)(?: \(?[\d.]+ ?m?s\)?)?$",
        LABELLED,
        examples=[("  ✗ cart pays twice (4ms)", "FAIL: cart pays twice")],
    ),
    _test(
        "failed",
        r"^(?:- )?(?P<name>.+?) \*\*\* FAILED \*\*\*",
        examples=[("[info] - pays twice *** FAILED ***", "FAIL: pays twice")],
    ),  # ScalaTest
    _test(
        "fail failed",
        r"^(?:test |\[[^\]]*\] +)?(?P<name>[A-Za-z].{7,}?)(?<!\bhas)[ .:]+"
        r"(?:\[FAIL(?:ED)?\]|\*failed\*|FAILED|(?<=  )FAIL)(?: +[(\[][\d. ]+(?:m?s|%)[)\]])?$",
        SYMPTOM,
        examples=[
            ("test cart::pay ... FAILED", "FAIL: cart::pay"),
            (
                "Firefox 99 cart pays a second time FAILED",
                "FAIL: Firefox 99 cart pays a second time",
            ),
            ("Cart > pay() FAILED", "FAIL: Cart > pay()"),
            ("[xUnit.net 00:00:00.41]     Shop.CartTests.Pays [FAIL]", "FAIL: Shop.CartTests.Pays"),
            ("cart_tests: pay_test...*failed*", "FAIL: cart_tests: pay_test"),
            ("    pays twice:    FAIL (0.01s)", "FAIL: pays twice"),
        ],
    ),  # any runner's progress
    _test(
        "fail",
        r"^\[?FAIL\]?:? +(?P<name>\S.*?)(?: \([\d.]+ ?m?s\))?$",
        LABELLED,
        examples=[
            ("FAIL src/cart.test.js (1.2s)", "FAIL: cart.test.js"),
            ("FAIL in (pays) (cart_test.clj:9)", "FAIL: in (pays) (cart_test.clj)"),
        ],
    ),
)


def _finding(
    cues: str, pattern: str, strength: Strength = LABELLED, *, examples: Sequence[Example]
) -> Rule:
    """A linter's finding, whose signature leaves out the place that the pattern matches."""
    return Rule("lint", cues, pattern, strength=strength, signature="{rest}", examples=examples)


_URL = r"https?://\S+"

CHECKER_RULES = (
    _finding(
        "error ✖",
        r"^\d+:\d+(?:-\d+:\d+)?\s+(?:error|✖)\s+",
        DIAGNOSIS,
        examples=[
            ("  3:7  error  'x' is never used  no-unused-vars", "'x' is never used no-unused-vars")
        ],
    ),  # ESLint
    _finding(
        "col+line",
        r"^\S+: line \d+, col \d+, (?!Warning)",
        examples=[("cart.js: line 3, col 9, Missing semicolon.", "Missing semicolon")],
    ),  # JSHint, CSSLint
    _finding(
        "py+LOCATION",
        r"^\S+\.py:\d+:\d+: (?=(?P<code>[A-Z]{1,3}\d{3,4}):? )",
        SYMPTOM,
        examples=[("cart.py:1:1: F401 'os' imported but unused", "F401 'os' imported but unused")],
    ),
    _finding(
        "sc",
        r"^\^(?:-*\^|--) (?=(?P<code>SC\d{4})\b)",
        examples=[("     ^-- SC2086: Double quote it.", "SC2086: Double quote it")],
    ),  # ShellCheck
    _finding(
        "md",
        r"^\S+: ?\d+(?::\d+)?:? (?:error )?(?=(?P<code>MD\d{3})\b)",
        examples=[
            ("README.md:3:81 MD013/line-length Line length", "MD013/line-length Line length")
        ],
    ),  # markdownlint
    Rule(
        "format",
        "reformat diff+in formatted gofmt goimports style+issues sorted+incorrectly",
        r"^(?:would reformat|Would reformat:) \S|^Diff in \S+(?: at line \d+)?:$"
        r"|^Code style issues found|File is not (?:properly formatted|`\w+`-ed)"
        r"|^\S+ (?:is not|isn't) (?:properly |correctly )?formatted",
        examples=[("would reformat src/cart.py", "would reformat cart.py")],
    ),
    Rule(
        "lint",
        "failed",
        r"^[^.]{3,70}\.{3,}+Failed$",
        strength=LABELLED,
        examples=["trim whitespace.........Failed"],
    ),  # pre-commit
    Rule(
        "links",
        "✖ broken+http broken+https link+failed linking+exist STATUS LOCATION+http LOCATION+https",
        rf"^(?:\W{{0,3}}(?:[45]\d\d|✖)\]? +{_URL}"
        rf"|\d+\. (?:\[L\d+\] (?:[345]\d\d)?|[45]\d\d) {_URL}"
        rf"|\(.{{1,80}}\) broken +{_URL}|\W{{0,3}}External link {_URL} failed"
        r"|\W{0,3}internally linking to \S+, which does not exist)",
        strength=LABELLED,
        examples=["[✖] https://example.org/shelf", "[404] https://example.org/shelf"],
    ),
    Rule(
        "docs",
        "treated",
        r"^Warning, treated as error:$",
        heading=True,
        examples=[
            (
                "Warning, treated as error:\nthe title underline is too short",
                "the title underline is too short",
            )
        ],
    ),  # Sphinx
    Rule(
        "tex",
        "latex+error package+error undefined+control missing+inserted font+loadable find+file"
        " ended+scanning extra+forgotten",
        r"(?:^!|\.(?:tex|sty|cls):\d+:) (?=(?:LaTeX|Package \S+|Class \S+) Error|Undefined control"
        r"|Missing .* inserted|Font .* not loadable|I can't find file|File ended while|Extra )",
        signature="! {rest}",
        detail=r"(?m)^l\.\d+ .*(\\[A-Za-z@]+)",
        examples=[
            (
                "! LaTeX Error: File `shelf.sty' not found.",
                "! LaTeX Error: File 'shelf.sty' not found",
            )
        ],
    ),
)
