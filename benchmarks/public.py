"""The public data sets, and how their labels are hidden."""

import zlib
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from benchmarks.peer import run_peer
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.upload import Upload, read_graph
from oddnodes.settings import Limits
from tests.graphs import PUBLIC_DATA, row_ends
from tests.servers import Server

_FILES = ("edges", "features", "labels")


def _set(folder: str, edges: str, features: str | None, labels: str, **mapping: str) -> dict:
    names = zip(_FILES, (edges, features, labels), strict=True)
    return {part: PUBLIC_DATA / folder / name for part, name in names if name} | mapping


_PYGOD = ("edges.csv.gz", "features.csv.gz", "labels.csv.gz")
_ELLIPTIC = "elliptic_txs_{}.csv"
ENRON = PUBLIC_DATA / "enron" / "Email-Enron.txt"
LABELLED = {
    "amlsim": _set("amlsim", "transactions.csv.gz", None, "nodes.csv.gz"),
    "elliptic": _set(
        "elliptic", "elliptic_txs_edgelist.csv.gz", None, "elliptic_txs_classes.csv.gz"
    ),
    "tolokers": _set("tolokers", *_PYGOD, directed="false"),
    "reddit": _set("reddit", *_PYGOD, directed="false"),
    "elliptic_step30": _set(
        "elliptic_step30", *map(_ELLIPTIC.format, ("edgelist", "features", "classes"))
    ),
    "ethereum": _set("ethereum", "edges.csv.gz", None, "labels.csv"),
}


def read(**parts: Any) -> Graph:
    files = {part: Upload(part, parts.pop(part)) for part in _FILES if part in parts}
    with TemporaryDirectory() as scratch:
        return read_graph(files, Mapping(**parts), Limits(), Path(scratch))[0]


def shown_labels(graph: Graph, seed: int) -> np.ndarray:
    """Three labels in five; the others are never uploaded."""
    draws = [zlib.crc32(f"{seed}:{node}".encode()) % 100 for node in graph.ids.tolist()]
    return np.where(np.array(draws) < 60, graph.labels, UNLABELLED).astype(np.int8)


def upload_with(server: Server, parts: dict, graph: Graph, labels: np.ndarray) -> dict:
    table = pl.DataFrame({"node": graph.ids.tolist(), "label": labels})
    file = table.filter(labels != UNLABELLED).write_csv() if labels.max() >= 0 else None
    return server.upload(**parts | {"labels": file})


def scores_of(server: Server, model: dict, graph: Graph) -> np.ndarray:
    """In the order of `graph`'s nodes. One that the model has never seen comes last."""
    file = server.http.get(f"/v1/models/{model['id']}/scores", params={"format": "parquet"})
    nodes = pl.DataFrame({"node": graph.ids.tolist()})
    joined = nodes.join(pl.read_parquet(file.content), "node", "left", maintain_order="left")
    return joined["score"].fill_null(joined["score"].min() - 1).to_numpy()


def graphspot(
    folder: Path, graph: Graph, labels: np.ndarray, *detectors: str
) -> tuple[dict[str, np.ndarray], dict[str, list[float]]]:
    """Each detector's scores, and the seconds of each of its runs."""
    source, target = row_ends(graph)
    problem, scores = folder / "problem.npz", folder / "scores.npz"
    given = {name: getattr(graph, name) for name in ("amount", "features", "directed")}
    np.savez(problem, source=source, target=target, labels=labels, **given)
    seconds = run_peer("graphspot_detectors", problem, scores, *detectors)
    return dict(np.load(scores)), seconds


def fresh(graph: Graph) -> Graph:
    """The same arrays, without what earlier work has derived from them."""
    return replace(graph)
