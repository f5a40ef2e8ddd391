"""Transfers that come twice under one id, in a file or in the file and its base."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from oddnodes.core.graph.labels import UNLABELLED
from oddnodes.core.graph.parts import Parts
from oddnodes.core.graph.tables import ATTRIBUTE, given_ids, to_table
from oddnodes.core.graph.transfers import MADE_ID_PREFIX, NO_NODE, Transfers
from oddnodes.core.partitions.groups import Groups
from oddnodes.core.partitions.stretches import stretches
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.edge_rows import LONGEST_CLEARING, Edges
from oddnodes.ingest.source import Source, quoted

_ROW = "row"
_IDS_PER_SCAN = 2**23  # of the base, for each of which they are held in memory
_EARLIER = " earlier"
_DEFAULTS = {"amount": None, "time": None, "count": 1.0, "flag": UNLABELLED}


@dataclass(frozen=True, eq=False)
class Repeats:
    rows: Array  # those that say again what an earlier row said
    has_legs: bool = False  # one id covers several transfers, so the column holds no ids


def find_repeats(
    source: Source, base: Parts, transfers: Transfers, edges: Edges, workspace: Workspace
) -> Repeats:
    earlier = _with_ids(base, transfers, workspace)
    twice = pl.Series(_hashes_that_come_twice(transfers, workspace))

    def doubtful(rows: slice) -> Array:
        ids = given_ids(transfers.ids, rows)
        may_repeat = ids.hash().is_in(twice.implode()) | ids.is_in(earlier["id"].implode())
        return rows.start + (may_repeat & ids.is_not_null()).arg_true().to_numpy()

    some = stretches(len(transfers)) if len(twice) or len(earlier) else []
    rows = np.concatenate([np.empty(0, np.int64), *map(doubtful, some)])
    if not len(rows):
        return Repeats(rows)
    new = _content(pl.DataFrame(to_table(transfers).take(rows))).with_columns(row=rows)
    firsts = new.unique("id", keep="first", maintain_order=True)
    if conflict := _first_conflict(new, firsts):
        # Ids that the base knows are ids indeed, and ignoring them would count money twice.
        if not edges.ids_are_named and not len(earlier):
            return Repeats(rows[:0], has_legs=True)
        raise _refusal(source, *conflict, "comes twice")
    if edges.read.direction and edges.time_unit == "seconds" and len(earlier):
        firsts = _without_own_booking(firsts, earlier)
    if conflict := _first_conflict(firsts, earlier):
        raise _refusal(source, *conflict, "is in the base graph")
    kept = firsts.join(earlier, on="id", how="anti")[_ROW].to_numpy()
    return Repeats(np.setdiff1d(rows, kept, assume_unique=True))


def _with_ids(base: Parts, new: Transfers, workspace: Workspace) -> pl.DataFrame:
    """The base's transfers that have one of the new ones' ids."""
    scans = [scan for part in base.transfers if "id" in (scan := part.scan()).collect_schema()]
    whole_base = cache(lambda: base.all_transfers(workspace))
    found: list[pl.DataFrame] = []
    for rows in stretches(len(new), _IDS_PER_SCAN) if base.transfers else ():
        ids = given_ids(new.ids, rows)
        found += _with_own_ids(scans, ids) if scans else ()
        if len(like_made := ids.filter(ids.str.starts_with(MADE_ID_PREFIX))):
            found.append(_with_made_ids(whole_base(), like_made.unique()))
    rows_found = pl.concat(
        [pl.DataFrame(schema={"id": str}), *map(_content, found)], how="diagonal"
    )
    return rows_found.unique("id", keep="first", maintain_order=True)


def _with_own_ids(scans: list[pl.LazyFrame], ids: pl.Series) -> Iterator[pl.DataFrame]:
    """One pass reads only the ids. Whole rows are read just where it found some."""
    stored = pl.concat(
        scan.select("id", part=pl.lit(number)).with_row_index(_ROW)
        for number, scan in enumerate(scans)
    )
    hits = stored.join(pl.LazyFrame({"id": ids}), on="id", how="semi").collect(engine="streaming")
    for _, of_part in hits.group_by("part"):
        rows = of_part[_ROW].to_numpy()
        first, last = int(rows.min()), int(rows.max())
        stretch = scans[of_part["part"][0]].slice(first, last - first + 1)
        yield stretch.filter(pl.col("id").is_in(of_part["id"].implode())).collect()


def _with_made_ids(transfers: Transfers, ids: pl.Series) -> pl.DataFrame:
    """No part spells such ids out, but a download does, and it may be sent back."""
    numbers = transfers.find(ids.to_list())
    rows = pl.DataFrame(to_table(transfers).take(numbers[numbers >= 0]))
    return rows.with_columns(id=ids.filter(numbers >= 0))


def _hashes_that_come_twice(transfers: Transfers, workspace: Workspace) -> Array:
    """Sorting hashes is far quicker than grouping texts."""
    hashes = workspace.computed(
        len(transfers), lambda rows: given_ids(transfers.ids, rows).drop_nulls().hash().to_numpy()
    )
    groups = Groups.by_key(len(hashes), hashes.__getitem__, workspace)
    return np.concatenate(list(groups.map(_repeated, hashes)))


def _repeated(hashes: Array) -> Array:
    rising = np.sort(hashes)
    return rising[1:][rising[1:] == rising[:-1]]


def _content(rows: pl.DataFrame) -> pl.DataFrame:
    kinds = {"flag": pl.Int8}
    lacking = {
        name: pl.lit(value, kinds.get(name, pl.Float64))
        for name, value in _DEFAULTS.items()
        if name not in rows.columns
    }
    rows = rows.with_columns(pl.selectors.starts_with(ATTRIBUTE).cast(pl.String), **lacking)
    return rows.drop("serial", strict=False)


def _without_own_booking(new: pl.DataFrame, earlier: pl.DataFrame) -> pl.DataFrame:
    """Each side's statement gives one payment its own day and type, so these are no conflict."""
    then = pl.col("id").replace_strict(earlier["id"], earlier["time"], default=None)
    has_both_ends = pl.min_horizontal("source", "target") != NO_NODE
    is_near = has_both_ends & ((pl.col("time") - then).abs() <= LONGEST_CLEARING)
    booking = [name for name in new.columns if name == "time" or name.startswith(ATTRIBUTE)]
    return new.with_columns(
        pl.when(is_near).then(None).otherwise(name).alias(name) for name in booking
    )


def _first_conflict(new: pl.DataFrame, earlier: pl.DataFrame) -> tuple[str, str] | None:
    """An id, and the field in which its two rows differ."""
    both = new.join(earlier, on="id", suffix=_EARLIER, maintain_order="left")
    for name in (name for name in new.columns if name + _EARLIER in both.columns and name != _ROW):
        now, then = both[name], both[name + _EARLIER]
        # A column that only one of them has is no difference, but no flag may get lost.
        differs = (now != then).fill_null(False)
        if name == "flag":
            differs &= (now == 1) | ((now == 0) & (then == 1))
        if differs.any():
            return both["id"].filter(differs)[0], name.removeprefix(ATTRIBUTE)
    return None


def _refusal(source: Source, transfer_id: str, field: str, where: str) -> InvalidInputError:
    return source.error(
        f"the transfer {quoted(transfer_id)} {where}, with another {quoted(field)}. Correct it, or "
        "set `transfer_id` to another column, or to none if the column does not tell transfers "
        "apart."
    )
