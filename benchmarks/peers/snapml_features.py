"""Snap ML's statistics, fans, scatter-gather and time-ordered cycles: ROWS.npy WINDOW"""

import json
import os
import sys

import numpy as np
from clock import median_seconds
from snapml import GraphFeaturePreprocessor

rows, window = np.load(sys.argv[1]), int(sys.argv[2])  # number, source, target, time, amount
parameters = {"num_threads": os.cpu_count(), "vertex_stats_cols": [4], "lc-cycle": False}
for pattern in ("fan", "degree", "scatter-gather", "temp-cycle"):
    parameters |= {pattern: True, f"{pattern}_tw": window}


def compute() -> None:
    preprocessor = GraphFeaturePreprocessor()
    preprocessor.set_params(parameters)
    for batch in np.array_split(rows, max(1, len(rows) // 2048)):
        preprocessor.transform(batch)


print(json.dumps(median_seconds(compute, runs=1)))
