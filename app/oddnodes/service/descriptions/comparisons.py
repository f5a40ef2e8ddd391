from pydantic import JsonValue

from oddnodes.service.descriptions.jobs import Description, once_ready


class Comparison(Description):
    measures: JsonValue = once_ready("Each measure's correlations and gate.")
    metrics: JsonValue = once_ready("For each ranking, where the later graph has labels.")
    periods: JsonValue = once_ready("The same figures for each period.")
