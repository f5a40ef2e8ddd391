"""Compressed files to plain ones, in bounded memory."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import IO, cast

from oddnodes.ingest.formats.kinds import is_read_whole
from oddnodes.ingest.formats.text import CHUNK, chunks
from oddnodes.ingest.source import Source, listed

PREVIEW_BYTES = 2**20
# No table of transfers packs this well, so a file that starts so will go on so.
BOMB_RATIO = 200
BOMB_EVIDENCE = 64 * CHUNK
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def unpack_gzip(source: Source, path: Path) -> Path:
    with path.open("rb") as packed, gzip.open(packed) as stream:
        return _write_out(source, "gunzipped", stream, packed, path.stat().st_size)


def is_workbook(source: Source, path: Path) -> bool:
    with zip_archive(source, path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def unpack_zip(source: Source, path: Path) -> Iterator[tuple[Source, Path, str]]:
    """Each file of data in the archive, with its name there. They count up from `source.part`."""
    with zip_archive(source, path) as archive:
        if not source.is_preview:
            source.check_bytes(sum(member.file_size for member in archive.infolist()))
        members = _data_members(source, archive.infolist())
        for part, member in enumerate(members, source.part):
            name = f"{source.name}, {member.filename}" if len(members) > 1 else source.name
            own = replace(source, name=name, part=part)
            with archive.open(member) as stream:
                plain = _write_out(own, "unzipped", cast(BufferedIOBase, stream))
            yield own, plain, member.filename


@contextmanager
def zip_archive(source: Source, path: Path) -> Iterator[zipfile.ZipFile]:
    damage = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)
    try:
        with zipfile.ZipFile(path) as archive:
            if any(member.header_offset < 0 for member in archive.infolist()):
                raise zipfile.BadZipFile
            if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
                raise source.error("the archive is packed in an unusual way. Use gzip instead.")
            yield archive
    except damage:
        raise source.error("the file is cut off, damaged or locked. Save it again.") from None


def cut_for_preview(source: Source, path: Path) -> tuple[Source, Path]:
    if not source.is_preview or path.stat().st_size <= PREVIEW_BYTES:
        return source, path
    with path.open("rb") as file:
        start = file.read(PREVIEW_BYTES)
    if is_read_whole(start):
        return source, path
    source.scratch_file("start").write_bytes(start)
    return replace(source, is_cut=True), source.scratch_file("start")


def _data_members(source: Source, members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """Without what Spark, macOS and Windows leave in a folder, and with part 2 before part 10."""
    names = [member.filename for member in members]
    if any("_delta_log/" in name for name in names):
        raise source.error("a Delta table's folder also holds deleted rows. Export the table.")

    def shown(hiding: tuple[str, ...]) -> list[zipfile.ZipInfo]:
        return [
            member
            for member in members
            if member.file_size
            and (steps := PurePosixPath(member.filename).parts)
            and steps[-1].lower() not in _SYSTEM_FILES
            and not any(step.startswith(hiding) and "=" not in step for step in steps)
        ]

    found = shown((".", "_", "~$")) or shown((".", "__MACOSX", "_SUCCESS"))
    if not found:
        raise source.error(f"the archive holds no data: {listed(names) or 'it is empty'}.")
    return sorted(found, key=lambda one: re.sub(r"\d+", lambda n: n[0].zfill(20), one.filename))


def _write_out(
    source: Source,
    stage: str,
    stream: BufferedIOBase,
    packed: IO[bytes] | None = None,
    packed_size: int = 0,
) -> Path:
    """gzip states no size, so it is judged from how much of `packed` has been used."""
    plain, unfinished = source.scratch_file(stage), source.scratch_file("unfinished")
    if plain.exists():  # from an earlier round of questions
        return plain
    with unfinished.open("wb") as out:
        try:
            needs_all = not source.is_preview or is_read_whole(stream.peek(2**16))  # type: ignore[attr-defined]
            while (needs_all or out.tell() <= PREVIEW_BYTES) and (chunk := stream.read1(CHUNK)):
                written = out.tell() + len(chunk)
                ratio = written / max(packed.tell(), 1) if packed else 1
                is_bomb = ratio > BOMB_RATIO and written > BOMB_EVIDENCE
                source.check_bytes(ratio * packed_size if is_bomb else written)
                out.write(chunk)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            out.flush()
            line = 1 + sum(chunk.count(b"\n") for chunk in chunks(unfinished))
            raise source.error(
                "the compressed file is cut off or damaged here. Upload it again.", f"line {line}"
            ) from None
    return unfinished.rename(plain)
