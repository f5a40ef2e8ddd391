"""A small bank whose files hold what trips a figure up: blanks, batches, cash and refunds."""

from math import nan

import numpy as np
import pandas as pd

from oddnodes.core.patch.overlay import NewEdge, Overlay
from tests.core.reasons.oracle import Oracle, Row

ACCOUNTS = [f"acct-{number:02}" for number in range(30)]  # few enough for exact medians
START, HOUR, DAY = 1_735_689_600, 3600, 86400
WINDOW = 2 * DAY
FEATURES = ["age", "opened", "country=DE", "country=FR"]


def _rows():
    random = np.random.default_rng(5)
    pairs = [*random.integers(28, size=(48, 2)).tolist(), *([payer, 0] for payer in range(3, 26))]
    rows = []
    for source, target in pairs:
        begins = random.integers(200) * DAY
        for _ in range(random.integers(1, 5)):
            amount = random.choice([random.lognormal(5, 1), 500, 123.45], p=[0.7, 0.15, 0.15])
            time = START + begins + random.integers(20 * 24) * HOUR
            rows.append([source, target, round(amount, 2), time, 1])
    for place in range(0, len(rows), 23):
        rows[place][2], rows[place + 1][3], rows[place + 2][4] = nan, nan, 10
        rows[place + 3][2] *= -1
    ring = [(1, 2, 9000), (2, 3, 8900), (3, 1, 8800)]
    scatter = [(5, 6, 700), (5, 7, 710), (5, 8, 720), (6, 9, 690), (7, 9, 700), (8, 9, 715)]
    cash = [(None, 4, 2500), (None, 4, 2400), (4, None, 2450), (4, 4, 77), (28, None, 60)]
    large = [(10, 11, 123_456_789.12), (12, 13, 7e15)]
    for step, transfer in enumerate(ring + scatter + cash + large):
        rows.append([*transfer, START + 100 * DAY + 600 * step, 1])
    rows.append([1, 2, 5, START + 51 * DAY, 1])
    name = dict(enumerate(ACCOUNTS)).get
    return [
        Row(f"t{place}", name(source), name(target), *map(float, rest))
        for place, (source, target, *rest) in enumerate(rows)
    ]


ROWS = _rows()
LABELS = {name: int(number % 3 == 1) for number, name in enumerate(ACCOUNTS) if number % 5}
ON_FILE = {
    name: {
        "age": None if number == 7 else 18.5 + number * 7 % 31,
        "opened": START - number * 11 % 17 * 40 * DAY,
        "country": None if number == 8 else "FR" if number % 4 == 1 else "DE",
        "segment": "firm" if number > 23 else "retail",
    }
    for number, name in enumerate(ACCOUNTS)
}
SEGMENTS = {name: features["segment"] for name, features in ON_FILE.items()}

_NEW = [(4, None, 4000), (7, None, 3000), (None, 10, 3900), (10, 4, 3800), (0, 1, 9e5), (3, 0, 500)]
CALL = Overlay(
    [
        NewEdge(*("acct-99" if end is None else ACCOUNTS[end] for end in ends), amount, time)
        for place, (*ends, amount) in enumerate(_NEW)
        for time in [START + 230 * DAY + place * HOUR]
    ],
    {"acct-99": {"age": 3, "country": "FR"}, "acct-04": {"age": 71}},
)


def oracle(rows=ROWS, call=None, directed=True, without=()):
    labels = {} if "labels" in without else LABELS
    on_file = {} if "features" in without else ON_FILE
    stored = Oracle(rows, labels, on_file, WINDOW, directed)
    stored.segment = SEGMENTS
    if not call:
        return stored
    added = [Row(f"edges[{place}]", *edge) for place, edge in enumerate(call.edges)]
    changed = {name: ON_FILE.get(name, {}) | given for name, given in call.features.items()}
    live = Oracle(rows + added, labels, on_file | changed, WINDOW, directed)
    live.stored = stored
    return live


def edges_file(rows=ROWS):
    table = pd.DataFrame(rows).rename(columns={"id": "transfer_id"})
    return table.assign(time=pd.to_datetime(table["time"], unit="s")).to_csv(index=False)


def upload():
    features = pd.DataFrame.from_dict(ON_FILE, orient="index")
    features["opened"] = pd.to_datetime(features["opened"], unit="s")
    return {
        "negatives": "absolute",
        "segment": "segment",
        "edges": edges_file(),
        "features": features.to_csv(index_label="account"),
        "labels": pd.Series(LABELS, name="label").to_csv(index_label="account"),
    }
