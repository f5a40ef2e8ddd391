from pydantic import Field, JsonValue

from oddnodes.core.detectors.timeline.options import Supervision
from oddnodes.core.learning.metrics import Metrics
from oddnodes.core.model.summaries import AlertChanges, Drift, Importance, Leak, ModelMetrics
from oddnodes.service.descriptions.jobs import Description, once_ready


class _Scores(Description):
    graph_id: str
    nodes: int | None = once_ready("The accounts that were scored.")
    threshold: float | None = once_ready("The score at which alerts begin.")
    alerts: int | None = once_ready("Accounts whose `alert` is true.")
    known_alerts: int | None = once_ready("Those of them that are known to be illicit.")
    notes: list[str] | None = once_ready("What to bear in mind.")


class Model(_Scores):
    detector: str
    name: str | None
    names: list[str] = Field(description="Every name that stands for it now.")
    budget: int | None = once_ready("The alerts wanted beyond the known cases.")
    metrics: ModelMetrics | None = once_ready("From held-out nodes only; null without labels.")
    supervision: Supervision | None = once_ready("What `timeline` learned from.")
    transfer_threshold: float | None = once_ready("Where `timeline`'s transfer alerts begin.")
    transfer_alerts: int | None = once_ready("Transfers whose `alert` is true.")
    supervised: bool | None = once_ready("Whether it learned from labels.")
    preset: str | None = None
    evaluation: JsonValue = once_ready("How it was tested, as resolved.")
    alert_rate: float | None = once_ready("The share of accounts that the budget allows.")
    seed: int | None = None
    options: JsonValue = once_ready("Every option, as resolved.")
    importance: list[Importance] | None = once_ready("The columns that move the scores most.")
    likely_leaks: list[Leak] | None = once_ready("Uploaded features that give the label away.")


class Scoring(_Scores):
    model_id: str
    previous: str | None = None
    alert_changes: AlertChanges | None = once_ready("Against `previous`.")
    metrics: Metrics | None = once_ready("Without the accounts that the fit knew to be illicit.")
    metrics_with_known: Metrics | None = once_ready("With them, where there are any.")
    drift: Drift | None = once_ready("How far features, scores and alerts are from the fit's.")
