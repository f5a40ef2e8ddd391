"""Every detector by name. Light: a detector's code is imported only when it is used."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from oddnodes.core.detectors.fusion.options import FusionOptions
from oddnodes.core.detectors.options import (
    CnaOptions,
    DnodaOptions,
    GlodaOptions,
    HybridOptions,
    OddballOptions,
)
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.types import Options

if TYPE_CHECKING:
    from oddnodes.core.detectors.contract import Detector


class Entry(NamedTuple):
    options: type[Options]
    description: str
    implementation: str | None  # module:class, or None for a hybrid and for `timeline`
    takes_labels: bool = True


DEFAULT_DETECTOR = "fusion"

# Those that see a graph as a whole, and share one contract.
SNAPSHOT_DETECTORS = {
    "fusion": Entry(
        FusionOptions,
        "Everything that the graph says about a node, in one model.",
        "fusion.detector:Fusion",
    ),
    "gloda": Entry(
        GlodaOptions, "A node's own features, against those of all nodes.", "gloda:Gloda"
    ),
    "dnoda": Entry(
        DnodaOptions, "A node's features, against those of its neighbours.", "dnoda:Dnoda"
    ),
    "cna": Entry(CnaOptions, "A node's features, against those of its community.", "cna:Cna"),
    "hybrid": Entry(HybridOptions, "The mean or the maximum of several detectors.", None),
    "oddball": Entry(
        OddballOptions,
        "How far a node's egonet lies from the graph's power laws.",
        "oddball.detector:Oddball",
        takes_labels=False,
    ),
}
DETECTORS = SNAPSHOT_DETECTORS | {
    "timeline": Entry(TimelineOptions, "Each transfer, from what was known before it.", None),
}

# Each detector takes the options that it has.
PRESETS: dict[str, dict[str, Any]] = {
    "classic": {
        "options": {
            "pca": 0.8,
            "standardise": False,
            "classifier": "naive_bayes",
            "difference": "per_degree",
            "communities": "components",
            "law": "auto",
            "line_fit": "least_squares",
            "egonet": "incident",
            "lof": False,
            "feature_weights": True,
        },
        "evaluation": {"kind": "holdout", "test_size": 0.2},
    }
}


def members_of(name: str, options: Any) -> list[str]:
    """A hybrid is its members; any other detector is its own only member."""
    return (
        list(dict.fromkeys(options.members)) if DETECTORS[name].implementation is None else [name]
    )


def detector_class(member: str) -> type["Detector"]:
    return resolve_name(f"{__package__}.{DETECTORS[member].implementation}")
