"""Open an upload's files by what they hold, whatever they are called."""

from collections import abc
from collections.abc import Callable, Iterator
from dataclasses import replace
from filecmp import cmp
from itertools import combinations
from pathlib import Path

from oddnodes.ingest.columns import names
from oddnodes.ingest.formats import kinds
from oddnodes.ingest.formats.declared import open_text_table
from oddnodes.ingest.formats.headers import Hints, hints_for
from oddnodes.ingest.formats.iso20022 import is_payment_message, open_payment_message
from oddnodes.ingest.formats.json_lines import open_json_lines
from oddnodes.ingest.formats.networks import open_gml, open_graphml
from oddnodes.ingest.formats.parquet import open_parquet
from oddnodes.ingest.formats.parts import Part, join_parts
from oddnodes.ingest.formats.safe_xml import first_elements
from oddnodes.ingest.formats.text import as_utf8
from oddnodes.ingest.formats.unpacking import cut_for_preview, is_workbook, unpack_gzip, unpack_zip
from oddnodes.ingest.formats.venmo import straighten_venmo
from oddnodes.ingest.formats.workbook import open_workbook
from oddnodes.ingest.mapping import Mapping
from oddnodes.ingest.source import KNOWN_FORMATS, Role, Source, Upload, quoted
from oddnodes.ingest.table import Table
from oddnodes.settings import Limits

PREVIEW_PARTS = 8


def open_upload(
    role: Role,
    files: abc.Mapping[str, Upload],
    mapping: Mapping,
    limits: Limits,
    scratch: Path,
    is_node: Callable[[str], bool] = lambda _: False,
    is_preview: bool = False,
) -> Table:
    """The file of this role as a table. `edges.2`, `edges.3` and so on are further parts of it."""
    keys = sorted((key for key in files if key.split(".")[0] == role), key=lambda k: (len(k), k))
    uploads = [
        Upload(files[key].name.encode(errors="replace").decode() or role, files[key].path)
        for key in keys
    ]
    source = Source(uploads[0].name, role, limits, scratch, is_preview)
    hints = hints_for(role, mapping, is_node)
    parts: list[Part] = []
    for own, plain, member in _plain_files(source, uploads):
        if source.is_preview and len(parts) == PREVIEW_PARTS:
            source = replace(source, is_cut=True)
            break
        table = _open_plain(own, plain, hints)
        is_packed = all(plain != upload.path for upload in uploads)
        table.about = replace(table.about, compressed=is_packed)
        table.encoding_is_stated = hints.encoding is not None
        straighten_venmo(table)
        if not parts:  # a file that was split has its header only in the first part
            known = frozenset(filter(None, map(names.key, table.columns)))
            hints = replace(hints, column_keys=hints.column_keys | known, header_in_doubt=False)
        parts.append(Part(table, member))
    table = join_parts(source, parts)
    for one, other in combinations(uploads, 2):
        if cmp(one.path, other.path, shallow=False):
            table.twin_files = one.name, other.name
    return table


def _plain_files(source: Source, uploads: list[Upload]) -> Iterator[tuple[Source, Path, str]]:
    """Each part's source, its unpacked file, and its name in an archive."""
    part = total = 0
    for name, path in uploads:
        whole = replace(source, name=name, part=part)
        is_archive = kinds.head_of(path).startswith(kinds.ZIP) and not is_workbook(whole, path)
        for own, plain, member in unpack_zip(whole, path) if is_archive else [(whole, path, "")]:
            if kinds.head_of(plain).startswith(kinds.GZIP):
                plain = unpack_gzip(own, plain)
            if not source.is_preview:
                source.check_bytes(total := total + plain.stat().st_size)
            part += 1
            yield own, plain, member


def _open_plain(source: Source, path: Path, hints: Hints) -> Table:
    head = kinds.head_of(path)
    if head.startswith(kinds.PARQUET):
        return open_parquet(source, path)
    if head.startswith(kinds.ZIP):
        if not is_workbook(source, path):
            raise source.error("this is an archive inside an archive. Pack the files only once.")
        return open_workbook(source, path, hints)
    if kind := kinds.unread_kind(head):
        raise source.error(f"this is {kind}. {KNOWN_FORMATS}")
    source, path = cut_for_preview(source, path)
    source.check_bytes(path.stat().st_size)
    if kinds.is_xml(head):
        return _open_xml(source, path)
    text, encoding = as_utf8(source, path, hints.encoding)
    head = kinds.head_of(text)
    if kinds.JSON_LINES.match(head):
        table = open_json_lines(source, text)
    elif kinds.GML.search(head):
        table = open_gml(source, text)
    else:
        table = open_text_table(source, text, hints)
    table.about = replace(table.about, encoding=encoding)
    return table


def _open_xml(source: Source, path: Path) -> Table:
    elements = first_elements(source, path)
    if elements[0] == "graphml":
        return open_graphml(source, path)
    if is_payment_message(elements):
        return open_payment_message(source, path, elements)
    inside = f", which holds {quoted(elements[1])}" if len(elements) > 1 else ""
    raise source.error(f"this is XML with the root {quoted(elements[0])}{inside}. {KNOWN_FORMATS}")
