"""The figures that a model and a scoring show. Light: the API describes its answers by these."""

from dataclasses import dataclass
from typing import Literal

from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.learning.metrics import Metrics, RankingMetrics

Verdict = Literal["stable", "shift", "large shift"]


@dataclass(frozen=True)
class Importance:
    code: str
    name: str
    share: float


@dataclass(frozen=True)
class Leak:
    feature: str
    roc_auc: float
    recall: float


@dataclass(frozen=True)
class Baselines:
    degree: RankingMetrics
    without_graph: RankingMetrics | None  # None for a model that has no classifier


@dataclass(frozen=True, kw_only=True)
class PeriodMetrics(Metrics):
    period: str


@dataclass(frozen=True, kw_only=True)
class Backtest(Metrics):
    test_from: float
    measured_on: str = ""
    periods: list[PeriodMetrics]


@dataclass(frozen=True, kw_only=True)
class ModelMetrics(Metrics):
    judged: Literal["accounts", "transfers"] = "accounts"  # what `nodes` counts
    baselines: Baselines | None
    backtest: Backtest | None
    backtest_reason: str | None  # why there is none


@dataclass(frozen=True, kw_only=True)
class AlertCounts:
    nodes: int
    threshold: float
    alerts: int
    known_alerts: int  # those of `alerts` on accounts known to be illicit, which use no budget


@dataclass(frozen=True, kw_only=True)
class ModelSummary(AlertCounts):
    supervised: bool
    budget: int
    metrics: ModelMetrics | None
    importance: list[Importance]
    likely_leaks: list[Leak]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class TimelineSummary(ModelSummary):
    supervision: Supervision
    transfer_threshold: float
    transfer_alerts: int


@dataclass(frozen=True)
class ColumnDrift:
    code: str
    name: str
    psi: float


@dataclass(frozen=True, kw_only=True)
class Drift:
    verdict: Verdict | None = None  # the worse of the scores' and the alerts'; None in format 1
    score_psi: float
    alert_verdict: Verdict | None = None
    alert_rate: float
    fitted_alert_rate: float
    features: list[ColumnDrift]


@dataclass(frozen=True)
class AlertChanges:
    """Against an earlier scoring, of the accounts that are not known to be illicit."""

    new: int
    kept: int
    dropped: int
    gone: int  # earlier alerts on accounts that this graph lacks


@dataclass(frozen=True, kw_only=True)
class ScoringSummary(AlertCounts):
    metrics: Metrics | None  # without the accounts that the fit knew to be illicit
    metrics_with_known: Metrics | None  # None where there are no such accounts
    drift: Drift
    alert_changes: AlertChanges | None = None
    notes: list[str]
