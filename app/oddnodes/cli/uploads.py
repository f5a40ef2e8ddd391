"""What `score` and `inspect` share: an upload's files and fields."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import ValidationError

from oddnodes.errors import InvalidInputError, Question
from oddnodes.ingest.mapping import Mapping

_VALUES_SHOWN = 5


def files_by_part(edges: list[Path], features: Path | None, labels: Path | None) -> dict[str, Path]:
    parts = {"edges": edges[0], "features": features, "labels": labels}
    parts |= {f"edges.{number}": path for number, path in enumerate(edges[1:], 2)}
    return {part: path for part, path in parts.items() if path}


def parse_fields(items: list[str]) -> Mapping:
    try:
        return Mapping.model_validate(dict(item.partition("=")[::2] for item in items))
    except ValidationError as error:
        faults = (f"--map {fault['loc'][0]}: {fault['msg']}." for fault in error.errors())
        raise InvalidInputError("\n".join(faults)) from error


def as_options(questions: Sequence[Question]) -> Iterator[str]:
    """Each question's likely values, ready to paste."""
    for question in questions:
        values = question.values[:_VALUES_SHOWN]
        yield " or ".join(f"--map {shlex.quote(f'{question.field}={value}')}" for value in values)
