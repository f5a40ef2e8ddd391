"""`timeline` forward in time, through HTTP, with default options and the peers in the same run."""

from collections.abc import Callable
from datetime import datetime
from io import BytesIO
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score

from benchmarks import timeline_peers as peers
from benchmarks.measuring import header, row
from benchmarks.timeline_peers import accounts_of
from oddnodes.core.experiments.bank import simulate_bank
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.tables import transfer_table
from tests.graphs import PUBLIC_DATA
from tests.servers import Server

SIMULATORS = ("tide", "amlsim_rings", "amlgentex")
SEEDS = (0, 1, 2)
UNTESTED = {"detector": "timeline", "evaluation": {"kind": "none"}}  # the test changes no score
FLAGGED = pl.col("label") == 1


def run(folder: Path) -> None:
    with Server(folder) as server:
        for table in (transfers, cards, forward, reports, no_labels, own_bank):
            table(server)


def read(name: str, file: str = "transfers") -> pl.DataFrame:
    texts = dict.fromkeys(("source", "target", "account"), pl.String)
    path = PUBLIC_DATA / name / f"{file}.csv.gz"
    return pl.read_csv(path, schema_overrides=texts, try_parse_dates=True)


def as_file(table: pl.DataFrame) -> bytes:
    table.write_parquet(file := BytesIO())
    return file.getvalue()


def upload(server: Server, table: pl.DataFrame, *, flags: bool = False, **parts: object) -> dict:
    if flags:
        return server.upload(as_file(table), edge_label="label", **parts)
    return server.upload(as_file(table.drop("label")), **parts)


def download(server: Server, resource: dict, part: str) -> pl.DataFrame:
    path = f"/v1/{resource['kind']}/{resource['id']}/{part}"
    return pl.read_parquet(server.http.get(path, params={"format": "parquet"}).content)


def scored(server: Server, past: dict, whole: dict, table: pl.DataFrame, seed: int) -> pl.DataFrame:
    """`table`, with the scores that a fit on `past` gives its transfers in `whole`."""
    model = server.fit(past, seed=seed, **UNTESTED)
    scoring = server.create("scorings", model_id=model["id"], graph_id=whole["id"])
    scores = download(server, scoring, "transfers").select("score", transfer_id="id")
    return table.join(scores, "transfer_id", maintain_order="left")


def on_transfers(table: pl.DataFrame) -> float:
    return float(average_precision_score(table["label"], table["score"]))


def best_by_account(table: pl.DataFrame) -> pl.DataFrame:
    ends = pl.concat([table.select("score", node=end) for end in ("source", "target")])
    return ends.drop_nulls().group_by("node").max()


def on_accounts(
    scores: pl.DataFrame, judged: pl.DataFrame, known: pl.Series | None = None
) -> float:
    """An account is illicit if one of its transfers in `judged` is. The `known` are left out."""
    if known is not None:
        scores = scores.filter(~pl.col("node").is_in(known.implode()))
    illicit = scores["node"].is_in(accounts_of(judged.filter(FLAGGED)).implode())
    return float(average_precision_score(illicit, scores["score"]))


def over_seeds(measure: Callable[[int], float]) -> str:
    found = [measure(seed) for seed in SEEDS]
    return f"{np.mean(found):.3f} ± {np.std(found, ddof=1):.3f}"


def later_transfers(server: Server, table: pl.DataFrame, known: int) -> str:
    past, whole = upload(server, table[:known], flags=True), upload(server, table)
    return over_seeds(lambda seed: on_transfers(scored(server, past, whole, table[known:], seed)))


def transfers(server: Server) -> None:
    header(
        "Transfers, last 20%", "Base rate", "Snap ML and XGBoost", "`timeline`", "Shuffled flags"
    )
    for name in SIMULATORS:
        table = read(name)
        later = table[(known := int(0.8 * len(table))) :]
        windows = peers.snapml(server.folder, table, known)
        peer = max(on_transfers(later.with_columns(score=scores)) for scores in windows)
        shuffled = table.with_columns(pl.col("label").shuffle(0))
        graphs = upload(server, shuffled[:known], flags=True), upload(server, shuffled)
        chance = on_transfers(scored(server, *graphs, shuffled[known:], 0))
        row(f"`{name}`", later["label"].mean(), peer, later_transfers(server, table, known), chance)


