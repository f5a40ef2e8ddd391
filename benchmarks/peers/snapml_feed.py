"""Seconds for Snap ML's graph features and XGBoost to score batches: FEED.npz WINDOW BATCH

The rows that have labels fill the window and train the trees. The others are timed.
"""

import json
import os
import sys
import time

import numpy as np
from snapml import GraphFeaturePreprocessor
from xgboost import XGBClassifier

feed, window, batch = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
rows, labels = feed["rows"], feed["labels"]  # number, source, target, time, amount
parameters = {"num_threads": os.cpu_count(), "vertex_stats_cols": [4], "time_window": window}
for pattern in ("fan", "degree", "scatter-gather", "temp-cycle"):
    parameters |= {pattern: True, f"{pattern}_tw": window}
preprocessor = GraphFeaturePreprocessor()
preprocessor.set_params(parameters | {"lc-cycle": False, "vertex_stats_tw": window})


def features(first: int) -> np.ndarray:
    return preprocessor.transform(rows[first : first + batch])[:, 4:]


history = np.concatenate([features(first) for first in range(0, len(labels), batch)])
trees = XGBClassifier(n_estimators=200).fit(history, labels)
started = time.perf_counter()
for first in range(len(labels), len(rows), batch):
    trees.predict_proba(features(first))
print(json.dumps(time.perf_counter() - started))
