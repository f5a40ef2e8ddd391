"""Delimited text as people write it, to the strict form that Polars reads."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*#(?:[ \t].*|\r?)$")
_BLANKS = re.compile(rb"[ \t]{2,}|\t")


class QuoteError(Exception):
    """Text follows a closing quotation mark, this many lines down."""


def whole_rows(text: bytes, separator: bytes) -> tuple[bytes, bytes]:
    """The rows that end within the text, in strict form, and the rest. Each line stays a line."""
    end = (text.rfind(b"\n") + 1) or (text.rfind(b"\r", 0, -1) + 1)
    text, rest = text[:end], text[end:]
    if separator == b" " and b"#" in text:
        text = _COMMENT_LINE.sub(b"", text)
    if b'"' in text and not _quotes_are_strict(text, separator):
        text, unclosed = _requoted(text, separator)
        rest = unclosed + rest
    if b"\r" in text and text.count(b"\r") != text.count(b"\r\n"):
        text = outside_quotes(text, lambda bare: re.sub(rb"\r\n?", b"\n", bare))
    if separator == b" " and _has_spare_blanks(text):
        text = outside_quotes(text, _with_single_spaces).lstrip(b" ")
    end = text.rfind(b"\n") + 1
    if b'"' in text:
        quotes = text.count(b'"', 0, end)
        while quotes % 2:  # that line break is inside a field
            earlier = text.rfind(b"\n", 0, end - 1) + 1
            quotes, end = quotes - text.count(b'"', earlier, end), earlier
    return text[:end], text[end:] + rest


def outside_quotes(text: bytes, change: Callable[[bytes], bytes]) -> bytes:
    pieces = text.split(b'"')
    pieces[::2] = map(change, pieces[::2])
    return b'"'.join(pieces)


def _quotes_are_strict(text: bytes, separator: bytes) -> bool:
    """Whether each quotation mark starts a field, ends one, or is one of a doubled pair."""
    codes = np.frombuffer(text, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    is_border = np.zeros(256, bool)
    is_border[list(b'"\r\n' + separator)] = True
    # The text ends in a line break, which is also what place -1 finds before its start.
    return bool(
        is_border[codes[quotes[::2] - 1]].all() and is_border[codes[quotes[1::2] + 1]].all()
    )


@cache
def _field_with_quote(separator: bytes) -> re.Pattern[bytes]:
    border = rb"\r\n" + (rb" \t" if separator == b" " else re.escape(separator))
    pad = b"" if separator == b" " else b" *+"
    return re.compile(
        rb'(?<![^%b])%b(?:(?P<quoted>"(?:[^"]++|"")*+")%b(?P<trailing>[^%b])?|(?P<unclosed>")'
        rb'|(?P<stray>[^%b"]++"[^%b]*+))' % (border, pad, pad, border, border, border)
    )


def _requoted(text: bytes, separator: bytes) -> tuple[bytes, bytes]:
    """Drop the spaces around quoted fields and quote `5" disk`, as far as an unclosed field."""
    pieces, done = [], 0
    for field in _field_with_quote(separator).finditer(text):
        pieces.append(text[done : field.start()])
        if field["unclosed"]:
            return b"".join(pieces), text[field.start() :]
        if field["trailing"]:
            raise QuoteError(text.count(b"\n", 0, field.start()))
        pieces.append(field["quoted"] or b'"%b"' % field["stray"].replace(b'"', b'""'))
        done = field.end()
    return b"".join([*pieces, text[done:]]), b""


def _has_spare_blanks(text: bytes) -> bool:
    spare = (b"  ", b"\t", b"\n ", b" \n", b" \r")
    return text.startswith(b" ") or any(blanks in text for blanks in spare)


def _with_single_spaces(bare: bytes) -> bytes:
    single = _BLANKS.sub(b" ", bare)
    return single.replace(b"\n ", b"\n").replace(b" \n", b"\n").replace(b" \r", b"\r")
