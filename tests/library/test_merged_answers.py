"""The order in which the results of several databases stand."""

from dataclasses import replace

import numpy as np

from knownfix import Answer, Error, Result
from knownfix.search.affinity import TermCounts, affinities
from knownfix.search.merging import merged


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


def order(*answers, affinities=(1, 1)):
    return "".join(result.url for result in merged(answers, affinities, 10).results)


def test_results_merge_by_chance_and_keep_their_own_order():
    assert order(answer(a=0.6, b=0.9, c=0.1), answer(x=0.8, y=0.2)) == "abxyc"


def test_affinity_orders_only_what_is_not_offered():
    assert order(answer(a=0.6, b=0.1), answer(x=0.8, y=0.2), affinities=(9, 1)) == "xaby"


def test_the_very_error_in_one_database_casts_doubt_on_look_alikes_in_another():
    error = Error(line="KeyError: 'a'", line_number=1, signature="KeyError: 'a'", kind="python")
    same = replace(answer(a=0.7).results[0], match="same", asked=error.line)
    both = merged([Answer(errors=(error,), results=(same,)), answer(x=0.9, y=0.6)], (1, 1), 10)
    assert [result.url for result in both.offered] == ["x", "a"]


def test_affinity_goes_by_the_share_of_threads_and_not_their_number():
    small, large = TermCounts(np.array([10.0, 5, 0]), 50), TermCounts(np.array([90.0, 0, 0]), 9000)
    at_home, abroad, empty = affinities([small, large, TermCounts(np.zeros(3), 0)])
    assert at_home > abroad > empty > 0
