import pytest
from support.pastes import find_errors

FAILED = "##[error]Process completed with exit code 1."


def noise(count):
    return [f"copied part {number}" for number in range(count)]


def lines(*log):
    return [error.line for error in find_errors("\n".join(log))]


def traceback(message, depth=1):
    frames = ['  File "cart.py", line 3, in pay', "    run()"] * depth
    return ["Traceback (most recent call last):", *frames, message]


def test_the_first_of_a_run_of_compiler_errors_leads():
    first, second = "a.c:1:1: error: unknown type name 'shelf'", "a.c:9:1: error: 'top' undeclared"
    assert lines(first, "    1 | shelf top;", second) == [first, second]


def test_a_python_cause_outranks_what_was_raised_from_it():
    cause, effect = "KeyError: 'colour'", "ConfigError: the theme is incomplete"
    chain = ["", "The above exception was the direct cause of the following exception:", ""]
    assert lines(*traceback(cause), *chain, *traceback(effect, depth=20)) == [cause, effect]


def test_the_members_of_an_exception_group_outrank_it():
    member, group = find_errors(
        "  | ExceptionGroup: shelves (1 sub-exception)\n  +-+---- 1 ----\n    | KeyError: 'colour'"
    )
    assert (member.signature, group.consequence) == ("KeyError: 'colour'", True)


def test_the_innermost_jvm_cause_leads():
    root = "Caused by: java.net.UnknownHostException: db.example.org"
    found = lines(
        "java.lang.IllegalStateException: shop did not start",
        "\tat shop.App.start(App.java:9)",
        "Caused by: java.sql.SQLException: no database",
        "\tat shop.Pool.open(Pool.java:4)",
        root,
        "\t... 2 more",
    )
    assert found[0] == root


def test_an_error_of_an_earlier_command_is_harmless():
    real = "shelver: error: shelf 4 is too narrow"
    assert lines("$ ./probe", "KeyError: 'colour'", "$ ./shelver", real, FAILED)[0] == real


def test_an_error_of_the_clean_up_is_harmless():
    real = "shelver: error: shelf 4 is too narrow"
    assert lines(real, FAILED, "KeyError: 'colour'")[0] == real


def test_a_late_error_outranks_an_early_one():
    assert lines("KeyError: 'early'", *noise(200), "KeyError: 'late'")[0] == "KeyError: 'late'"


def test_a_step_with_no_error_is_explained_by_its_last_words():
    first, _ = find_errors(f"$ ./check\nPlease commit the generated files\n{FAILED}")
    assert (first.line, first.generic) == ("Please commit the generated files", True)


def test_a_run_of_errors_ends_with_its_step():
    real = "error: shelf 4 is too narrow"
    assert lines("$ ./probe", "error: no cache to restore", "$ ./shelver", real, FAILED)[0] == real


def test_an_error_that_a_retry_outlived_is_harmless():
    real, retry = "error: shelf 4 is too narrow", 'The command "./stock" failed. Retrying, 2 of 3.'
    assert lines("$ ./stock", "KeyError: 'mirror'", retry, real, FAILED)[0] == real


@pytest.mark.parametrize(
    ("start", "end"),
    [("$ ./all", 'The command "./all" exited with 1.'), ("##[group]Run ./all", FAILED)],
)
def test_a_command_that_a_script_announces_is_no_new_step(start, end):
    real = "KeyError: 'colour'"
    assert lines(start, real, "$ eslint .", "error: one check went badly", end)[0] == real


def test_a_long_diff_is_known_by_its_first_line():
    diff = ["diff --git a/a.go b/a.go", *["-top:=1", "+top := 1"] * 100]
    assert lines("$ ./format", *diff, FAILED)[0] == diff[0]


def test_a_finding_has_one_signature_in_a_log_and_in_a_paste():
    finding = "cart.ml:9:1: the shelf has no top"
    assert find_errors(f"{finding}\n{FAILED}")[0].signature == find_errors(finding)[0].signature


def test_a_closing_complaint_outranks_a_warning():
    real = "The bundle is too large"
    assert lines("$ ./check", "a.c:3:1: warning: unused shelf", real, FAILED)[0] == real


def test_the_first_step_to_fail_leads():
    real, later = "error: shelf 4 is too narrow", "error: there is no shelf to paint"
    assert lines("$ ./build", real, FAILED, "$ ./paint", later, FAILED)[0] == real


def test_the_first_failed_test_leads_however_much_the_tests_print():
    first = "not ok 1 - pays twice"
    assert lines(first, *noise(300), "not ok 2 - ships twice", FAILED)[0] == first


def test_an_error_that_a_tool_gives_up_on_outranks_a_later_one():
    real, later = "error: shelf 4 is too narrow", "error: the report has no title"
    log = [real, "make: *** [shop] Error 1", *noise(60), later, *noise(40), FAILED]
    assert lines(*log)[0] == real


def test_a_time_limit_ends_the_step():
    limit = "No output has been received in the last 10m0s."
    assert lines("$ ./probe", "KeyError: 'colour'", "$ ./shelver", limit)[0] == limit


def test_a_script_that_the_verdict_quotes_is_no_output():
    verdict = [
        'The command "if ./check; then',
        "  shelver: error: in a script",
        'fi" exited with 1.',
    ]
    assert lines("$ ./check", "Two shelves are left", *verdict)[0] == "Two shelves are left"


def test_a_bare_abort_follows_from_its_assertion():
    _, abort = find_errors("a.c:4: main: Assertion `n > 0' failed.\nAborted (core dumped)")
    assert abort.consequence


def test_a_repeated_error_is_listed_once_with_its_traceback():
    whole = traceback("KeyError: 'colour'")
    [error] = find_errors("\n".join(["KeyError: 'colour'", *noise(50), *whole, *noise(3)]))
    assert (error.line_number, error.context) == (1, "\n".join(whole))


LOGGED = [
    "2026-01-02 10:00:00,123 ERROR [shop.Till] (main) Paying failed: java.io.IOException: no coins",
    "\tat shop.Till.pay(Till.java:9)",
    "Caused by: java.net.ConnectException: the bank did not answer in time",
    "\tat shop.Bank.call(Bank.java:4)",
]


def test_what_a_passing_test_logged_is_not_why_maven_failed():
    passed = "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0 -- in shop.TillTest"
    reason = "org.opentest4j.AssertionFailedError: expected: <4> but was: <3>"
    failed = ["[ERROR] shop.CartTest.pays -- Time elapsed: 0.1 s <<< FAILURE!", reason]
    end = ["[ERROR] Tests run: 9, Failures: 1, Errors: 0, Skipped: 0", "[INFO] BUILD FAILURE"]
    assert lines(*LOGGED, passed, *noise(40), *failed, passed, *end, FAILED)[0] == reason


def test_what_a_passing_test_logged_is_not_why_gradle_failed():
    reason = "org.opentest4j.AssertionFailedError at CartTest.java:12"
    failed = ["CartTest > pays twice() FAILED", f"    {reason}", "", "9 tests completed, 1 failed"]
    assert lines(*LOGGED, *noise(40), *failed, "BUILD FAILED in 9s", FAILED)[0] == reason


def test_a_failed_subtest_outranks_its_parent():
    subtest = "--- FAIL: TestPay/twice (0.00s)"
    log = ["--- FAIL: TestPay (0.02s)", "    --- PASS: TestPay/once (0.00s)", f"    {subtest}"]
    assert lines(*log)[0] == subtest
