"""The peers of `timeline`, on tables of source, target, amount, time and label in time order."""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest, RandomForestClassifier

from benchmarks.peer import run_peer

DAY = 86_400
SNAPML_WINDOW_DAYS = (1, 7)


def accounts_of(transfers: pl.DataFrame) -> pl.Series:
    ends = pl.concat([transfers["source"], transfers["target"]])
    return ends.drop_nulls().unique().sort().rename("node")


def snapml(folder: Path, transfers: pl.DataFrame, known: int) -> np.ndarray:
    """For each window, the scores of the rows after the first `known`."""
    source, target = _numbered(transfers, accounts_of(transfers))
    time = transfers["time"].dt.epoch("s").to_numpy()
    columns = [np.arange(len(time)), source, target, time - time[0], transfers["amount"]]
    np.savez(
        folder / "problem.npz",
        rows=np.column_stack(columns).astype(float),
        attributes=transfers["type"].rank("dense").to_numpy()[:, None],
        flags=transfers["label"][:known].to_numpy(),
    )
    windows = [days * DAY for days in SNAPML_WINDOW_DAYS]
    run_peer("snapml_boosted", folder / "problem.npz", folder / "scores.npy", *windows)
    return np.load(folder / "scores.npy")


def graphspot_forward(folder: Path, past: pl.DataFrame, later: pl.DataFrame) -> list[pl.DataFrame]:
    """XGBGraph and RFGraph learn the past's graph, and score the later one beside it."""
    before, after = accounts_of(past), accounts_of(later)
    ends = np.hstack([_numbered(past, before), _numbered(later, after) + len(before)])
    illicit = before.is_in(accounts_of(past.filter(pl.col("label") == 1)).implode())
    np.savez(
        folder / "problem.npz",
        source=ends[0],
        target=ends[1],
        amount=np.append(past["amount"], later["amount"]),
        labels=np.append(illicit.cast(pl.Int8), np.full(len(after), -1)),
        features=np.empty(0),
        directed=False,
    )
    files = folder / "problem.npz", folder / "scores.npz"
    run_peer("graphspot_detectors", *files, "XGBGraph", "RFGraph")
    found = np.load(files[1]).values()
    return [pl.DataFrame({"node": after, "score": scores[len(before) :]}) for scores in found]


def isolation_forest(transfers: pl.DataFrame) -> pl.DataFrame:
    """On each account's counts, counterparties and amounts, both ways."""
    table, amount = accounts_of(transfers).to_frame(), pl.col("amount")
    for end, other in (("source", "target"), ("target", "source")):
        figures = [pl.len(), pl.col(other).n_unique(), amount.sum(), amount.mean(), amount.max()]
        named = [figure.alias(f"{end}_{place}") for place, figure in enumerate(figures)]
        table = table.join(transfers.group_by(node=end).agg(named), "node", "left")
    rows = np.log1p(table.drop("node").fill_null(0).to_numpy())
    scores = -IsolationForest(random_state=0).fit(rows).score_samples(rows)
    return table.select("node", score=scores)


def card_forest(cards: pl.DataFrame, trained: pl.Series, judged: pl.Series) -> np.ndarray:
    """The Fraud Detection Handbook's baseline: spending by card, and late risk by terminal."""
    time, columns = pl.col("time"), [pl.col("amount")]
    columns += [time.dt.weekday() >= 6, time.dt.hour() <= 6]

    def rolled(values: pl.Expr, days: int, end: str) -> pl.Expr:
        return values.rolling_sum_by(time, f"{days}d").over(end)

    one, label = pl.col("one"), pl.col("label")
    for days in (1, 7, 30):
        count = rolled(one, days, "source")
        known = rolled(one, days + 7, "target") - rolled(one, 7, "target")
        frauds = rolled(label, days + 7, "target") - rolled(label, 7, "target")
        spent = rolled(pl.col("amount"), days, "source")
        columns += [count, spent / count, known, (frauds / known).fill_nan(0)]
    named = [column.alias(str(place)) for place, column in enumerate(columns)]
    table = cards.with_columns(one=1).select(named)
    forest = RandomForestClassifier(random_state=0, n_jobs=-1)
    forest.fit(table.filter(trained).to_numpy(), cards["label"].filter(trained))
    return forest.predict_proba(table.filter(judged).to_numpy())[:, 1]


def _numbered(transfers: pl.DataFrame, accounts: pl.Series) -> np.ndarray:
    return np.array([accounts.search_sorted(transfers[end]) for end in ("source", "target")], int)
