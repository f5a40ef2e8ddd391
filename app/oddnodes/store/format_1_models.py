"""Models and scorings of format 1, converted as they are read. Their files never change.

Only a call that computes needs a model, so the compiled code is imported then.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import AccountScores
from oddnodes.core.model.table import ScoreTable
from oddnodes.store.plain import from_plain

if TYPE_CHECKING:
    from oddnodes.core.detectors.fitted import Tables
    from oddnodes.core.model.model import Model

STATE, SCORES = "state", "scores"


def convert_scores(content: Any) -> AccountScores:
    old = content["table"]
    columns = {name: old[name] for name in ("percentile", "alert", "label", "fold")} | old["extras"]
    table = ScoreTable(old["score"], old["order"], old["rank"], columns)
    return AccountScores(NodeIds(**content["ids"]), table, old["raw"], old["label"] == 1)


def convert_model(state: Any, scores: AccountScores) -> "Model":
    from pydantic_core import to_json

    from oddnodes.core.learning.drift import Profile
    from oddnodes.core.model.folds import Folds
    from oddnodes.core.model.model import Fit, Member, Model, Traits
    from oddnodes.store.format_1_detectors import convert_detectors

    members, parameters = state["members"], convert_detectors(state)[0]
    for member in members.values():
        for fit in member["fits"]:
            for trees in (each for each in fit.values() if each["kind"] == "trees"):
                trees["roots"] = np.array(trees["roots"], np.uint32)
    labels, fold = (scores.table.columns[name] for name in ("label", "fold"))
    scale, alerts = state["scale"], scores.alert[~scores.known]
    return Model(
        detector=state["detector"],
        options_json=to_json(state["options"]).decode(),
        traits=Traits(**state["traits"]),
        members={
            name: Member(parameters[name], from_plain(list[Fit], old["fits"]), old.get("ladder"))
            for name, old in members.items()
        },
        profiles={name: Profile(**old["profile"]) for name, old in members.items()},
        scale=Scale(scale["ladder"], scale["threshold"], alerts.sum() / max(len(alerts), 1)),
        labelled=scores.ids,
        folds=Folds(labels, fold, state["folds"]["count"], np.zeros(len(labels), bool)),
    )


def convert_tables(state: Any) -> "Tables":
    from oddnodes.store.format_1_detectors import convert_detectors

    return convert_detectors(state)[1]
