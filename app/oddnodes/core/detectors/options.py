"""The options of the five named detectors. Light: the API imports this at start."""

from typing import Annotated, Literal

from pydantic import Field

from oddnodes.core.types import Options

Classifier = Literal["lightgbm", "naive_bayes", "none"]
Law = Literal["density", "weight", "eigenvalue"]
Member = Literal["gloda", "dnoda", "cna", "oddball"]


class ProjectionOptions(Options):
    pca: Annotated[float, Field(gt=0, le=1)] | None = Field(
        None, description="Keep the principal components that hold this share of the variance."
    )
    standardise: bool = Field(
        True, description="Bring the features to one scale before PCA and distances."
    )


class GlodaOptions(ProjectionOptions):
    classifier: Classifier | None = Field(
        None,
        description="`none` scores without labels. Left out: `lightgbm` where the graph has "
        "labels, else `none`.",
    )


class DnodaOptions(GlodaOptions):
    difference: Literal["mean", "per_degree"] = Field(
        "mean",
        description="What the classifier sees of the group: the node's features less the group's "
        "mean, or the sum of its differences from the members, over its degree, plus 1.",
    )


class CnaOptions(DnodaOptions):
    communities: Literal["leiden", "components"] = Field(
        "leiden", description="Modularity communities, or connected components."
    )


class OddballOptions(ProjectionOptions):
    law: Literal[Law, "all", "auto"] = Field(
        "all",
        description="`all` merges the laws that apply. `auto` takes `weight` where edges have "
        "weights, else `density`.",
    )
    line_fit: Literal["least_squares", "binned_median"] = Field(
        "least_squares",
        description="Fit each law to every point, or to the medians of logarithmic bins.",
    )
    egonet: Literal["induced", "incident"] = Field(
        "induced", description="Count the edges inside each egonet, or those that touch it."
    )
    lof: bool = Field(False, description="Add the local outlier factor in each law's plane.")
    feature_weights: bool = Field(
        False,
        description="On a graph with features and no amounts, weigh each edge by the distance "
        "between its ends.",
    )


class HybridOptions(CnaOptions, OddballOptions):
    members: list[Member] = Field(
        ["gloda", "dnoda", "cna"], min_length=1, max_length=4, description="Detectors to merge."
    )
    aggregate: Literal["mean", "max"] = Field("mean", description="How to merge their scores.")
