"""Fusion without labels: how rare a node's values are, on the side where laundering lies.

A value's surprise is -ln of the share of nodes that are at least as extreme. Columns of one family
tell the same story, so only the most surprising of each counts, and the families add up.
"""

import numpy as np

from oddnodes.core.compiled import kernel
from oddnodes.core.detectors.fusion.layout import Layout
from oddnodes.core.features.uploaded import attribute_rows
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array, Floats, Plain

# A minus sign marks a column whose low values are the odd ones. {} stands for each side.
FAMILIES = {
    "ring": ["clustering", "density_residual", "strongest_tie"],
    "fan": ["degree", "fan_{}", "slow_fan_{}"],
    "repeats": ["{}_most_with_one", "{}_quick_repeats"],
    "size": ["{}_largest", "-{}_smallest"],
    "mixture": ["{}_spread", "-{}_range"],
    "relay": ["relayed_share"],
    "motif": ["round_trips", "-cycle_time", "scatter", "gather"],
}
RUNGS = 96
COLUMN, SIGN, FAMILY = range(3)


def learn_oddness(layout: Layout, graph: Graph, own: Array) -> Plain:
    place = {column.code: index for index, column in enumerate(layout.own)}
    signals = {
        (place[code], -1 if pattern[0] == "-" else 1, family): None
        for family, patterns in enumerate(FAMILIES.values())
        for pattern in patterns
        for side in ("in", "out", "all")
        if (code := pattern.lstrip("-").format(side)) in place
    }
    ladders = [_ladder(sign * own[:, column]) for column, sign, _ in signals]
    uploaded = attribute_rows(layout.attributes, graph).astype(np.float32)
    for column, values in enumerate(uploaded.T, len(layout.own)):
        for sign in (1, -1):
            signals[column, sign, len(FAMILIES)] = None
            ladders.append(_ladder(sign * values))
    return {"signals": np.array(list(signals)), "ladders": np.array(ladders)}


def _ladder(values: Array) -> Floats:
    """Rising values, closer together towards the top, and the surprise of each."""
    rising = np.sort(values[~np.isnan(values)])
    if not len(rising):
        return np.zeros((2, RUNGS))
    rungs = rising[-np.geomspace(len(rising), 1, RUNGS).round().astype(np.int64)]
    return np.array([rungs, np.log(len(rising) / (len(rising) - rising.searchsorted(rungs)))])


class Oddness:
    def __init__(self, state: Plain) -> None:
        self._signals, self._ladders = np.asarray(state["signals"]), np.asarray(state["ladders"])

    def shares(self, rows: Array) -> Floats:
        """Each column's part of each row's score."""
        shares = np.zeros(rows.shape)
        _add_surprises(rows, self._signals, self._ladders, shares)
        return shares


@kernel
def _add_surprises(rows: Array, signals: Array, ladders: Floats, shares: Floats) -> None:
    for row in range(len(rows)):
        most, holder = 0.0, 0
        for signal in range(len(signals)):
            column = signals[signal, COLUMN]
            surprise = _surprise(signals[signal, SIGN] * rows[row, column], ladders[signal])
            if surprise > most:
                most, holder = surprise, column
            if signal + 1 == len(signals) or signals[signal + 1, FAMILY] != signals[signal, FAMILY]:
                shares[row, holder] += most
                most = 0.0


@kernel
def _surprise(value: float, ladder: Floats) -> float:
    rung = 0
    while rung < RUNGS and ladder[0, rung] <= value:
        rung += 1
    if not rung:
        return 0.0
    low, surprise = ladder[0, rung - 1], ladder[1, rung - 1]
    if rung == RUNGS:  # past the record, in steps of the range that the fit saw
        reach = low - ladder[0, 0]
        return surprise + np.log1p((value - low) / (reach if reach else max(abs(low), 1.0)))
    return surprise + (ladder[1, rung] - surprise) * (value - low) / (ladder[0, rung] - low)
