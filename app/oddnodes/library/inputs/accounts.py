"""Labels and features, whose ids may lie in an index, in a dict's keys or in a plain list."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.columns import names
from oddnodes.library.inputs import tables
from oddnodes.library.keywords import Fields

NODE = "node"
_MOST_LABEL_VALUES = 4  # illicit, licit, and two ways to say unknown

_PER_TRANSFER = (
    "labels: these values have no account ids. Give a dict or a Series from id to label, or a list"
    " of the illicit ids. If they flag transfers, make them a column and name it in `edge_label`."
)


def feature_table(given: Any, fields: Fields) -> tuple[pa.Table, Fields]:
    """The table, and the upload fields that its types imply."""
    if is_pandas_series(given):
        given = _keyed(given.to_frame(given.name or "feature"))
    if isinstance(given, Mapping):
        table = _from_dict(given, "feature")
    elif tables.is_table(given):
        table = _with_ids(given, "features", fields, "feature_id")
    else:
        raise InvalidInputError(
            f"features: give a table with ids, a dict or a path, not {type(given).__name__}."
        )
    # Codes such as a branch's number are no quantities, where the caller has said so.
    coded = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    coded = [name for name in coded if "," not in name and not name.isdecimal()]
    texts = ",".join(filter(None, [fields.get("text_features"), *coded]))
    return table, {"text_features": texts} if texts else {}


def label_table(given: Any, fields: Fields, transfers: Any) -> tuple[pa.Table, Fields]:
    """The table, and the upload fields that its form implies."""
    if isinstance(given, Mapping):
        return _from_dict(given, "label"), {}
    if tables.is_table(given):
        return _with_ids(given, "labels", fields, "label_id"), {}
    if not tables.is_collection(given):
        raise InvalidInputError(
            f"labels: give a table, a dict, a list of ids or a path, not {type(given).__name__}."
        )
    cells = tables.as_column(given if is_pandas_series(given) else _as_list(given))
    if is_pandas_series(given) and _is_by_id(given, cells, fields):
        if is_pandas_dataframe(transfers) and given.index.equals(transfers.index):
            raise InvalidInputError(_PER_TRANSFER)
        return tables.as_arrow(_keyed(given.to_frame("label"))), {}
    # A list such as [0, 1] may well name two accounts, but it would not repeat them.
    repeats = len(_distinct(cells)) < len(cells)
    if pa.types.is_boolean(cells.type) or (repeats and holds_labels(cells)):
        raise InvalidInputError(_PER_TRANSFER)
    return pa.table({NODE: cells}), {"label": "none"}


def holds_labels(cells: pa.Array) -> bool:
    """As opposed to ids or names."""
    values = _distinct(cells)
    if len(values) > _MOST_LABEL_VALUES:
        return False
    words = {str(value).casefold().removesuffix(".0") for value in values.to_pylist()}
    return words <= names.LABEL_WORDS or len(values) < len(cells) / 2


def _is_by_id(series: Any, cells: pa.Array, fields: Fields) -> bool:
    """Whether it maps ids to labels. Otherwise it is a column of illicit ids."""
    if names.key(str(series.name)) in names.NODE_ID:
        return False
    return "positive" in fields or holds_labels(cells)


def _distinct(cells: pa.Array) -> pa.Array:
    return pc.unique(cells.cast(tables.value_type(cells.type))).drop_null()


def _as_list(given: Any) -> list[Any]:
    cells = given.to_pylist() if hasattr(given, "to_pylist") else given
    return [str(cell) if isinstance(cell, tuple) else cell for cell in cells]


def _from_dict(given: Mapping[Any, Any], value_name: str) -> pa.Table:
    """From id to a value or to a dict of them, or from a column's name to its cells."""
    if all(map(tables.is_collection, given.values())):
        return tables.from_columns(given)
    rows = [row if isinstance(row, Mapping) else {value_name: row} for row in given.values()]
    return tables.from_rows(
        [
            {NODE: None} | dict(row) | {NODE: str(node)}
            for node, row in zip(given, rows, strict=True)
        ]
    )


def _keyed(frame: Any) -> Any:
    return frame if any(frame.index.names) else frame.rename_axis(NODE)


def _with_ids(given: Any, role: str, fields: Fields, id_field: str) -> pa.Table:
    """A pandas index without a name holds either the ids or row numbers."""
    table = tables.as_arrow(given)
    if not is_pandas_dataframe(given) or id_field in fields or NODE in table.column_names:
        return table
    if any(given.index.names) or given.index.nlevels > 1:
        return table
    if given.index.dtype.kind in "iu" and _has_id_column(table, role, fields, id_field):
        return table
    return tables.as_arrow(given.rename_axis(NODE))


def _has_id_column(table: pa.Table, role: str, fields: Fields, id_field: str) -> bool:
    taken = {fields.get(name) for name in ("customer", "segment", "label", "label_time")}
    for place, name in enumerate(table.column_names):
        if name not in taken and names.key(name) in names.NODE_ID:
            return True
        if name not in taken and "id" in names.words(name) and _could_be_ids(table[place]):
            return True
    if not table.num_columns or not _could_be_ids(table[0]):
        return False
    first = table.column_names[0]
    if first in taken or names.key(first) in names.LABEL:
        return False
    if role == "features" and pa.types.is_integer(table[0].type):
        raise InvalidInputError(
            f"features: the index and {first!r} could each be the id. Set `{id_field}` to the"
            f" column, or name the index: `features.rename_axis({NODE!r})`."
        )
    return True


def _could_be_ids(cells: pa.Array) -> bool:
    kind = tables.value_type(cells.type)
    measures = (pa.types.is_floating, pa.types.is_boolean, pa.types.is_temporal, pa.types.is_nested)
    if any(test(kind) for test in measures):
        return False
    return isinstance(kind, pa.BaseExtensionType) or len(_distinct(cells)) > len(cells) / 2
