"""ISO 20022 statements (camt.053) and credit transfers (pacs.008) of any version, as a stream."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

import polars as pl

from oddnodes.ingest.formats.iso20022_rows import COLUMNS, Row, RowMaker
from oddnodes.ingest.formats.safe_xml import local_name, reading_xml
from oddnodes.ingest.report import Format
from oddnodes.ingest.source import Source
from oddnodes.ingest.table import LINE, Blocks, Table, column_names

BLOCK_ROWS = 2000
_CHUNK = 2**16
_BYTES_PER_ENTRY = 800
_MESSAGES = {
    "BkToCstmrStmt": "camt.053",
    "BkToCstmrStmtV01": "camt.053",
    "FIToFICstmrCdtTrf": "pacs.008",
    "pacs.008.001.01": "pacs.008",
}
# The elements that are read whole, by their parent. All others are only looked into.
_WANTED = {"Stmt": ("Id", "Acct", "Ntry")} | {
    message: ("GrpHdr", "CdtTrfTxInf") for message, kind in _MESSAGES.items() if kind == "pacs.008"
}


def is_payment_message(elements: list[str]) -> bool:
    """The message may lie in an envelope, below a business header."""
    return any(name in _MESSAGES for name in elements)


def open_payment_message(source: Source, path: Path, elements: list[str]) -> Table:
    if source.role != "edges":
        raise source.error("a payment message holds transfers. Upload it as `edges`.")
    schema = dict.fromkeys(column_names(len(COLUMNS)), pl.String) | {LINE: pl.Int64}

    def blocks() -> Blocks:
        rows = _rows(source, path)
        while some := list(islice(rows, BLOCK_ROWS)):
            yield pl.DataFrame(some, schema, orient="row")

    return Table(
        source,
        list(COLUMNS),
        True,
        blocks,
        Format(format=next(_MESSAGES[name] for name in elements if name in _MESSAGES)),
        expected_rows=1 + path.stat().st_size // _BYTES_PER_ENTRY,
        place="entry",
    )


def _rows(source: Source, path: Path) -> Iterator[Row]:
    maker = RowMaker(source)
    builder = TreeBuilder()
    top = builder.start("top", {})  # a hold on the tree while it grows, with no call per element
    parser = XMLParser(target=builder)
    with path.open("rb") as file, reading_xml(source):
        while chunk := file.read(_CHUNK):
            parser.feed(chunk)
            for element in _take_finished(top, is_open=True):
                yield from maker.rows(element)
        if not source.is_cut:
            parser.close()
            for element in _take_finished(top, is_open=False):
                yield from maker.rows(element)


def _take_finished(parent: Element, is_open: bool) -> Iterator[Element]:
    """Take what has been parsed out of the tree. Only each last child may still be growing."""
    wanted = _WANTED.get(local_name(parent.tag), ())
    finished = len(parent) - is_open
    for place, child in enumerate(parent):
        if not wanted or local_name(child.tag) not in wanted:
            yield from _take_finished(child, is_open=place == finished)
        elif place < finished:
            yield child
    del parent[: max(finished, 0)]
