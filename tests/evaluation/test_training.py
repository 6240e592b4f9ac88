import numpy as np

from knownfix.evaluation.training import Examples, fit_trees
from knownfix.model.scorer import Trees


def test_trees_learn_a_rule_and_survive_json():
    a, b = np.random.default_rng(0).random((2, 2000))
    examples = Examples({"a": a, "b": b}, (a > 0.5) & (b < 0.3), np.ones(2000))
    trees = Trees(**fit_trees(examples, np.ones(2000)).to_json())
    chances = trees.chances({"a": np.array([0.9, 0.9, 0.1]), "b": np.array([0.1, 0.9, 0.1])})
    assert chances.round().tolist() == [1, 0, 0]


def test_trees_give_the_leaves_that_a_walk_reaches():
    rng = np.random.default_rng(0)
    splits, limits = rng.integers(3, size=(9, 7)), rng.integers(4, size=(9, 7))
    leaves, table = rng.normal(size=(9, 8)), rng.integers(5, size=(3, 50))

    def leaf(tree, thing):
        node = 0
        while node < 7:
            node = 2 * node + 1 + (thing[splits[tree, node]] > limits[tree, node])
        return leaves[tree, node - 7]

    odds = np.array([sum(leaf(tree, thing) for tree in range(9)) for thing in table.T])
    chances = Trees("abc", splits, limits, leaves).chances(dict(zip("abc", table, strict=True)))
    assert np.allclose(chances, 1 / (1 + np.exp(-odds)))
