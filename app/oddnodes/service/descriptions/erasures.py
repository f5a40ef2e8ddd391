from pydantic import Field

from oddnodes.service.descriptions.jobs import Description, once_ready


class Erasure(Description):
    nodes: int = Field(description="How many accounts were asked for.")
    found: int | None = once_ready("How many of them a graph or a monitor held.")
