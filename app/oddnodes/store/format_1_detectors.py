"""Format 1's detector states as parameters and tables.

That format tied columns to their places. The names here are those places, and never change.
"""

from typing import Any

import numpy as np

from oddnodes.core.detectors.fitted import (
    Communities,
    CommunityTables,
    FusionParameters,
    FusionTables,
    OddballLaw,
    OddballParameters,
    Parameters,
    Tables,
    VectorParameters,
)
from oddnodes.core.detectors.fusion.rarity import Rarity
from oddnodes.core.detectors.vectors import VectorSpace
from oddnodes.core.features.laws import PowerLaw
from oddnodes.core.features.local import LocalColumns
from oddnodes.core.features.membership import Partition
from oddnodes.core.features.uploaded import UploadedColumns
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.learning.outliers import LocalOutliers

State = dict[str, Any]

# {} stands for a side. A star marks a column that was summarised over neighbours.
DEGREE = "degree*"
DIRECTED_DEGREES = "in_degree* out_degree* mutual_degree"
EGONET = "triangles* clustering*"
COUNTS = "{}_transfers {}_most_with_one* {}_per_party"
AMOUNTS = """{}_total* {}_mean* {}_median {}_spread* {}_smallest* {}_largest {}_range {}_amounts*
    {}_repeated {}_round {}_top_share*"""
BALANCE = "sent_share passed_on* size_ratio"
RHYTHM = """{}_span {}_gap* {}_shortest_gap {}_irregularity {}_burst* fan_{} slow_fan_{}*
    {}_quick_repeats"""
TURNAROUND = "delay shortest_delay sent_quickly relays* relayed_share first_lag last_lag"
MOTIFS = "cycles* round_trips* cycle_time scatter* gather*"
POSITION = "pagerank* core* belonging ties* tied_share* strongest_tie*"
DIRECTED_TIES = "tied_payers* tied_payees*"
RESIDUALS = {"density": "density_residual*", "weight": "weight_residual"}

DIRECTED_SUMMARIES = "payers_mean payers_max payees_mean payees_max"
UNDIRECTED_SUMMARIES = "neighbours_mean neighbours_max"
SUMMARIES = "difference two_hop_mean neighbours_min"
TIE_SUMMARIES = "ties_mean ties_max ties_min"
DIRECTED_TIE_SUMMARIES = "tied_payers_mean tied_payees_mean"
SHARED_UPLOADED, DETAILED_UPLOADED = 200, 16

DIRECT_LABELS = "illicit_{} licit_{} illicit_share_{}"
TWO_HOP_LABELS = "illicit_share_two_hops labels_two_hops illicit_share_shared illicit_exposure"
TIE_LABELS = "illicit_ties licit_ties illicit_share_ties illicit_share_strong illicit_share_alike"
RING_LABELS = """illicit_share_within_2 illicit_share_within_3 illicit_share_within_4
    illicit_share_within_6 illicit_share_nearby hops_to_illicit hops_to_licit"""

EGONET_MEASURES = "size edges weight induced_weight eigenvalue own_edges own_weight"


def convert_detectors(state: State) -> tuple[dict[str, Parameters], Tables]:
    """Each member's parameters, and the tables of the graph that the model was fitted on."""
    parameters: dict[str, Parameters] = {}
    tables: State = {}
    for name, member in state["members"].items():
        convert = {"fusion": _fusion, "oddball": _oddball}.get(name, _vector_detector)
        parameters[name], own_tables = convert(
            member["learned"] | state["shared"], state["options"]
        )
        tables |= own_tables
    return parameters, Tables(**tables)


