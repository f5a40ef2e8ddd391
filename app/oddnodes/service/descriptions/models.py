from pydantic import Field, JsonValue

from oddnodes.service.descriptions.jobs import Description, once_ready


class Model(Description):
    graph_id: str
    detector: str
    name: str | None
    names: list[str] = Field(description="Every name that stands for it now.")
    threshold: float | None = once_ready("The score at which alerts begin.")
    options: JsonValue = once_ready("Every option, as resolved.")
    metrics: JsonValue = once_ready("From held-out nodes only; null without labels.")


class Scoring(Description):
    model_id: str
    graph_id: str
    metrics: JsonValue = once_ready("Null where the graph has no labels.")
    drift: JsonValue = once_ready("How far features, scores and alerts are from the fit's.")
