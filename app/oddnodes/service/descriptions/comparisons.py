from oddnodes.core.change.options import Measure
from oddnodes.core.change.results import Agreement, Compared, ListMetrics, PeriodSummary
from oddnodes.service.descriptions.jobs import Description, once_ready


class Comparison(Description):
    compared: Compared | None = once_ready("The two spans of the last period's result.")
    measures: dict[str, Agreement] | list[Measure] | None = once_ready(
        "Each measure's correlations and gate."
    )
    metrics: dict[str, ListMetrics] | None = once_ready(
        "For each ranking, over the later graph's labelled nodes."
    )
    periods: list[PeriodSummary] | None = once_ready("The same figures for each period.")
