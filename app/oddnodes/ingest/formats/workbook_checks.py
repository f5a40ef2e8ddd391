"""What must be known or mended before a workbook is read."""

import io
import re
import zipfile
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import XMLParser

from oddnodes.ingest.formats.safe_xml import check_start, local_name, reading_xml
from oddnodes.ingest.formats.unpacking import zip_archive
from oddnodes.ingest.source import Source

CELL_BYTES = 32
NO_VALUE = "\ue000"  # followed by the cell's name, in place of a formula that was never calculated
_REFERENCE = re.compile(r"([A-Za-z]{1,7})([0-9]{1,10})")
_ERROR_CELL = re.compile(
    rb'(<(?:\w+:)?c\b[^<>]*\bt="e"[^<>]*>\s*(?:<(?:\w+:)?f\b[^<]*(?:</[\w:]+>\s*)?)?)'
    rb"<((?:\w+:)?v)>[^<]*"
)
_FORMULA_CELL = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)c\b(?P<attributes>[^<>]*)>\s*"
    rb"<(?P=prefix)f\b[^<]*(?:</(?P=prefix)f>)?\s*"
    rb"(?P<stored><(?P=prefix)v ?/>|<(?P=prefix)v>(?P<zero>0)?</(?P=prefix)v>)?\s*</(?P=prefix)c>"
)


def checked_workbook(source: Source, path: Path) -> bytes:
    """The workbook with every error cell as #N/A, and each formula without a value marked."""
    out = io.BytesIO()
    with zip_archive(source, path) as archive, zipfile.ZipFile(out, "w") as mended:
        source.check_bytes(sum(member.file_size for member in archive.infolist()))
        # Libraries that cannot calculate store 0, and ask Excel to do so on opening.
        is_stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml")))
        text_lengths: list[int] = []
        for name in sorted(set(archive.namelist()), key=lambda name: "sharedS" not in name):
            content = archive.read(name)
            if b"<" in content[:4]:
                _check_size(source, content, text_lengths)
                content = _mended(content, is_stale)
            mended.writestr(name, content)
    return out.getvalue()


def _mended(sheet: bytes, is_stale: bool) -> bytes:
    def mark(cell: re.Match[bytes]) -> bytes:
        is_empty_text = cell["stored"] and b't="str"' in cell["attributes"] and not cell["zero"]
        if is_empty_text or (cell["zero"] and not is_stale):
            return cell[0]
        place = re.search(rb' r="(\w+)"', cell["attributes"])
        name, attribute = (place[1], place[0]) if place else (b"", b"")
        marked = b'<@c%b t="inlineStr"><@is><@t>%b</@t></@is></@c>' % (
            attribute,
            NO_VALUE.encode() + name,
        )
        return marked.replace(b"@", cell["prefix"])

    if b't="e"' in sheet:
        sheet = _ERROR_CELL.sub(rb"\1<\2>#N/A", sheet)
    return _FORMULA_CELL.sub(mark, sheet) if b"<f" in sheet or b":f" in sheet else sheet


def _check_size(source: Source, content: bytes, text_lengths: list[int]) -> None:
    """The reader holds a sheet as one full rectangle, with a copy of its text in every cell."""
    check_start(source, io.BytesIO(content))
    extent = _Extent(text_lengths)
    with reading_xml(source):
        parser = XMLParser(target=extent)
        for first in range(0, len(content), 2**22):
            parser.feed(content[first : first + 2**22])
        parser.close()
    extent.check(source)


class _Extent:
    """How far the values of one sheet reach."""

    def __init__(self, text_lengths: list[int]) -> None:
        self.text_lengths = text_lengths
        self.row = self.column = self.rows = self.columns = self.values = self.text_bytes = 0
        self.inside = self.kind = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        name = local_name(name)
        if name == "c":
            self.kind = attributes.get("t", "")
            self.column += 1
            if reference := _REFERENCE.match(attributes.get("r", "")):
                self.column, self.row = _column_number(reference[1]), int(reference[2])
        elif name in ("v", "is"):
            self.values += 1
            self.rows, self.columns = max(self.rows, self.row), max(self.columns, self.column)
            self.inside = "reference" if self.kind == "s" else ""
        elif name == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif name == "si":
            self.text_lengths.append(0)
            self.inside = "text"

    def data(self, text: str) -> None:
        if self.inside == "text":
            self.text_lengths[-1] += len(text)
        elif self.inside == "reference" and text.isdecimal():
            self.text_bytes += sum(self.text_lengths[int(text) : int(text) + 1])

    def check(self, source: Source) -> None:
        area = self.rows * self.columns
        source.check_columns(self.columns)
        source.check_bytes(area * CELL_BYTES + self.text_bytes)
        if area > max(5_000_000, 50 * self.values):
            raise source.error(
                f"a sheet reaches to row {self.rows} and column {self.columns}, but is nearly "
                "empty. Delete the stray cells."
            )


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
