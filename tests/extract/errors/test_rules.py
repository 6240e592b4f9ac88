"""Each rule, by its own examples."""

import pytest

from knownfix.extract.errors import candidates_in_log, find_errors
from knownfix.extract.errors.rules import RULES, general
from knownfix.extract.errors.rules.summaries import CUT_SHORT

EVERY_RULE = [*RULES, *general.LOGGED, general.HINTED]
EXAMPLES = [
    pytest.param(rule, output, signature, id=output[:50])
    for rule in EVERY_RULE
    for example in rule.examples
    for output, signature in [(example, example) if isinstance(example, str) else example]
]


def test_every_rule_has_an_example():
    assert [rule.pattern.source for rule in EVERY_RULE if not rule.examples] == []


@pytest.mark.parametrize(("rule", "output", "signature"), EXAMPLES)
def test_an_example_is_its_rules_and_has_its_signature(rule, output, signature):
    candidates = candidates_in_log([output])
    first = candidates.errors()[0]
    assert (first.signature, first.consequence) == (signature, False)
    assert first.generic or not (rule.is_summary or rule is CUT_SHORT)
    assert rule in [found.rule for found in candidates if found.error == first]


@pytest.mark.parametrize(
    "summary", [case.values[1] for case in EXAMPLES if case.values[0].is_summary]
)
def test_a_summary_follows_from_a_cause(summary):
    cause, after = find_errors(f"a.c:3:5: error: no shelf named 'top'\n\n{summary}")
    assert (cause.signature, after.consequence) == ("no shelf named 'top'", True)


@pytest.mark.parametrize(
    ("output", "kind", "code"),
    [
        ("OSError: [Errno 28] No space left on device", "python", "errno 28"),
        ("CMake Error in CMakeLists.txt:\n  Target shop has no sources", "cmake", ""),
        ("error[E0308]: mismatched types", "rust", "E0308"),
        ("a.obj : error LNK2019: unresolved external symbol pay", "msvc", "LNK2019"),
        ("Error: listen EADDRINUSE: address already in use :::3000", "node", "EADDRINUSE"),
        ("TypeError: cart.add is not a function\n    at pay (/app/pay.js:3:9)", "node", ""),
    ],
)
def test_kinds_and_codes(output, kind, code):
    [error] = find_errors(output)
    assert (error.kind, error.code) == (kind, code)
