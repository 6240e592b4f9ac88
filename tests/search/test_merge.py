"""The order in which the results of several databases stand."""

from dataclasses import replace

import numpy as np
from support.answers import advice, result

from knownfix import Answer, Result, Searched
from knownfix.search.merge import TermCounts, merged

AT_HOME = TermCounts(np.array([10.0, 5, 0]), 50)
ELSEWHERE = TermCounts(np.array([90.0, 0, 0]), 9000)


def answer(**chances):
    """Each result is named by its address."""
    common = {
        "thread_id": 1,
        "title": "",
        "source": "",
        "created_at": "",
        "score": 1,
        "match": "similar",
    }
    results = (
        Result(url=url, chance=chance, offered=chance >= 0.5, **common)
        for url, chance in chances.items()
    )
    return Answer(errors=(), results=tuple(results))


def order(*answers, databases=(AT_HOME, AT_HOME)):
    return "".join(one.url for one in merged(answers, databases, 10).results)


def test_results_merge_by_chance_and_keep_their_own_order():
    assert order(answer(a=0.6, b=0.9, c=0.1), answer(x=0.8, y=0.2)) == "abxyc"


def test_the_share_of_threads_with_the_words_orders_only_what_is_not_offered():
    answers = answer(a=0.6, b=0.1), answer(x=0.8, y=0.2)
    assert order(*answers, databases=(AT_HOME, ELSEWHERE)) == "xaby"
    assert order(*answers, databases=(TermCounts(np.zeros(3), 0), AT_HOME)) == "xayb"


def test_advice_merges_by_chance_with_each_remedy_once_and_history_last():
    here = advice(result(1), chance=0.5), advice(result(2), text="Old.", chance=0.9, history=True)
    there = advice(result(3), text="Other.", chance=0.7), advice(result(4), chance=0.4)
    answers = [replace(answer(), advice=remedies) for remedies in (here, there)]
    together = merged(answers, (AT_HOME, AT_HOME), 10).advice
    assert [one.text for one in together] == ["Other.", "Run this.", "Old."]
    assert together[1].threads == (result(1).url, result(4).url)


def test_finding_nothing_names_the_sources_of_every_database():
    answers = [replace(answer(), searched=(Searched(name, 1, ""),)) for name in "ab"]
    assert {one.source for one in merged(answers, (AT_HOME, AT_HOME), 10).searched} == {"a", "b"}
