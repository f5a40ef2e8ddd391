import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from oddnodes.core.learning.metrics import all_metrics, average_precision, metrics_of_many
from oddnodes.core.partitions import stretches


@settings(max_examples=25, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 9)), max_size=60))
def test_metrics_equal_scikit_learn_with_ties(pairs):
    labels, scores = np.array([*pairs, (0, 3), (1, 8)]).T
    precision, recall, _ = metrics.precision_recall_curve(labels, scores)
    precision[0], precision[-1] = precision[1], precision[-2]
    wanted = {
        "average_precision": metrics.average_precision_score(labels, scores),
        "pr_auc": metrics.auc(recall, precision),
        "roc_auc": metrics.roc_auc_score(labels, scores),
        "precision": metrics.precision_score(labels, scores > 6),
        "recall": metrics.recall_score(labels, scores > 6),
        "f1": metrics.f1_score(labels, scores > 6),
    }
    found = vars(all_metrics(labels, scores, scores > 6))
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)
    assert average_precision(labels, scores) == pytest.approx(found["average_precision"])


@pytest.mark.parametrize("labels", [[], [0, 0], [1, 1]])
def test_an_undefined_metric_is_none_with_a_reason(labels):
    labels = np.array(labels, np.int8)
    found = all_metrics(labels, np.zeros(len(labels)), np.zeros(len(labels), bool))
    assert found.roc_auc is found.precision is None
    assert {"roc_auc", "precision"} <= set(found.undefined)


def test_without_licit_labels_alerts_have_a_recall_but_no_precision():
    found = all_metrics(np.ones(2, np.int8), np.array([2.0, 1.0]), np.array([True, False]))
    assert (found.precision, found.f1, found.recall) == (None, None, 0.5)
    assert "licit" in found.undefined["precision"]


@pytest.mark.parametrize("seed", range(10))
def test_counting_rows_by_their_place_changes_no_metric(seed, monkeypatch):
    monkeypatch.setattr(stretches, "STRETCH", 64)
    random = np.random.default_rng(seed)
    labels, scores = random.random(300) < 0.1, random.integers(40 * seed + 3, size=300) / 7
    alerts = (scores > np.median(scores)) & (random.random(300) < 0.8)
    counted = vars(metrics_of_many(300, lambda rows: (labels[rows], scores[rows], alerts[rows])))
    for name, expected in vars(all_metrics(labels, scores, alerts)).items():
        assert counted[name] == (expected if name == "curve" else pytest.approx(expected))
