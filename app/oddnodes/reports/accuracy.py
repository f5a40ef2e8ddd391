"""Which figure a report leads with."""

from typing import NamedTuple

from oddnodes.core.learning.metrics import Metrics
from oddnodes.service.descriptions.models import Model


class Headline(NamedTuple):
    metrics: Metrics
    forward: bool  # whether it was measured on what came after the fit


def headline(model: Model) -> Headline | None:
    """A test over time where there is one, since labels held out at random flatter."""
    if model.metrics is None:
        return None
    backtest = model.metrics.backtest
    if backtest and backtest.measured_on:  # format 1 has none, and did not hide the future
        return Headline(backtest, forward=True)
    return Headline(model.metrics, forward=False)
