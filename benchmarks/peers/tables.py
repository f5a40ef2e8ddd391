"""Read transfers, number the ids and add up the pairs, with pandas and Polars: EDGES.csv"""

import json
import sys

import pandas as pd
import polars as pl
from clock import median_seconds


def by_pandas() -> None:
    rows = pd.read_csv(sys.argv[1], dtype={"source": str, "target": str})
    numbers, _ = pd.factorize(pd.concat([rows["source"], rows["target"]], ignore_index=True))
    rows["source"], rows["target"] = numbers.reshape(2, -1)
    rows.groupby(["source", "target"])["amount"].agg(["sum", "size"])


def by_polars() -> None:
    rows = pl.read_csv(sys.argv[1])
    rows = rows.with_columns(pl.col("source", "target").cast(pl.Categorical).to_physical())
    rows.group_by("source", "target").agg(pl.col("amount").sum(), pl.len())


print(json.dumps({"pandas": median_seconds(by_pandas), "Polars": median_seconds(by_polars)}))
