"""Open a file by what it holds, whatever it is called."""

import re
from dataclasses import replace
from pathlib import Path

from oddnodes.ingest.formats.delimited import open_delimited
from oddnodes.ingest.formats.headers import Hints
from oddnodes.ingest.formats.networks import open_gml, open_graphml
from oddnodes.ingest.formats.parquet import open_parquet
from oddnodes.ingest.formats.unpacking import as_utf8, unpack_gzip, unpack_zip
from oddnodes.ingest.formats.workbook import open_workbook
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import Table

_GZIP, _ZIP, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15"
_GML = re.compile(rb"^\s*graph\s*\[", re.MULTILINE)
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|graphml)", re.IGNORECASE)
_UNREAD = {
    "an old or password-protected Excel file": rb"\xd0\xcf\x11\xe0",
    "packed twice, or in another way than gzip or zip": (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]"
    ),
    "a PDF document": rb"%PDF-",
    "JSON": rb'(\s*\[)*\s*\{\s*"|\s*\[\s*\[',
}


def open_table(source: Source, path: Path, hints: Hints) -> Table:
    plain = path
    if _head(path).startswith(_GZIP):
        plain = unpack_gzip(source, path)
    elif _head(path).startswith(_ZIP):
        plain = unpack_zip(source, path)
    source.check_bytes(plain.stat().st_size)
    table = _open_plain(source, plain, hints)
    table.about = replace(table.about, compressed=plain != path)
    return table


def _open_plain(source: Source, path: Path, hints: Hints) -> Table:
    head = _head(path)
    if head.startswith(_PARQUET):
        return open_parquet(source, path)
    if head.startswith(_ZIP):
        return open_workbook(source, path, hints)
    for kind, start in _UNREAD.items():
        if re.match(start, head):
            raise source.error(f"this is {kind}. Upload CSV, Parquet, xlsx, GML or GraphML.")
    text, encoding = as_utf8(source, path)
    head = _head(text)
    if _XML.match(head):
        return open_graphml(source, path)
    if _GML.search(head):
        return open_gml(source, text)
    return open_delimited(source, text, encoding, hints)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096).removeprefix(b"\xef\xbb\xbf")
