"""The measure behind each column's code."""

from collections.abc import Sequence

from oddnodes.core.graph.index import Graph
from oddnodes.core.reasons import amounts, egonets, labels, motifs, passing, structure, timing
from oddnodes.core.reasons.codes import FEATURE, parse
from oddnodes.core.reasons.groups import SUMMARIES
from oddnodes.core.reasons.measure import Measure
from oddnodes.core.reasons.uploaded import feature_measure

MEASURES = {
    measure.code: measure
    for family in (amounts, timing, passing, structure, egonets, motifs, labels)
    for measure in family.MEASURES
}
# Columns that only stored models or graphs without times have, and the figure that tells them.
TOLD_AS = {
    "passed_on": "passed_through",
    "delay": "receipt_to_payment",
    "relays": "matched_relays",
    "relayed_share": "matched_share",
    "round_trips": "matched_round_trips",
    "cycle_time": "quickest_cycle",
    "scatter": "ordered_scatter",
    "gather": "ordered_gather",
}


def measures_of(codes: Sequence[str], graph: Graph) -> list[Measure | None]:
    """None for a column that the graph cannot speak to, such as a feature that it lacks."""
    columns = {name: place for place, name in enumerate(graph.feature_names)}
    bases: dict[str, Measure | None] = {}
    measures = []
    for code in codes:
        name, summary = parse(code)
        if name not in bases:
            is_feature = name.startswith(FEATURE)
            own = MEASURES.get(TOLD_AS.get(name, name))
            bases[name] = feature_measure(name, graph, columns) if is_feature else own
        base = bases[name]
        if base and summary:
            base = SUMMARIES[summary](code, base) if summary in SUMMARIES else None
        measures.append(base)
    return measures
