"""Half a year of a small, invented bank's payments, with laundering among them."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from oddnodes.core.experiments.draft import Draft
from oddnodes.core.experiments.options import PerturbationOptions, Schemes
from oddnodes.core.experiments.typologies import plant_typologies
from oddnodes.core.graph.building import build_graph
from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.graph.index import Graph
from oddnodes.core.types import Array
from tests.graphs import row_ends

DAY = 86_400
MONTH_STARTS = np.array([datetime(2025, month, 1, tzinfo=UTC).timestamp() for month in range(1, 8)])
MONTHS = len(MONTH_STARTS) - 1
REPORTING_THRESHOLD = 10_000

Rows = tuple[Array, Array, Array, Array]  # payer, payee, amount, time


def demo_payments(accounts: int = 3000, seed: int = 0) -> Graph:
    """About 30 transfers for each of 100 or more accounts. The schemes' accounts are illicit."""
    rng = np.random.default_rng(seed)
    draft = Draft(_honest_payments(accounts, rng), rng)
    # Whip-rounds and shared bills look like small fans, and are honest.
    _plant(draft, accounts // 300, 4, ("fan_in", "fan_out"))
    draft.types[:] = 0
    for size, accounts_each in ((4, 1500), (7, 1500), (12, 3000)):
        count = max(round(accounts / accounts_each), size == 4)
        _plant(draft, count, size, ("fan_in", "fan_out", "cycle", "scatter_gather", "structuring"))
    graph, types = draft.finish()
    cents = np.round(graph.amount, 2)
    graph = build_graph(graph.ids, *row_ends(graph), cents, graph.time, time_unit="seconds")
    return replace(graph, labels=(types > 0).astype(np.int8))


def _plant(draft: Draft, count: int, size: int, typologies: tuple[str, ...]) -> None:
    schemes = {
        name: Schemes.model_construct(count=count * (name in typologies), size=size)
        for name, default in PerturbationOptions()
        if isinstance(default, Schemes)
    }
    options = PerturbationOptions(structuring_threshold=REPORTING_THRESHOLD)
    plant_typologies(draft, options.model_copy(update=schemes))


def _honest_payments(accounts: int, rng: np.random.Generator) -> Graph:
    sizes = {"firm": accounts // 25, "person": accounts - accounts // 25 - accounts // 16}
    sizes["shop"] = accounts // 16
    digits = len(str(accounts))
    names = [f"{kind}-{n:0{digits}}" for kind, size in sizes.items() for n in range(1, size + 1)]
    firms, people, shops = np.split(np.arange(accounts), np.cumsum(list(sizes.values()))[:-1])
    popularity = 1 + rng.pareto(1.3, accounts)
    income = rng.lognormal(7.8, 0.45, accounts)

    def some(group: Array, count: int) -> Array:
        return rng.choice(group, count, p=popularity[group] / popularity[group].sum())

    def monthly(payer: Array, payee: Array, amount: Array, day: int) -> Rows:
        pair, month = np.divmod(np.arange(len(payer) * MONTHS), MONTHS)
        time = MONTH_STARTS[month] + DAY * (day + rng.uniform(0, 2, len(pair)))
        return payer[pair], payee[pair], amount[pair] * rng.lognormal(0, 0.02, len(pair)), time

    def casual(payer: Array, payee: Array, typical: float, repeats: float) -> Rows:
        pair = np.repeat(np.arange(len(payer)), rng.geometric(1 / repeats, len(payer)))
        usual = typical * rng.lognormal(0, 0.9, len(payer))
        time = rng.uniform(MONTH_STARTS[0], MONTH_STARTS[-1], len(pair))
        return payer[pair], payee[pair], usual[pair] * rng.lognormal(0, 0.4, len(pair)), time

    staff = people[rng.random(len(people)) < 0.8]
    tenants = people[rng.random(len(people)) < 0.45]
    shoppers = np.repeat(people, rng.geometric(1 / 4, len(people)))
    friends = np.repeat(people, rng.poisson(1.5, len(people)))
    circle = people[(friends - people[0] + rng.integers(-12, 13, len(friends))) % len(people)]
    buyers = some(np.append(firms, shops), accounts // 3)
    flows = [
        monthly(some(firms, len(staff)), staff, income[staff], day=24),
        monthly(tenants, some(people[::20], len(tenants)), income[tenants] * 0.3, day=0),
        casual(shoppers, some(shops, len(shoppers)), typical=45, repeats=4),
        casual(friends, circle, typical=60, repeats=2.5),
        casual(some(people, accounts // 5), rng.choice(people, accounts // 5), 400, repeats=1),
        casual(buyers, some(firms, len(buyers)), typical=3000, repeats=5),
    ]
    payer, payee, amount, time = map(np.concatenate, zip(*flows, strict=True))
    rows = (column[payer != payee] for column in (payer, payee, amount, np.floor(time)))
    return build_graph(NodeIds.from_sorted(names), *rows, time_unit="seconds")


def write_files(folder: Path, accounts: int = 3000) -> dict[str, str]:
    """Write the CSV files `edges` and `labels`, and return what to call them."""
    graph = demo_payments(accounts)
    names = pl.Series(graph.ids.tolist())
    source, target = row_ends(graph)
    pl.DataFrame(
        {
            "source": names.gather(source),
            "target": names.gather(target),
            "amount": graph.amount,
            "time": graph.time.astype("int64"),
        }
    ).with_columns(pl.from_epoch("time")).write_csv(folder / "edges", datetime_format="%FT%TZ")
    labels = pl.DataFrame({"account": names, "label": graph.labels})
    labels.filter(pl.col("label") >= 0).write_csv(folder / "labels")
    return {"edges": "payments.csv", "labels": "labels.csv"}
