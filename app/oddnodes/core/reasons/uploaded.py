"""The columns of the user's feature file, and a call's changes to them."""

from functools import partial

import numpy as np

from oddnodes.core.features.uploaded import category_code
from oddnodes.core.graph import wording
from oddnodes.core.graph.index import Graph
from oddnodes.core.reasons.codes import FEATURE
from oddnodes.core.reasons.measure import Finding, Measure, cite
from oddnodes.core.reasons.network import Network
from oddnodes.core.reasons.scene import Account
from oddnodes.core.types import Array, Floats


def feature_measure(code: str, graph: Graph, columns: dict[str, int]) -> Measure | None:
    """For `feature:age`, or for one value of a text column, as in `feature:country=DE`."""
    name = code.removeprefix(FEATURE)
    if name in columns:
        unit = "date" if name in graph.date_features else "number"
        values = partial(_values, columns[name])
        return Measure(code, partial(_find, columns[name], None), unit, code, of_all=values)
    for place, character in enumerate(name):
        column, value = name[:place], name[place + 1 :]
        if character == "=" and column in columns:
            return Measure(
                code,
                partial(_find, columns[column], value),
                "share",
                FEATURE + column,
                leads=True,
                flag=f"{column} {value}",
                of_all=partial(_flags, columns[column], value),
            )
    return None


def _values(column: int, network: Network, nodes: Array) -> Floats:
    values = np.full(len(nodes), np.nan)
    stored = nodes < network.stored
    values[stored] = network.graph.features[nodes[stored], column]
    if changed := network.features:
        for place, node in enumerate(nodes.tolist()):
            if node in changed:
                values[place] = changed[node][column]
    return np.where(np.isinf(values), np.nan, values)


def _flags(column: int, value: str, network: Network, nodes: Array) -> Floats:
    codes, graph = _values(column, network, nodes), network.graph
    wanted = category_code(value, graph.categories.get(graph.feature_names[column]))
    return np.where(np.isnan(codes), np.nan, codes == wanted)


def _find(column: int, flagged: str | None, account: Account) -> Finding:
    graph, own = account.graph, np.array([account.node])
    name, cell = graph.feature_names[column], _values(column, account.network, own).item()
    value = cell if flagged is None else _flags(column, flagged, account.network, own).item()
    if np.isnan(cell):
        text = f"has no {name} on file"
    elif name in graph.categories:
        known = graph.categories[name]
        text = (
            f"has {name} {known[int(cell)]} on file" if cell < len(known) else f"has a new {name}"
        )
    else:
        shown = wording.date(cell) if name in graph.date_features else wording.as_typed(cell)
        text = f"has {name} {shown} on file"
    if flagged is not None and value == 0:
        text += f", not {flagged}"
    return Finding(value, lambda: cite(text))
