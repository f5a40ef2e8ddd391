"""Bytes to UTF-8, in bounded memory."""

import codecs
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import chardet

from oddnodes.ingest.source import Choice, Source

CHUNK = 2**20
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
OTHER_ENCODINGS = ["cp1251", "cp1250", "cp1252", "gb18030", "cp932"]
_LATIN_ENCODINGS = ["cp1252", "cp1250", "cp1254"]  # Western, Central European and Turkish
_CLEAR_LEAD = 2  # a few Western names may fit another language a little better by chance


def as_utf8(source: Source, path: Path, stated: str | None) -> tuple[Path, str]:
    """The text in UTF-8, and the encoding that it had."""
    sample = _first_beyond_ascii(path)
    verdict = chardet.detect(
        sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS, compat_names=False
    )
    found = (verdict["encoding"] or "").removesuffix("-sig")
    # One field serves all the files of an upload, so it is for those that are not plainly Unicode.
    is_unicode = bool(sample) and found.startswith("utf") and found != stated
    encoding = stated if stated and not is_unicode else found
    if not encoding:
        raise source.error(
            "this is no text in UTF-8, UTF-16 or Windows-1252. Set `encoding`.",
            choice=Choice(
                "encoding", [*OTHER_ENCODINGS, "utf-16-le", "utf-16-be"], is_ranked=False
            ),
        )
    if encoding == "utf-8" != stated:
        return path, encoding
    # Where UTF-8 is stated, a stray byte spoils only its own cell.
    decoder = codecs.getincrementaldecoder(encoding)("replace" if encoding == "utf-8" else "strict")
    recoded = source.scratch_file("utf8")
    with recoded.open("wb") as out:
        try:
            out.writelines(decoder.decode(chunk).encode() for chunk in chunks(path))
            out.write(decoder.decode(b"", final=not source.is_cut).encode())
        except UnicodeError:
            raise source.error(
                f"part of the text is not in {encoding}. Save it as UTF-8, or set `encoding`.",
                choice=Choice("encoding", ["utf-8", *OTHER_ENCODINGS]),
            ) from None
    return recoded, encoding


def likelier_encoding(texts: list[str]) -> str | None:
    """The code page in which texts that were read as Windows-1252 make clearly more sense."""
    raw = "\n".join(texts).encode("cp1252", errors="ignore")
    verdicts = chardet.detect_all(
        raw, ignore_threshold=True, include_encodings=_LATIN_ENCODINGS, compat_names=False
    )
    western = sum(one["confidence"] for one in verdicts if one["encoding"] == "cp1252")
    best = verdicts[0]
    return best["encoding"] if best["confidence"] > _CLEAR_LEAD * western else None


def check_utf8(source: Source, text: bytes, line: int) -> None:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        line += text.count(b"\n", 0, error.start)
        raise source.error(
            "the text is not UTF-8 here. Save the file as UTF-8, or set `encoding`.",
            f"line {line}",
            Choice("encoding", ["utf-8", *OTHER_ENCODINGS]),
        ) from None


def chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK), b"")


def _first_beyond_ascii(path: Path) -> bytes:
    """ASCII says nothing about the encoding, and judging gigabytes would take seconds."""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            if not chunk.isascii():
                return chunk + file.readline(CHUNK)
    return b""
