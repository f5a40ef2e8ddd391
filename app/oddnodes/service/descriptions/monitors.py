from pydantic import BaseModel, Field

from oddnodes.service.descriptions.jobs import Description, once_ready


class CaseCounts(BaseModel):
    open: int
    closed: int


class WebhookState(BaseModel):
    url: str | None = Field(None, description="Only in the answer that sets it.")
    secret: str | None = Field(None, description="Only in the answer that sets it.")
    host: str
    waiting: int = Field(description="Events that the receiver has not yet taken.")
    last_error: str | None


class Drift(BaseModel):
    """The population stability index of the latest transfers against the history."""

    transfers: int
    score: float
    weight: float


class Monitor(Description):
    name: str | None
    model_id: str
    graph_id: str = Field(description="The history.")
    challenger_id: str | None = None
    cases_per_day: float | None = once_ready("The budget that set the threshold.")
    threshold: float | None = once_ready("The score from which a transfer is suspicious.")
    history_transfers: int | None = once_ready("Those of the graph.")
    transfers: int | None = once_ready("Those that the monitor has taken.")
    clock: str | float | None = once_ready("The latest time of any transfer.")
    lag_seconds: float | None = once_ready("From `clock` to now, where times are dates.")
    cases: CaseCounts | None = once_ready("Merged cases count once.")
    drift: Drift | None = Field(None, description="Null before 100 transfers.")
    webhook: WebhookState | None = None


class Feed(Description):
    monitor_id: str
    transfers: int | None = once_ready("The file's transfers that the monitor now has.")
    repeated: int | None = once_ready("Of those, the ones that it had already.")
    alerts: int | None = once_ready("Of the new ones, those that went into a case.")
    accounts: int | None = once_ready("The rows of `features` that were taken.")
    labels: int | None = once_ready("The rows of `labels` that were taken.")
    unknown_accounts: list[str] | None = once_ready(
        "Up to 100 labelled accounts that were new to the monitor, and may be mistyped."
    )


class Changeover(Description):
    monitor_id: str
    model_id: str
    role: str = Field(description="`champion` or `challenger`.")
