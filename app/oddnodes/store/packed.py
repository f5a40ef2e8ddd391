"""Dataclasses without arrays as JSON, for rows that are written and read many times a second."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

Value = TypeVar("Value")

_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def pack(value: Any) -> bytes:
    return _adapter(type(value)).dump_json(value)


def unpack(kind: type[Value], packed: bytes) -> Value:
    return _adapter(kind).validate_json(packed)
