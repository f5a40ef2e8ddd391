"""The options of `timeline`. Light: the API imports this at start."""

from typing import Annotated, Literal

from pydantic import Field

from oddnodes.core.types import Options

# Flagged transfers; illicit and licit accounts; illicit accounts or transfers alone; nothing.
Supervision = Literal["flags", "labels", "positives", "none"]


class TimelineOptions(Options):
    step_seconds: Annotated[float, Field(gt=0, le=1e9)] | None = Field(
        None, description="The length of one step, where times are steps and not dates."
    )
    reporting_limits: list[Annotated[float, Field(gt=0)]] = Field(
        [10_000],
        max_length=16,
        description="Amounts from which a transfer must be reported. Structuring stays under one.",
    )
    half_life_days: float = Field(
        90, gt=0, description="The age at which a transfer counts half in its accounts' scores."
    )
    trees: Annotated[int, Field(ge=10, le=2000)] | None = Field(
        None,
        description="Fewer fit and score faster. Left out: 400, or 150 beyond 2 million transfers.",
    )