def _fusion(old: State, options: State) -> tuple[Parameters, State]:
    groups, directed = old["groups"], old["recipe"]["directed"]
    structure, uploaded = "structure" in groups, _uploaded(old["attributes"])
    position = _marked((POSITION, structure), (DIRECTED_TIES, structure and directed))
    position += [RESIDUALS[law] for law in old["laws"]]
    own = _local_names(old["recipe"]) + position
    from_file = [column.name for column in uploaded.columns]

    summaries, shared, detailed = [], [], 0
    if "neighbourhood" in groups:
        summaries = _marked(
            (DIRECTED_SUMMARIES if directed else UNDIRECTED_SUMMARIES, True),
            (SUMMARIES, True),
            (TIE_SUMMARIES, structure),
            (DIRECTED_TIE_SUMMARIES, structure and directed),
        )
        shared = _names([name for name in own if name.endswith("*")])
        detailed = len(shared) + len(from_file[:DETAILED_UPLOADED])
        shared += from_file[:SHARED_UPLOADED]
    labels = []
    if "labels" in groups:
        parties = ["counterparties", "payers", "payees"] if directed else ["counterparties"]
        labels = _marked(
            (_on_each(DIRECT_LABELS, parties), True),
            (TWO_HOP_LABELS, True),
            (TIE_LABELS, structure),
            (RING_LABELS, True),
        )

    rarity = partition = communities = None
    if old["oddness"]:
        places, signs, families = old["oddness"]["signals"].T.tolist()
        names = _names(own) + from_file
        rarity = Rarity([names[at] for at in places], signs, families, old["oddness"]["ladders"])
    if structure:
        communities = Communities(old["community"], old["community_share"])
        degree, inside = (
            old["own"][:, _names(own).index(name)] for name in ("degree", "belonging")
        )
        inside_share = np.nansum(degree * inside, dtype=float) / max(degree.sum(dtype=float), 1)
        modularity = float(inside_share - np.sum(communities.share**2))
        partition = Partition(
            NodeIds(**old["ids"]), communities.community, communities.share, modularity, old["seed"]
        )
    parameters = FusionParameters(
        local=_local(old["recipe"]),
        position=_names(position),
        peers=None,
        uploaded=uploaded,
        summaries=summaries,
        shared=shared,
        detailed=detailed,
        labels=labels,
        laws={law: _line(line) for law, line in old["laws"].items()},
        partition=partition,
        rarity=rarity,
    )
    nothing = np.empty(0)
    tables = FusionTables(
        own=old["own"],
        means=old.get("means", np.empty((len(old["own"]), 0), np.float32)),
        communities=communities,
        tallies=old.get("tallies", nothing),
        hubs=old.get("hubs", nothing),
        hub_summaries=old.get("hub_spreads", nothing),
        hub_labels=old.get("hub_reach", nothing),
    )
    return parameters, {"fusion": tables}


def _vector_detector(old: State, options: State) -> tuple[Parameters, State]:
    tables, partition = {"vectors": old["vectors"]["values"]}, None
    if "community" in old:
        tables["communities"] = CommunityTables(old["community"], old["share"], old["sums"])
        if options["communities"] == "leiden":
            found = (old[name] for name in ("community", "share", "modularity", "seed"))
            partition = Partition(NodeIds(**old["ids"]), *found)
    space = _space(old["vectors"])
    return VectorParameters(space, old["on_values"], _outliers(old), partition), tables


def _oddball(old: State, options: State) -> tuple[Parameters, State]:
    laws = {
        name: OddballLaw(_line(law), law["unit"], _outliers(law), *law.get("highest", ()))
        for name, law in old["laws"].items()
    }
    space = _space(old["vectors"]) if old["by_distance"] else None
    measures = dict(zip(EGONET_MEASURES.split(), old["measures"].T.copy(), strict=False))
    return OddballParameters(laws, space), {"egonets": measures}


def _local_names(recipe: State) -> list[str]:
    groups, directed = recipe["groups"], recipe["directed"]
    sides = ["in", "out"] if directed else ["all"]
    return _marked(
        (DEGREE, True),
        (DIRECTED_DEGREES, directed),
        (EGONET, "structure" in groups),
        (
            _on_each(f"{COUNTS} {AMOUNTS}" if recipe["weighted"] else COUNTS, sides),
            "flow" in groups,
        ),
        (BALANCE, "flow" in groups and directed),
        (_on_each(RHYTHM, sides), "timing" in groups),
        (TURNAROUND, "timing" in groups and directed),
        (MOTIFS, "motifs" in groups),
    )


def _marked(*runs: tuple[str, bool]) -> list[str]:
    return [name for names, used in runs if used for name in names.split()]


def _on_each(templates: str, sides: list[str]) -> str:
    return " ".join(templates.replace("{}", side) for side in sides)


def _names(marked: list[str]) -> list[str]:
    return [name.removesuffix("*") for name in marked]


def _local(recipe: State) -> LocalColumns:
    traits = (recipe[name] for name in ("directed", "weighted", "time_unit", "window"))
    return LocalColumns(_names(_local_names(recipe)), *traits)


def _uploaded(layout: State) -> UploadedColumns:
    flagged = layout["categories"]
    return UploadedColumns([name for name in layout["columns"] if name not in flagged], flagged)


def _space(old: State) -> VectorSpace:
    local = _local(old["recipe"]) if old["recipe"] else None
    unit, centre, spread = np.array(old["scale"])
    return VectorSpace(_uploaded(old["layout"]), local, unit, centre, spread, old["axes"])


def _line(old: State) -> PowerLaw:
    """With no tolerance, since the model's scale was fitted to residuals without one."""
    return PowerLaw(old["coefficient"], old["exponent"], 0.0)


def _outliers(old: State) -> LocalOutliers | None:
    return LocalOutliers(**old["outliers"]) if "outliers" in old else None
