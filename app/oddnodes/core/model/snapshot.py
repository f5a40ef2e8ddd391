"""The family of the detectors that see a graph as a whole, whatever the order of its rows."""

from oddnodes.core.detectors.fitted import Tables
from oddnodes.core.model.families import Family
from oddnodes.core.model.fitting import fit_model
from oddnodes.core.model.live import LiveScoring
from oddnodes.core.model.model import Model
from oddnodes.core.model.scoring import score_graph, scorer

# They need the whole graph in one process, so a workspace is of no use to them.
FAMILY = Family(
    Model,
    Tables,
    lambda graph, recipe, progress, _: fit_model(graph, recipe, progress),
    lambda model, graph, progress, _: score_graph(model, graph, progress),
    scorer,
    LiveScoring,
)
