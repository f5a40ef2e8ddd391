"""What a caller passes, as the files and fields of one upload."""

import os
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from oddnodes.errors import InvalidInputError
from oddnodes.library.inputs import accounts, networks, tables
from oddnodes.library.keywords import Fields


@dataclass(frozen=True)
class Files:
    paths: dict[str, Path]  # by part: `edges`, `edges.2`, `features`, `labels`
    fields: Fields
    originals: list[Any]  # the transfers' first part, the labels and the features, as given
    edge_schema: pa.Schema | None  # of that part, unless it is a file


@contextmanager
def as_files(transfers: Any, labels: Any, features: Any, fields: Fields) -> Iterator[Files]:
    """Tables become Parquet files that last as long as the block."""
    parts = [tables.collected(part) for part in _parts(transfers)]
    labels, features = tables.collected(labels), tables.collected(features)
    first = parts[0] if parts else None
    contents: dict[str, Path | pa.Table] = {
        f"edges.{number}" if number > 1 else "edges": _edges(part)
        for number, part in enumerate(parts, 1)
    }
    originals = [first, labels, features]
    if networks.is_network(first):
        fields = {"directed": parts[0].is_directed()} | fields
        own_features, own_labels = networks.node_tables(first, fields)
        features = own_features if features is None else features
        labels = own_labels if labels is None else labels
    if _is_path(features):
        contents["features"] = _existing(features)
    elif _has_rows(features):
        contents["features"], implied = accounts.feature_table(features, fields)
        fields = fields | implied
    if _is_path(labels):
        contents["labels"] = _existing(labels)
    elif _has_rows(labels):
        contents["labels"], implied = accounts.label_table(labels, fields, first)
        fields = implied | fields
    with TemporaryDirectory(prefix="oddnodes-") as folder:
        paths = {part: _stored(part, content, Path(folder)) for part, content in contents.items()}
        schema = getattr(contents.get("edges"), "schema", None)
        del contents
        yield Files(paths, fields, originals, schema)


def _parts(transfers: Any) -> list[Any]:
    if transfers is None:
        return []
    is_list = isinstance(transfers, list | tuple) and len(transfers) > 0
    if is_list and all(_is_path(part) or hasattr(part, "columns") for part in transfers):
        return list(transfers)
    return [transfers]


def _edges(part: Any) -> Path | pa.Table:
    if _is_path(part):
        return _existing(part)
    table = networks.edge_table(part) if networks.is_network(part) else tables.transfer_table(part)
    if not table.num_rows:
        raise InvalidInputError("transfers: there are none.")
    return table


def _is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _existing(given: str | os.PathLike[str]) -> Path:
    path = Path(given).expanduser()
    path.open("rb").close()  # the system's own error names the cause
    return path


def _has_rows(given: object) -> bool:
    """A bank may have filed no report yet."""
    return given is not None and not (isinstance(given, Sized) and len(given) == 0)


def _stored(part: str, content: Path | pa.Table, folder: Path) -> Path:
    if isinstance(content, Path):
        return content
    path = folder / part.replace("edges", "transfers")  # errors quote the file's name
    pq.write_table(tables.storable(content), path, write_statistics=False)
    return path
