"""The columns that a node's own transfers and close surroundings give.

They stand in for a missing feature file, and are the base of Fusion. A recipe fixes which of them
apply, so that a patch or another graph gets the columns of the graph that was fitted.
"""

from collections.abc import Iterable

import numpy as np

from oddnodes.core.compiled import in_chunks
from oddnodes.core.features import flow, structure, timing
from oddnodes.core.features.columns import Column, Side
from oddnodes.core.features.ledger import ledger
from oddnodes.core.features.motifs import MOTIFS, motifs
from oddnodes.core.features.neighbourhoods import node_numbers
from oddnodes.core.features.wording import duration
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Nodes, Plain

LARGEST = 1e30  # sums of these still fit in single precision
CHUNK = 4096  # nodes whose transfers are gathered at once; about what a core's cache holds


def fit_recipe(graph: Graph, groups: Iterable[str] = ("structure", "flow", "timing")) -> Plain:
    possible = {
        "structure": True,
        "flow": graph.weighted or bool((graph.count != graph.count[:1]).any()),
        "timing": graph.timed,
        "motifs": graph.directed,
    }
    return {
        "groups": [group for group in possible if possible[group] and group in groups],
        "directed": bool(graph.directed),
        "weighted": bool(graph.weighted),
        "time_unit": graph.time_unit,
        "window": timing.burst_window(graph),
    }


def sides(recipe: Plain) -> list[Side]:
    return ["in", "out"] if recipe["directed"] else ["all"]


def local_columns(recipe: Plain) -> list[Column]:
    groups, directed = recipe["groups"], recipe["directed"]
    burst, wave = (duration(n * recipe["window"], recipe["time_unit"]) for n in (1, timing.WAVE))

    def each(templates: list[Column], on: list[Side]) -> list[Column]:
        return [column.on(side, burst=burst, wave=wave) for side in on for column in templates]

    columns = [structure.DEGREE.on("all")._replace(code="degree")]
    columns += structure.DIRECTED_DEGREES * directed
    columns += structure.EGONET * ("structure" in groups)
    if "flow" in groups:
        columns += each(flow.COUNTS + flow.AMOUNTS * recipe["weighted"], sides(recipe))
        columns += flow.BALANCE * directed
    if "timing" in groups:
        columns += each(timing.RHYTHM, sides(recipe))
        columns += each(timing.TURNAROUND, ["all"]) * directed
    return columns + MOTIFS * ("motifs" in groups)


def local_features(
    graph: Graph, recipe: Plain, nodes: Array | None = None, out: Array | None = None
) -> Array:
    """Nodes x `local_columns` in single precision, with NaN where a column does not apply."""
    numbers = node_numbers(graph, nodes)
    shape = structure.degrees(graph)[: 4 if recipe["directed"] else 1]
    if "structure" in recipe["groups"]:
        shape += structure.egonet(graph)

    def rows(some: Nodes) -> Floats:
        blocks = [column[some] for column in shape] + _from_transfers(graph, recipe, some)
        return np.column_stack(blocks).clip(-LARGEST, LARGEST)

    if out is None and len(numbers) <= CHUNK:
        return rows(numbers).astype(np.float32)
    table = np.empty((len(numbers), len(local_columns(recipe))), np.float32) if out is None else out

    def fill(first: int, stop: int) -> None:
        for low in range(first, stop, CHUNK):
            high = min(low + CHUNK, stop)
            table[low:high] = rows(numbers[low:high])

    in_chunks(fill, len(numbers))
    return table


def _from_transfers(graph: Graph, recipe: Plain, nodes: Nodes) -> list[Floats]:
    groups, directed, window = recipe["groups"], recipe["directed"], recipe["window"]
    blocks = []
    if "flow" in groups or "timing" in groups:
        books = [ledger(graph, nodes, side) for side in sides(recipe)]
    if "flow" in groups:
        flows = [flow.flow(book) for book in books]
        blocks += [part if recipe["weighted"] else part[:, : len(flow.COUNTS)] for part in flows]
        if directed:
            blocks.append(flow.balance(*flows))
    if "timing" in groups:
        lines = [timing.timeline(book) for book in books]
        blocks += [timing.rhythm(*both, window) for both in zip(books, lines, strict=True)]
        if directed:
            blocks.append(timing.turnaround(lines[0], lines[1], window)[0])
    if "motifs" in groups:
        blocks.append(motifs(graph, nodes)[:, : len(MOTIFS)])
    return blocks
