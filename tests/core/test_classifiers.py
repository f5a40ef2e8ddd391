import lightgbm
import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from oddnodes.core.learning import classifiers
from oddnodes.core.learning.boosting import flattened
from oddnodes.core.learning.settings import Boosting


def sample(count, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 5)).astype(np.float32)
    return rows, (rows[:, 0] + rows[:, 1] * rows[:, 2] + random.normal(size=count) > 1).astype(int)


def train(kind, rows, labels, uses=([True] * 5,)):
    return classifiers.train(
        kind, rows, labels, np.arange(len(rows)), Boosting(), 0, np.array(uses)
    )


def test_flattened_trees_predict_as_lightgbm_does_with_missing_values():
    (rows, labels), (later, _) = sample(600, 0), sample(333, 1)
    rows[::7, 0] = later[::5, 0] = later[::3, 1] = np.nan
    booster = lightgbm.train(
        {"objective": "binary", "verbosity": -1}, lightgbm.Dataset(rows, labels), 20
    )
    trees, wanted = classifiers.load(flattened(booster)), booster.predict(later, raw_score=True)
    assert trees.raw(later) == pytest.approx(wanted, abs=1e-9)
    assert trees.baseline + trees.contributions(later).sum(axis=1) == pytest.approx(
        wanted, abs=1e-9
    )
    assert trees.baseline == pytest.approx(booster.predict(rows, raw_score=True).mean())


def test_boosting_stops_early_on_noise():
    rows, labels = sample(3000, 0)
    assert len(train("lightgbm", rows, labels[::-1])[0]["roots"]) < 30


@pytest.mark.parametrize("kind", ["lightgbm", "naive_bayes"])
def test_a_withheld_column_has_no_say(kind):
    rows, labels = sample(3000, 0)
    both = train(kind, rows, labels, [[True] * 5, [False] + [True] * 4])
    full, without = (classifiers.load(state).contributions(rows) for state in both)
    assert full[:, 0].any()
    assert without.any(axis=0).tolist()[:2] == [False, True]


def test_naive_bayes_equals_scikit_learn():
    rows, labels = sample(200, 0)
    rows = rows.astype(float)
    (state,) = train("naive_bayes", rows, labels)
    found = classifiers.probability(classifiers.load(state).raw(rows))
    assert found == pytest.approx(GaussianNB().fit(rows, labels).predict_proba(rows)[:, 1])
