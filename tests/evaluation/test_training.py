import numpy as np

from knownfix.evaluation.training import Examples, fit_trees
from knownfix.model.scorer import Trees


def test_trees_learn_a_rule_and_survive_json():
    a, b = np.random.default_rng(0).random((2, 2000))
    examples = Examples({"a": a, "b": b}, (a > 0.5) & (b < 0.3), np.ones(2000))
    trees = Trees(**fit_trees(examples, np.ones(2000)).to_json())
    chances = trees.chances({"a": np.array([0.9, 0.9, 0.1]), "b": np.array([0.1, 0.9, 0.1])})
    assert chances.round().tolist() == [1, 0, 0]
