"""Compressed files to plain ones, and text to UTF-8, in bounded memory."""

import codecs
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from oddnodes.ingest.source import Source, listed

CHUNK = 2**20
ENCODINGS = ["utf-8", "utf-16", "cp1252"]
# No table of transfers packs this well, so a file that starts so will go on so.
BOMB_RATIO = 200
BOMB_EVIDENCE = 64 * CHUNK


def unpack_gzip(source: Source, path: Path) -> Path:
    with path.open("rb") as packed, gzip.open(packed) as stream:
        return _write_out(source, stream, packed, path.stat().st_size)


def unpack_zip(source: Source, path: Path) -> Path:
    """The archive's only file; a workbook stays as it is."""
    with path.open("rb") as packed, zip_archive(source, packed) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return path
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not member.filename.startswith(("__MACOSX/", "."))
        ]
        if len(members) != 1:
            names = listed([member.filename for member in members]) or "nothing"
            raise source.error(f"the archive holds {names}. Upload one CSV, Parquet or xlsx file.")
        with archive.open(members[0]) as stream:
            return _write_out(source, cast(BufferedIOBase, stream), packed, path.stat().st_size)


@contextmanager
def zip_archive(source: Source, packed: IO[bytes]) -> Iterator[zipfile.ZipFile]:
    damage = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)
    try:
        with zipfile.ZipFile(packed) as archive:
            source.check_bytes(sum(member.file_size for member in archive.infolist()))
            if any(member.header_offset < 0 for member in archive.infolist()):
                raise zipfile.BadZipFile
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise source.error("the archive is packed in an unusual way. Use gzip instead.")
            yield archive
    except damage:
        raise source.error("the file is cut off, damaged or locked. Save it again.") from None


def _write_out(source: Source, stream: BufferedIOBase, packed: IO[bytes], size: int) -> Path:
    plain = source.scratch_file("unpacked")
    with plain.open("wb") as out:
        try:
            while chunk := stream.read1(CHUNK):
                written = out.tell() + len(chunk)
                ratio = written / max(packed.tell(), 1)
                is_bomb = ratio > BOMB_RATIO and written > BOMB_EVIDENCE
                source.check_bytes(ratio * size if is_bomb else written)
                out.write(chunk)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            out.flush()
            raise source.error(
                "the compressed file is cut off or damaged here. Upload it again.", _end_of(plain)
            ) from None
    return plain


def as_utf8(source: Source, path: Path) -> tuple[Path, str]:
    """The text in UTF-8, and the encoding that it had."""
    # Ids are no language, so how natural a reading looks is left out of the choice.
    matches = charset_normalizer.from_bytes(
        _telling_sample(path), cp_isolation=ENCODINGS, threshold=1e9, preemptive_behaviour=False
    )
    fitting = {codecs.lookup(name).name for fit in matches for name in fit.could_be_from_charset}
    encoding = next((name for name in ENCODINGS if name in fitting), None)
    if encoding is None:
        raise source.error("this is no text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if encoding == "utf-8":
        return path, encoding
    recoded = source.scratch_file("utf8")
    with recoded.open("wb") as out:
        try:
            out.writelines(text.encode() for text in codecs.iterdecode(_chunks(path), encoding))
        except UnicodeError:
            raise source.error(
                f"part of the text is not in {encoding}. Save it as UTF-8."
            ) from None
    return recoded, encoding


def _telling_sample(path: Path) -> bytes:
    """The first stretch of the file that is more than ASCII, which may come late."""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            if not chunk.isascii():
                # End after a whole character, and on an even byte for UTF-16.
                while chunk[-1] > 127 and len(chunk) < CHUNK + 2**12 and (more := file.read(2)):
                    chunk += more
                return chunk
    return b""


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK), b"")


def _end_of(path: Path) -> str:
    line_ends = sum(chunk.count(b"\n") for chunk in _chunks(path))
    return f"line {line_ends + 1}"
