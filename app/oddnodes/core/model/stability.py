"""How far a scoring's columns, scores and alerts are from the fit's."""

from typing import get_args

import numpy as np

from oddnodes.core.graph.index import Graph
from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.ensemble import Batch, Ensemble
from oddnodes.core.model.model import Model
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.model.summaries import ColumnDrift, Drift, Verdict
from oddnodes.core.model.table import NULL
from oddnodes.core.model.training import sample_of
from oddnodes.core.types import Array

MOST_DRIFTED = 100
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
# Where a shift and a large one begin: of the stability index, and of the factor on the alerts.
INDEX_BOUNDS, ALERT_BOUNDS = (0.1, 0.25), (1.5, 2.0)


def measure_drift(
    model: Model, ensemble: Ensemble, graph: Graph, batch: Batch, scores: AccountScores
) -> Drift:
    sample, columns = sample_of(graph), {}
    for name, detector in ensemble.detectors.items():
        rows = batch.features[name][0].rows(sample, batch.folds.known[NULL])
        moved = model.profiles[name].stability(rows).tolist()
        for column in set(range(len(moved))) - set(detector.label_columns):
            code = detector.feature_names[column]
            columns[code] = ColumnDrift(code, detector.feature_titles[column], moved[column])
    eligible = ~scores.external & (batch.folds.labels != 1)
    return drift_of(model.scale, scores, eligible, list(columns.values()))


def drift_of(
    scale: Scale, scores: AccountScores, eligible: Array, columns: list[ColumnDrift]
) -> Drift:
    """`eligible` marks the accounts that the alert budget is for."""
    fitted = Profile.of(scale.quantiles[:, None])
    score_psi = fitted.stability(scores.table.score[:, None]).item()
    alerts = scores.alert[eligible]
    of_alerts = alert_verdict(int(alerts.sum()), scale.alert_rate * len(alerts))
    of_scores = VERDICTS[np.searchsorted(INDEX_BOUNDS, score_psi, "right")]
    return Drift(
        verdict=max(of_scores, of_alerts, key=VERDICTS.index),
        score_psi=score_psi,
        alert_verdict=of_alerts,
        alert_rate=float(alerts.mean()) if len(alerts) else 0.0,
        fitted_alert_rate=scale.alert_rate,
        features=sorted(columns, key=lambda each: (-each.psi, each.code))[:MOST_DRIFTED],
    )


def alert_verdict(alerts: int, expected: float) -> Verdict:
    """Deciles cannot see the top hundredth of the scores, so the alerts are judged apart.

    A gap within two standard errors of two Poisson counts is chance.

    >>> alert_verdict(13, 42), alert_verdict(36, 42), alert_verdict(1, 4), alert_verdict(650, 400)
    ('large shift', 'stable', 'stable', 'shift')
    """
    if abs(alerts - expected) <= 2 * np.sqrt(alerts + expected):
        return "stable"
    factor = max(alerts, expected) / max(min(alerts, expected), 1)
    return VERDICTS[np.searchsorted(ALERT_BOUNDS, factor, "right")]
