"""Whether reported figures can be trusted, and what a few labels are worth. All through HTTP."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from benchmarks.measuring import header, row
from benchmarks.public import LABELLED, read, scores_of
from benchmarks.transfers import DAY, YEAR_START, account_sizes, draw_pairs
from tests.graphs import PUBLIC_DATA
from tests.servers import Server

DATED = {name: PUBLIC_DATA / name / "transfers.csv.gz" for name in ("tide", "amlsim_rings")}
ILLICIT_COUNTS = (1, 5, 25, 100)
LICIT_FOR_EACH_ILLICIT = 4
ACCOUNTS = 2000


def run(folder: Path) -> None:
    with Server(folder) as server:
        for table in (coin_tosses, learning_curves, next_periods):
            table(server)


def _shapes(rng: np.random.Generator) -> dict[str, np.ndarray]:
    nodes = np.arange(ACCOUNTS)
    return {
        "Couples": nodes.reshape(-1, 2).T,
        "Rings of five": np.array([nodes, nodes // 5 * 5 + (nodes + 1) % 5]),
        "Two payees each": np.array(
            [np.tile(nodes, 2), np.append(rng.permutation(nodes), rng.permutation(nodes))]
        ),
        "Heavy-tailed": draw_pairs(rng, account_sizes(rng, ACCOUNTS), 2 * ACCOUNTS),
    }


def coin_tosses(server: Server, seeds: int = 3) -> None:
    """A busy account is likelier to have a flag, so chance is a ranking by the transfer count."""
    figures: dict[str, list[list[float]]] = {}
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        for name, (source, target) in _shapes(rng).items():
            flags = rng.random(len(source)) < 0.05
            table = pl.DataFrame(
                {
                    "source": source,
                    "target": target,
                    "amount": rng.lognormal(6, 1, len(source)).round(2),
                    "time": YEAR_START + rng.integers(90 * DAY, size=len(source)),
                    "flag": flags.astype(int),
                }
            )
            metrics = server.fit(server.upload(table.write_csv(), edge_label="flag"))["metrics"]
            ends, counts = np.unique([source, target], return_counts=True)
            illicit = np.isin(ends, [source[flags], target[flags]])
            chance = average_precision_score(illicit, counts)
            found = [metrics["base_rate"], chance, metrics["average_precision"]]
            figures.setdefault(name, []).append(found)
    header("Flags by coin toss", "Base rate", "Transfer count", "Reported", "Largest excess")
    for name, found in figures.items():
        row(name, *np.mean(found, axis=0), max(reported - chance for _, chance, reported in found))


def learning_curves(server: Server) -> None:
    """Of the default detector. Each figure is on the accounts that no point of the curve labels."""
    header("Data", "Licit labels", "No labels", *(f"{count} illicit" for count in ILLICIT_COUNTS))
    sets = {name: {"edges": path, "edge_label": "label"} for name, path in DATED.items()}
    for name, parts in ({"amlsim": LABELLED["amlsim"]} | sets).items():
        curves = _curves(server, parts, seeds=1 if name in DATED else 3)  # `timeline` is slower
        for licit, curve in zip(("none", "four for each"), curves, strict=True):
            row(f"`{name}`", licit, *curve)


def _curves(server: Server, parts: dict, seeds: int) -> np.ndarray:
    graph, bare = read(**parts), server.upload(parts["edges"])
    unguided = scores_of(server, server.fit(bare), graph)
    curves = np.zeros((2, 1 + len(ILLICIT_COUNTS)))
    for seed in range(seeds):
        rng, most = np.random.default_rng(seed), max(ILLICIT_COUNTS)
        licit, illicit = (rng.permutation(np.flatnonzero(graph.labels == k)) for k in (0, 1))
        judged = np.append(licit[LICIT_FOR_EACH_ILLICIT * most :], illicit[most:])
        curves[:, 0] += average_precision_score(graph.labels[judged], unguided[judged])
        for point, count in enumerate(ILLICIT_COUNTS, 1):
            for line, each in enumerate((0, LICIT_FOR_EACH_ILLICIT)):
                shown = np.append(illicit[:count], licit[: each * count])
                labels = pl.DataFrame({"node": graph.ids.take(shown), "label": graph.labels[shown]})
                model = server.fit(server.upload(base=bare["id"], labels=labels.write_csv()))
                scores = scores_of(server, model, graph)[judged]
                curves[line, point] += average_precision_score(graph.labels[judged], scores)
    return curves / seeds


def next_periods(server: Server) -> None:
    """Fit on six months and score the next ones; then refit with one more transfer."""
    header(
        "Data", "Folds", "Backtest", "Next 3 months", "Next 6 months", "Folds kept", "Alerts kept"
    )
    for name, path in DATED.items():
        table = pl.read_csv(path, infer_schema=False)
        month = pl.col("time").str.slice(5, 2).cast(int)
        spans = [table.filter(month.is_between(*span)) for span in ((1, 6), (7, 9), (7, 12))]
        graph, *later = (server.upload(part.write_csv(), edge_label="label") for part in spans)
        model = server.fit(graph)
        figures = [model["metrics"], model["metrics"]["backtest"]]
        for each in later:
            scoring = server.create("scorings", model_id=model["id"], graph_id=each["id"])
            figures.append(scoring["metrics"])
        stranger = {"transfer_id": "one-more", "source": "x", "target": "y", "label": "0"}
        one_more = spans[0][len(spans[0]) // 2].with_columns(
            **{name: pl.lit(value) for name, value in stranger.items()}
        )
        refit = server.fit(server.upload(one_more.write_csv(), base=graph["id"]))
        precisions = (found["average_precision"] for found in figures)
        row(f"`{name}`", *precisions, *_kept(server, model, refit))


def _kept(server: Server, model: dict, refit: dict) -> tuple[str, str]:
    """Of the folds, and of the alerts on accounts that are not known to be illicit."""
    before, after = ({each["node"]: each for each in server.scores(of)} for of in (model, refit))
    folds = [after[node]["fold"] == each["fold"] for node, each in before.items()]
    alerts = [
        after[each["node"]]["alert"] for each in server.scores(model, alert=True, known=False)
    ]
    return f"{np.mean(folds):.0%}", f"{sum(alerts)} of {len(alerts)}"
