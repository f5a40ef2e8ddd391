"""Write files as users have them, and read them back in a form that is easy to compare."""

import io
import json
import tempfile
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import Upload
from oddnodes.ingest.upload import read_graph
from oddnodes.settings import Limits
from tests.graphs import row_ends


def read(edges=None, features=None, labels=None, *, base=None, limits=None, **mapping):
    """Each file is text, bytes or a path. `edges` may be a list of them."""
    with tempfile.TemporaryDirectory() as folder:
        files = {}
        first, *more = edges if isinstance(edges, list) else [edges]
        sent = {"edges": first, "features": features, "labels": labels}
        for role, content in (
            sent | {f"edges.{n}": part for n, part in enumerate(more, 2)}
        ).items():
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


def questions(*files, **options):
    """{field: its likely values}"""
    with pytest.raises(InvalidInputError) as raised:
        read(*files, **options)
    assert all(f"`{one.field}" in str(raised.value) for one in raised.value.questions)
    return {question.field: question.values for question in raised.value.questions}


def transfers(*files, **options):
    """(source, target, amount) in the file's order, with None for a blank."""
    graph = read(*files, **options)[0]
    names, found = [*graph.ids.tolist(), None], graph.transfers
    amounts = [None if np.isnan(amount) else amount for amount in found.amount.tolist()]
    ends = zip(found.source, found.target, amounts or [1] * len(found), strict=True)
    return [(names[source], names[target], amount) for source, target, amount in ends]


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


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
