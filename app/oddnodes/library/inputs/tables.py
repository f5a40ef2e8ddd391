"""Any kind of table as an Arrow one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa
from narwhals.dependencies import get_pandas, is_pandas_dataframe

from oddnodes.errors import InvalidInputError

_UNNAMED_COLUMNS = ("source", "target", "weight", "time")


def collected(given: Any) -> Any:
    """A lazy table's rows, such as a LazyFrame's. Anything else stays as it is."""
    frame = nw.from_native(given, pass_through=True)
    return frame.collect().to_native() if isinstance(frame, nw.LazyFrame) else given


def is_table(given: object) -> bool:
    is_series = isinstance(nw.from_native(given, pass_through=True, allow_series=True), nw.Series)
    return not is_series and (is_pandas_dataframe(given) or hasattr(given, "__arrow_c_stream__"))


def as_arrow(table: Any) -> pa.Table:
    """Of a pandas index, the levels that have a name become columns."""
    if is_pandas_dataframe(table):
        index, names = table.index, list(map(_flat_name, table.columns))
        levels = [name for name in index.names if name is not None and str(name) not in names]
        columns = [*map(index.get_level_values, levels), *(cells for _, cells in table.items())]
        return pa.table(list(map(_from_pandas, columns)), [*map(str, levels), *names])
    if isinstance(table, pl.DataFrame):
        unusual = [cells for cells in table if cells.dtype in (pl.Object, pl.Int128, pl.UInt128)]
        table = table.with_columns(pl.Series(cells.name, _texts(cells)) for cells in unusual)
        return table.to_arrow(compat_level=pl.CompatLevel.oldest())
    return pa.table(table)


def transfer_table(given: Any) -> pa.Table:
    """Also from a dict of columns, and from rows as dicts or tuples."""
    if is_pandas_dataframe(given) and given.index.name is None and given.index.dtype.kind == "M":
        has_times = any(kind.kind == "M" for kind in given.dtypes)
        given = given if has_times else given.rename_axis("time")
    if is_table(given):
        return as_arrow(given)
    if isinstance(given, Mapping) and all(map(is_collection, given.values())):
        return from_columns(given)
    if isinstance(given, Sequence) and all(isinstance(row, Mapping) for row in given):
        return from_rows(given)
    if isinstance(given, Sequence) and all(map(_is_unnamed_row, given)):
        return from_rows([dict(zip(_UNNAMED_COLUMNS, row, strict=False)) for row in given])
    raise InvalidInputError(
        f"transfers: give a table, a NetworkX graph, a path or rows, not {type(given).__name__}."
    )


def is_collection(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping)


def from_columns(columns: Mapping[Any, Iterable[Any]]) -> pa.Table:
    return pa.table([as_column(list(cells)) for cells in columns.values()], list(map(str, columns)))


def from_rows(rows: Sequence[Mapping[Any, Any]]) -> pa.Table:
    names = dict.fromkeys(name for row in rows for name in row)
    return from_columns({name: [row.get(name) for row in rows] for name in names})


def as_column(cells: Any) -> pa.Array:
    """Values that share no type become text, as they would in a CSV file."""
    try:
        return pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _texts(cells)


def storable(table: pa.Table) -> pa.Table:
    """With categories written out, and without the nested columns that an upload ignores."""
    columns = [
        (field.name, cells.cast(value_type(field.type)))
        for field, cells in zip(table.schema, table.columns, strict=True)
        if not pa.types.is_nested(value_type(field.type))
    ]
    return pa.table([cells for _, cells in columns], [name for name, _ in columns])


def value_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _from_pandas(cells: Any) -> pa.Array:
    pandas = get_pandas()
    values = getattr(cells.dtype, "categories", cells)
    if isinstance(values.dtype, pandas.IntervalDtype):  # such as the bands of `pandas.cut`
        return _texts(cells)
    if isinstance(values.dtype, pandas.PeriodDtype):  # Arrow would keep only their ordinals
        cells = pandas.PeriodIndex(cells.astype(values.dtype)).to_timestamp()
    return as_column(cells)


def _texts(cells: Iterable[Any]) -> pa.Array:
    pandas = get_pandas()
    blanks = (None, pandas.NA, pandas.NaT) if pandas else (None,)

    def text(cell: object) -> str | None:
        return None if any(cell is blank for blank in blanks) or cell != cell else str(cell)

    return pa.array(map(text, cells), pa.large_string())


def _flat_name(name: object) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _is_unnamed_row(row: object) -> bool:
    return isinstance(row, tuple | list) and 2 <= len(row) <= len(_UNNAMED_COLUMNS)
