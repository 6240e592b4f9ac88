"""A prefilter may pass a pattern in vain, but must never hold back one that matches."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from knownfix.model.prefilter import Prefilter
from knownfix.redaction.addresses import address_finders
from knownfix.redaction.labelled import label_finders
from knownfix.redaction.secrets import login_finders, token_finders

SHIPPED = [
    *token_finders(),
    *login_finders(),
    *label_finders(),
    *address_finders(from_archive=False),
]
# Every construct that RE2 lacks or reads otherwise.
CONSTRUCTS = [
    re.compile(pattern)
    for pattern in (
        r"a\w{2,3}+b",
        r"(?<![ab])a\s\d",
        r"a(?=(?:b|\))[)(])\W?+b",
        r"\ba[^\W_]{0,2}?\Z",
        r"(?>(?:a|b){1,4})[]\d]",
        r"(?i)É\S*+ $",
        r"(?i)ai|[k-s]b",
    )
] + [re.compile("a.b", re.DOTALL)]


def test_plain_words_pass_no_pattern():
    assert Prefilter(SHIPPED).passed("Upgrade the compiler, then build again.") == []


def test_a_secret_passes_only_its_own_patterns():
    passed = Prefilter(SHIPPED).passed("my key is hf_" + "a1" * 20)
    assert [one.pattern[:3] for one in passed if one in token_finders()] == ["hf_"]


def test_a_verbose_pattern_is_refused():
    with pytest.raises(ValueError, match="verbose"):
        Prefilter([re.compile("a b", re.VERBOSE)])


@settings(max_examples=500, derandomize=True, database=None, deadline=None)
@given(st.text("ab1_ ()]\néÉİıſK٣\xa0\x0b\x1c\ud800", max_size=6))
@example("aé٣b")
@example("aı")
@example("a\nb")
@example("a\x1c٣")
def test_each_construct_passes_where_it_matches(text):
    matching = {pattern for pattern in CONSTRUCTS if pattern.search(text)}
    assert matching <= set(Prefilter(CONSTRUCTS).passed(text))


@pytest.mark.parametrize(
    "text",
    [
        "mysqlsh jürgen:hunter2@db",
        "PASSWORD\xa0=\xa0hunter2",
        "ПАРОЛЬ: hunter2",
        "mail@münchen.example.org",
        "login_withßo(user, 'hunter2')",
        "BOB AT FIRMA DOT İNFO",
        "redis-cli AUTH hunter2\n",
    ],
)
def test_the_shipped_patterns_pass_where_they_match(text):
    matching = {pattern for pattern in SHIPPED if pattern.search(text)}
    assert matching
    assert matching <= set(Prefilter(SHIPPED).passed(text))
