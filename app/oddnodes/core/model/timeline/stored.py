"""A `timeline` model, and a scoring's tables, as the store keeps them."""

from dataclasses import dataclass

from oddnodes.core.detectors.timeline.model import TimelineModel
from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.table import ScoreTable
from oddnodes.core.model.timeline.topics import Leading
from oddnodes.core.types import Array, Floats, Nodes


@dataclass(frozen=True, eq=False)
class Timeline:
    detector: TimelineModel
    scale: Scale  # of accounts
    profile: Profile  # of the detector's columns on the latest transfers
    fitted_until: float  # the last time in its graph


@dataclass(frozen=True, eq=False)
class TransferTables:
    transfers: ScoreTable
    best_transfer: Nodes  # the one that gives each node its score, or -1
    loops: Floats  # by node: the webs that raise its score in hindsight
    folds: Array  # of a fit's own scores, by transfer number; else empty
    ready: Array  # the numbers of the transfers whose topics are in `leading`
    leading: Leading
