"""Generated transfers to time the service on: heavy-tailed, with string ids, over one year."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

YEAR_START, DAY = 1_735_689_600, 86_400
TRANSFERS_PER_ACCOUNT = 16
_ROWS_PER_CHUNK = 4_000_000
_FAN = 8


def write_transfers(folder: Path, transfers: int, seed: int = 7) -> dict[str, Path]:
    """An edge list with fan-ins planted in it, and labels for a fifth of the accounts."""
    rng = np.random.default_rng(seed)
    accounts = transfers // TRANSFERS_PER_ACCOUNT
    digits = pl.Series(rng.permutation(accounts) * 7919 + 10**11).cast(pl.String)
    names = "GB" + digits
    illicit = np.zeros(accounts, np.int8)
    files = {part: folder / f"{part}-{transfers}.csv" for part in ("edges", "labels")}
    with files["edges"].open("wb") as file:
        for place, (source, target, amount, time) in enumerate(
            transfer_chunks(rng, transfers, illicit)
        ):
            pl.DataFrame(
                {
                    "source": names.gather(source),
                    "target": names.gather(target),
                    "amount": amount.round(2),
                    "time": pl.from_epoch(pl.Series(time)),
                }
            ).write_csv(file, include_header=place == 0, datetime_format="%Y-%m-%d %H:%M:%S")
    labels = pl.DataFrame({"account": names, "label": illicit})
    labels.filter(rng.random(accounts) < 0.2).write_csv(files["labels"])
    return files


def draw_pairs(rng: np.random.Generator, sizes: np.ndarray, count: int) -> np.ndarray:
    """Both ends of each pair are drawn in proportion to the accounts' sizes."""
    ends = np.repeat(np.arange(len(sizes)), rng.multinomial(2 * count, sizes / sizes.sum()))
    return rng.permutation(ends).reshape(2, count)


def account_sizes(rng: np.random.Generator, accounts: int) -> np.ndarray:
    return 1 + rng.pareto(1.5, accounts)


def transfer_chunks(
    rng: np.random.Generator, transfers: int, illicit: np.ndarray
) -> Iterator[tuple[np.ndarray, ...]]:
    sizes = account_sizes(rng, len(illicit))
    for first in range(0, transfers, _ROWS_PER_CHUNK):
        count = min(_ROWS_PER_CHUNK, transfers - first)
        pairs = draw_pairs(rng, sizes, count)
        repeats = np.flatnonzero(rng.random(count) < 0.4)
        pairs[:, repeats] = pairs[:, rng.integers(0, count // 4, len(repeats))]
        amount = rng.lognormal(6, 1.5, count)
        time = YEAR_START + rng.integers(0, 365 * DAY, count)
        fans = count // 500 // _FAN
        planted = rng.choice(count, fans * _FAN, replace=False)
        pairs[0, planted] = rng.integers(0, len(illicit), len(planted))
        pairs[1, planted] = np.repeat(rng.integers(0, len(illicit), fans), _FAN)
        amount[planted] = rng.lognormal(8.5, 0.5, len(planted))
        begins = np.repeat(YEAR_START + rng.integers(0, 360 * DAY, fans), _FAN)
        time[planted] = begins + rng.integers(0, 2 * DAY, len(planted))
        illicit[pairs[:, planted]] = 1
        yield *pairs, amount, time
