import lightgbm
import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from oddnodes.core.learning.boosting import TrainingSet, flattened
from oddnodes.core.learning.classifiers import NaiveBayes, probability
from oddnodes.core.learning.settings import Boosting

SETTINGS = Boosting(threads=1)


def sample(count, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 5)).astype(np.float32)
    return rows, (rows[:, 0] + rows[:, 1] * rows[:, 2] + random.normal(size=count) > 1).astype(int)


def test_flattened_trees_predict_as_lightgbm_does_with_missing_values():
    (rows, labels), (later, _) = sample(600, 0), sample(333, 1)
    rows[::7, 0] = later[::5, 0] = later[::3, 1] = np.nan
    later[1], later[2] = np.inf, -np.inf
    parameters = {"objective": "binary", "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(rows, labels), 20)
    trees, wanted = flattened(booster), booster.predict(later, raw_score=True)
    assert trees.predict(later) == pytest.approx(wanted, abs=1e-9)
    assert trees.baseline + trees.contributions(later).sum(axis=1) == pytest.approx(
        wanted, abs=1e-9
    )
    assert trees.baseline == pytest.approx(booster.predict(rows, raw_score=True).mean())


def test_a_row_scores_exactly_the_same_alone_as_in_a_block():
    rows, labels = sample(600, 0)
    rows[:, 1] = np.nextafter(np.float32(1), np.float32(1 + labels))  # no threshold fits between
    trees = TrainingSet(rows, labels, Boosting(trees=20, threads=1), 0).fit()
    together = trees.predict(rows)
    assert [trees.predict(row[None]).item() for row in rows] == together.tolist()
    assert trees.rescaled(0.5, 3).predict(rows) == pytest.approx(together / 2 + 3)


def test_boosting_stops_early_on_noise():
    rows, labels = sample(3000, 0)
    data = TrainingSet(rows, labels[::-1], SETTINGS, 0)
    data.tune()
    assert len(data.fit().roots) < 30


def test_withheld_columns_and_rows_have_no_say():
    rows, labels = sample(1000, 0)
    data = TrainingSet(rows, labels, Boosting(trees=20, threads=1), 0)
    assert data.fit().contributions(rows)[:, 0].any()
    without = data.fit(withheld=[0]).contributions(rows)
    assert without.any(axis=0).tolist()[:2] == [False, True]
    assert data.fit(chosen=np.flatnonzero(labels == 0)).predict(rows).std() < 1e-9


def test_naive_bayes_equals_scikit_learn():
    rows, labels = sample(200, 0)
    rows = rows.astype(float)
    found = probability(NaiveBayes.fit(rows, labels).predict(rows))
    assert found == pytest.approx(GaussianNB().fit(rows, labels).predict_proba(rows)[:, 1])


def test_naive_bayes_learns_from_the_values_that_are_there():
    rows = np.array([[0, 1], [2, 1], [np.nan, 3], [4, np.nan], [8, np.nan]])
    bayes = NaiveBayes.fit(rows, np.array([0, 0, 0, 1, 1]))
    assert bayes.moments[:, :, 0] == pytest.approx(np.array([[1, 6], [1, 4]]))
    assert not bayes.contributions(rows)[:, 1].any()


def test_a_wide_table_is_cut_to_the_columns_that_the_probe_found_useful():
    rows, labels = sample(2000, 0)
    wide = np.hstack([np.random.default_rng(1).normal(size=(2000, 40)), rows])
    data = TrainingSet(wide, labels, Boosting(trees=80, threads=1, most_columns=6), 0)
    data.tune()
    used = set(np.flatnonzero(data.fit(withheld=[41]).contributions(wide).any(axis=0)))
    assert 40 in used and 41 not in used and len(used) <= 6
