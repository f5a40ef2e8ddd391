from pydantic import BaseModel

from oddnodes.core.graph.index import TimeUnit
from oddnodes.ingest.graph.report import FilesRead, SpanRead
from oddnodes.service.descriptions.jobs import Description, once_ready


class Summary(BaseModel):
    nodes: int | None = once_ready("Distinct ids in any file.")
    edges: int | None = once_ready("Distinct pairs, self-loops included.")
    transactions: int | None = once_ready("Rows of the edge lists, less repeated transfers.")
    total_weight: float | None = once_ready("The sum of all amounts.")
    self_loops: int | None = once_ready("Nodes that pay themselves.")
    features: int | None = once_ready("Feature columns.")
    feature_names: list[str] | None = once_ready("Their names.")
    labelled: int | None = once_ready("Nodes with a label.")
    positives: int | None = once_ready("Nodes labelled illicit.")
    external_nodes: int | None = once_ready("Accounts of other institutions, with `external`.")
    directed: bool | None = once_ready("Whether edges have a direction.")
    weighted: bool | None = once_ready("Whether edges have amounts.")
    time_unit: TimeUnit | None = once_ready("`seconds` for dates, or `steps`; null without times.")
    label_delay: float | None = once_ready("Days until a flag is known, where that was given.")
    read: FilesRead | None = once_ready("How each file was understood.")
    span: SpanRead | None = once_ready("What `since` and `until` did, where they were given.")


class Graph(Summary, Description):
    base: str | None
