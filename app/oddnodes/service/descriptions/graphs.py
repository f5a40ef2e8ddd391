from pydantic import JsonValue

from oddnodes.service.descriptions.jobs import Description, once_ready


class Graph(Description):
    base: str | None
    nodes: int | None = once_ready("Distinct ids in any file.")
    edges: int | None = once_ready("Distinct pairs, self-loops included.")
    transactions: int | None = once_ready("Rows of the edge list.")
    total_weight: float | None = once_ready("The sum of all amounts.")
    self_loops: int | None = once_ready("Nodes that pay themselves.")
    features: int | None = once_ready("Feature columns.")
    labelled: int | None = once_ready("Nodes with a label.")
    positives: int | None = once_ready("Nodes labelled illicit.")
    read: JsonValue = once_ready("How each file was understood.")
