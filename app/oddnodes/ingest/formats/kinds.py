"""What a file is, by its first bytes."""

import re
from pathlib import Path

GZIP, ZIP, PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1\x15"
GML = re.compile(rb"^\s*graph\s*\[", re.MULTILINE)
JSON_LINES = re.compile(rb'\s*\{\s*"')
_XML = re.compile(
    rb"\s*<(\?xml|!--|!DOCTYPE|graphml|[\w:.-]+(\s[^>]*xmlns|(\s[^>]*)?>\s*<(?s:.*)(</|/>)))",
    re.IGNORECASE,
)
_UNREAD = {
    "an old or password-protected Excel file": rb"\xd0\xcf\x11\xe0",
    "packed twice, or in another way than gzip or zip": (
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]"
    ),
    "a PDF document": rb"%PDF-",
    "one JSON list, and not a JSON object on each line": rb'(\s*\[)+\s*\{\s*"|\s*\[\s*\[',
    "an MT940 statement": rb"\{1:F|\s*:20:.*\s+:2[158]",
    "an OFX statement": rb"\s*OFXHEADER:",
    "a Pajek network": rb"(?i)(\s*(%|\*network).*\n)*\s*\*vertices\s+\d",
}


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096).removeprefix(b"\xef\xbb\xbf")


def is_xml(head: bytes) -> bool:
    return bool(_XML.match(_narrowed(head)))


def is_read_whole(head: bytes) -> bool:
    """Whether the start of such a file is of no use without the rest."""
    text = _narrowed(head[:4096])
    is_network = (is_xml(text) and b"graphml" in text) or GML.search(text)
    return head.startswith((GZIP, ZIP, PARQUET)) or bool(is_network)


def unread_kind(head: bytes) -> str | None:
    """The name of a known format that is not read."""
    return next((kind for kind, start in _UNREAD.items() if re.match(start, head)), None)


def _narrowed(head: bytes) -> bytes:
    """The ASCII letters of UTF-8 or UTF-16."""
    return head.lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"")
