"""The unpacked size in a Parquet file's footer, which Polars does not tell.

The footer is a struct in Thrift's compact protocol.
"""

import io
from pathlib import Path
from typing import Any

_ROW_GROUPS, _TOTAL_BYTE_SIZE = 4, 2
_BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 3, 7, 8, 9, 10, 12
_INTEGERS = (4, 5, 6)


def unpacked_size(path: Path) -> int:
    """Raises ValueError for a damaged footer."""
    try:
        with path.open("rb") as file:
            file.seek(-8, io.SEEK_END)
            length = int.from_bytes(file.read(4), "little")
            file.seek(-8 - length, io.SEEK_END)
            groups = _value(io.BytesIO(file.read(length)), _STRUCT)[_ROW_GROUPS]
        return sum(group[_TOTAL_BYTE_SIZE] for group in groups)
    except (OSError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError("damaged footer") from error


def _value(stream: io.BytesIO, kind: int) -> Any:
    if kind in _INTEGERS:
        return _varint(stream) >> 1  # the last bit is the sign, and sizes have none
    if kind in (_LIST, _SET):
        size, element = divmod(stream.read(1)[0], 16)
        return [_value(stream, element) for _ in range(_varint(stream) if size == 15 else size)]
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := stream.read(1)[0]:
            step, kind = divmod(head, 16)
            number = number + step if step else _varint(stream) >> 1
            fields[number] = _value(stream, kind) if kind >= _BYTE else None  # else a boolean
        return fields
    if kind == _BINARY:
        return stream.read(_varint(stream))
    return stream.read(8 if kind == _DOUBLE else 1)[0]


def _varint(stream: io.BytesIO) -> int:
    number = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number