def cards(server: Server) -> None:
    """A card is known from 8 days after the day of a fraud in the book's training week or later."""
    table, day = read("handbook"), pl.col("time").dt.truncate("1d")
    week_from, fit_until, judged_from = (datetime(2018, *on) for on in ((7, 25), (8, 1), (8, 8)))
    first_fraud = day.filter(FLAGGED & (day >= week_from)).min().over("source")
    unknown = (day < first_fraud + pl.duration(days=8)).fill_null(True)
    trained, judged = table.select(
        trained=day.is_between(week_from, fit_until, "left"), judged=(day >= judged_from) & unknown
    )
    test = table.filter(judged)
    past = upload(server, table.filter(day < fit_until), flags=True, label_delay=7)
    whole = upload(server, table, flags=True, label_delay=7)
    header("Flags known after 7 days", "Judged", "Frauds", "The book's forest", "`timeline`")
    row(
        "`handbook`",
        len(test),
        test["label"].sum(),
        on_transfers(test.with_columns(score=peers.card_forest(table, trained, judged))),
        over_seeds(lambda seed: on_transfers(scored(server, past, whole, test, seed))),
    )


def later_accounts(
    server: Server, past: dict, whole: dict, later: pl.DataFrame, known: pl.Series
) -> str:
    def measure(seed: int) -> float:
        return on_accounts(best_by_account(scored(server, past, whole, later, seed)), later, known)

    return over_seeds(measure)


def forward(server: Server) -> None:
    header("Accounts, second half", "XGBGraph or RFGraph", "`timeline`")
    for name in SIMULATORS:
        table = read(name)
        past, later = table[: len(table) // 2], table[len(table) // 2 :]
        known = accounts_of(past.filter(FLAGGED))
        found = peers.graphspot_forward(server.folder, past, later)
        graphs = upload(server, past, flags=True), upload(server, table)
        peer = max(on_accounts(scores, later, known) for scores in found)
        row(f"`{name}`", peer, later_accounts(server, *graphs, later, known))


def reports(server: Server) -> None:
    header("Reports before 1 September", "Reports", "`timeline`")
    for name in SIMULATORS[:2]:
        table, filed = read(name), read(name, "reports")
        filed = filed.filter(pl.col("filed").dt.month() < 9, _in_first_year(table, "filed"))
        is_past = (pl.col("time").dt.month() < 9) & _in_first_year(table, "time")
        labels = filed.write_csv()
        past, whole = (
            upload(server, part, labels=labels) for part in (table.filter(is_past), table)
        )
        found = later_accounts(server, past, whole, table.filter(~is_past), filed["account"])
        row(f"`{name}`", len(filed), found)


def _in_first_year(table: pl.DataFrame, column: str) -> pl.Expr:
    return pl.col(column).dt.year() == table["time"][0].year


def unlabelled(server: Server, table: pl.DataFrame) -> tuple[float, float, str]:
    """An isolation forest, Fusion, and the default detector."""
    graph = upload(server, table)

    def measure(**recipe: object) -> float:
        model = server.fit(graph, **recipe)
        assert model["detector"] == recipe.get("detector", "timeline")
        return on_accounts(download(server, model, "scores"), table)

    peer = on_accounts(peers.isolation_forest(table), table)
    return peer, measure(detector="fusion"), over_seeds(lambda seed: measure(seed=seed))


def no_labels(server: Server) -> None:
    header("Accounts, no labels", "Isolation forest", "`fusion`", "`timeline`, the default")
    for name in SIMULATORS:
        row(f"`{name}`", *unlabelled(server, read(name)))


def own_bank(server: Server) -> None:
    """Each kind of supervision from the first 70% of the rows, judged on the rest."""
    bank = simulate_bank(seed=1001)  # a seed that no tuning has used
    graph = bank.labelled("flags")
    table = transfer_table(graph, graph.transfers.time_order())
    table = table.rename({"weight": "amount", "flag": "label"})
    past, later = table[: (known := int(0.7 * len(table)))], table[known:]
    whole, known_accounts = upload(server, table), accounts_of(past.filter(FLAGGED))
    header("The simulated bank", "Labelled accounts", "Transfers", "New accounts")
    row("Base rate", "", later["label"].mean(), _chance(later, known_accounts))
    for kind in ("flags", "labels", "positives", "none"):
        labels = _dated_labels(bank.labelled(kind), later["time"][0].timestamp())
        fitted = upload(server, past, flags=kind == "flags", labels=labels)
        runs = {seed: scored(server, fitted, whole, later, seed) for seed in SEEDS}
        on_new = {
            s: on_accounts(best_by_account(t), later, known_accounts) for s, t in runs.items()
        }
        on_all = {seed: on_transfers(found) for seed, found in runs.items()}
        row(kind, fitted["labelled"], over_seeds(on_all.get), over_seeds(on_new.get))


def _chance(later: pl.DataFrame, known: pl.Series) -> float:
    return on_accounts(accounts_of(later).to_frame().with_columns(score=0), later, known)


def _dated_labels(graph: Graph, until: float) -> str | None:
    if not len(graph.label_time):
        return None
    known = np.flatnonzero(graph.label_time < until)
    filed = graph.label_time[known].astype("M8[s]").astype(str)
    columns = {"account": graph.ids.take(known), "label": graph.labels[known], "filed": filed}
    return pl.DataFrame(columns).write_csv()
