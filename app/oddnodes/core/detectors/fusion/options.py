"""What a caller may set on the Fusion detector."""

from typing import Literal, get_args

from pydantic import Field

from oddnodes.core.types import Options

FeatureGroup = Literal["structure", "flow", "timing", "motifs", "neighbourhood", "labels"]


class FusionOptions(Options):
    trees: int = Field(
        default=160,
        ge=1,
        le=5000,
        description="The most trees in one fit. Fewer trees take larger steps and fit sooner.",
    )
    feature_groups: list[FeatureGroup] = Field(
        default=list(get_args(FeatureGroup)),
        min_length=1,
        max_length=len(get_args(FeatureGroup)),
        description="The kinds of column to use, beside degrees and uploaded features.",
    )
