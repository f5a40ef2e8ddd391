"""Typed objects to plain data and back, so that no stored file names a class."""

from typing import Any, TypeVar, get_origin

import numpy as np
from cattrs import Converter
from pydantic import BaseModel

# Nested dicts and lists of numbers, strings and arrays: what may be stored.
Plain = dict[str, Any]
Stored = TypeVar("Stored")


def _is_array(kind: Any) -> bool:
    return (get_origin(kind) or kind) is np.ndarray


_converter = Converter(detailed_validation=False)
_converter.register_unstructure_hook_func(_is_array, lambda array: array)
_converter.register_structure_hook_func(_is_array, lambda array, _: array)
_converter.register_unstructure_hook(BaseModel, lambda options: options.model_dump(mode="json"))
_converter.register_structure_hook(BaseModel, lambda plain, kind: kind.model_validate(plain))


def to_plain(value: Any) -> Any:
    """Dicts and lists of numbers, strings and arrays. Fields with `init=False` are left out."""
    return _converter.unstructure(value)


def from_plain(kind: type[Stored], plain: Any) -> Stored:
    """In a union of dataclasses, each needs a `Literal` field that tells it from the others."""
    return _converter.structure(plain, kind)
