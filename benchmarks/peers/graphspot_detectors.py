"""graphspot's detectors at their defaults: PROBLEM.npz SCORES.npz DETECTOR..."""

import json
import sys
import time

import numpy as np
import pandas as pd
from graphspot import detectors
from graphspot.graph import Graph
from scipy.sparse import csr_matrix

problem = dict(np.load(sys.argv[1]))
labels, nodes = problem["labels"], len(problem["labels"])


def flow_features() -> np.ndarray:
    amounts = pd.Series(problem["amount"])
    sides = (amounts.groupby(problem[end]) for end in ("source", "target"))
    tables = [side.agg(["count", "sum", "mean", "max"]).reindex(range(nodes)) for side in sides]
    return pd.concat(tables, axis=1).fillna(0).to_numpy()


def fit(name: str) -> np.ndarray:
    source, target = problem["source"], problem["target"]
    if not problem["directed"]:
        source, target = np.r_[source, target], np.r_[target, source]
    adjacency = csr_matrix((np.ones(len(source)), (source, target)), shape=(nodes, nodes))
    if name == "OddBall":
        return detectors.OddBall().fit(Graph(adj=adjacency)).decision_scores_
    features = problem["features"] if problem["features"].size else flow_features()
    detector = getattr(detectors, name)(random_state=0)
    return detector.fit(Graph(adj=adjacency, x=features), labels).decision_scores_


scores, seconds = {}, {}
for name in sys.argv[3:]:  # a name given twice is timed warm
    started = time.perf_counter()
    scores[name] = fit(name)
    seconds.setdefault(name, []).append(time.perf_counter() - started)
np.savez(sys.argv[2], **scores)
print(json.dumps(seconds))
