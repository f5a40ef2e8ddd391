"""Type names shared by the numeric code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Array = NDArray[Any]
Floats = NDArray[np.float64]
Nodes = NDArray[np.int32]
Offsets = NDArray[np.int64]

# Takes the share of the work that is done, and the name of the present stage.
Progress = Callable[[float, str], None]


def no_progress(done: float, stage: str) -> None:
    """The progress callback of callers that show none."""


def part_of(progress: Progress, start: float, stop: float, index: int = 0, of: int = 1) -> Progress:
    """The callback of the `index`-th of `of` equal steps between `start` and `stop`."""
    return lambda done, stage: progress(start + (stop - start) * (index + done) / of, stage)


class Options(BaseModel):
    """The base of everything that a caller may set."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
