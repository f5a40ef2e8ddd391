"""Searches every file of a service's folder, as bytes and decoded, whatever its fields."""

import base64
import sqlite3
from contextlib import closing, suppress

import joblib
import numpy as np
from pyarrow import parquet


def traces(folder, *texts):
    """The files, and as `table:NAME` the tables, that hold one of the texts."""
    wanted, found = [text.encode() for text in texts], set()
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        with suppress(FileNotFoundError):
            for place, content in _contents(path, str(path.relative_to(folder))):
                if any(text in piece for piece in _pieces(content) for text in wanted):
                    found.add(place)
    return found


def tables(path):
    with closing(sqlite3.connect(path)) as database:
        names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: database.execute(f'SELECT * FROM "{name}"').fetchall() for (name,) in names}


def _contents(path, name):
    yield name, path.read_bytes()
    if path.suffix == ".joblib":
        yield name, joblib.load(path)
    elif path.suffix == ".parquet":
        yield name, parquet.read_table(path).to_pydict()
    elif path.suffix == ".db":
        yield from ((f"table:{table}", rows) for table, rows in tables(path).items())


def _pieces(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.dtype.kind in "OU" else value.tobytes()
    if isinstance(value, list | tuple):
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, bytes):
        yield value
    elif isinstance(value, str):
        yield value.encode(errors="replace")
        with suppress(ValueError):  # as the queue keeps its pickles
            yield base64.b64decode(value, validate=True)
    else:
        assert value is None or np.isscalar(value), f"{type(value)} cannot be searched"
