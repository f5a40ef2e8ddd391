from oddnodes.core.experiments.summary import RankingResult
from oddnodes.service.descriptions.jobs import Description, once_ready


class Experiment(Description):
    scenario: str
    trials: int
    base_rate: float | None = once_ready("The share of nodes that were planted.")
    results: dict[str, RankingResult] | None = once_ready(
        "Metrics of each ranking and model over the trials."
    )
