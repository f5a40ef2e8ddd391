"""Write files as users have them, and read them back in a form that is easy to compare."""

import io
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from oddnodes.core.graph.building import row_ends
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.upload import Upload, read_graph
from oddnodes.settings import Limits


def read(edges=None, features=None, labels=None, *, base=None, limits=None, **mapping):
    """Each file is text, bytes or a path."""
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        for role, content in {"edges": edges, "features": features, "labels": labels}.items():
            if isinstance(content, str | bytes):
                path = Path(folder, role)
                path.write_bytes(content.encode() if isinstance(content, str) else content)
                content = path
            if content is not None:
                files[role] = Upload(f"my {role}", content)
        scratch = Path(folder, "scratch")
        scratch.mkdir()
        graph, how = read_graph(files, Mapping(**mapping), Limits(**limits or {}), scratch, base)
    how = {role: asdict(each) for role, each in how.by_file().items()}
    assert json.loads(json.dumps(how, allow_nan=False)) == how
    return graph, how


def refusal(*files, error=InvalidInputError, **options):
    with pytest.raises(error) as raised:
        read(*files, **options)
    assert tempfile.gettempdir() not in str(raised.value)
    return str(raised.value)


def pairs(graph):
    """{(source, target): (weight, count)}"""
    ends = zip(graph.ids.take(graph.source), graph.ids.take(graph.target), strict=True)
    return dict(zip(ends, zip(graph.weight, graph.count, strict=True), strict=True))


def rows(graph):
    source, target = map(graph.ids.take, row_ends(graph))
    times = [graph.time.tolist()] if graph.timed else []
    return list(zip(source, target, graph.amount.tolist(), *times, strict=True))


def labels_of(graph):
    return dict(zip(graph.ids.tolist(), graph.labels.tolist(), strict=True))


def feature(graph, name):
    """The column's values in the order of the ids, with None for a missing one."""
    values = graph.features[:, graph.feature_names.index(name)].tolist()
    known = graph.categories.get(name)
    return [None if np.isnan(v) else v if known is None else known[int(v)] for v in values]


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return out.getvalue()


def parquet(frame):
    out = io.BytesIO()
    frame.write_parquet(out)
    return out.getvalue()
