"""Snap ML's graph features under XGBoost: PROBLEM.npz SCORES.npy WINDOW_SECONDS...

The problem has `rows` (number, source, target, time, amount), `attributes`, and `flags` for the
first rows. Saves the scores of the other rows, for each window.
"""

import json
import os
import sys

import numpy as np
from snapml import GraphFeaturePreprocessor
from xgboost import XGBClassifier

problem = np.load(sys.argv[1])
rows, flags = problem["rows"], problem["flags"]


def features(window: int) -> np.ndarray:
    parameters = {"num_threads": os.cpu_count(), "vertex_stats_cols": [4], "lc-cycle": False}
    parameters |= {"time_window": window, "vertex_stats_tw": window}
    for pattern in ("fan", "degree", "scatter-gather", "temp-cycle"):
        parameters |= {pattern: True, f"{pattern}_tw": window}
    preprocessor = GraphFeaturePreprocessor()
    preprocessor.set_params(parameters)
    batches = np.array_split(rows, len(rows) // 128)
    found = np.vstack([preprocessor.transform(batch)[:, 4:].astype("f4") for batch in batches])
    return np.hstack([np.nan_to_num(found[:, found.any(axis=0)]), problem["attributes"]])


scores = []
for window in map(int, sys.argv[3:]):
    table = features(window)
    model = XGBClassifier(n_estimators=200, learning_rate=0.1).fit(table[: len(flags)], flags)
    scores.append(model.predict_proba(table[len(flags) :])[:, 1])
np.save(sys.argv[2], scores)
print(json.dumps(None))
