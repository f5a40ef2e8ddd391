"""The files of models and scorings. A model's resource also holds its first scoring."""

from typing import Any, TypeVar

from oddnodes.core.model.scores import AccountScores
from oddnodes.store import format_1_models
from oddnodes.store.files import Files
from oddnodes.store.plain import from_plain, to_plain
from oddnodes.store.resources import Resource

Stored = TypeVar("Stored")

MODEL, ACCOUNTS, TABLES = "model", "accounts", "tables"


def write_parts(files: Files, resource: Resource, parts: dict[str, object]) -> dict[str, str]:
    """Each part's digest."""
    return {name: files.write(resource, to_plain(part)) for name, part in parts.items()}


def scores_part(resource: Resource) -> str:
    return ACCOUNTS if ACCOUNTS in resource.files else format_1_models.SCORES


def read_scores(files: Files, resource: Resource) -> AccountScores:
    if ACCOUNTS in resource.files:
        return from_plain(AccountScores, files.read(resource, ACCOUNTS))
    return format_1_models.convert_scores(files.read(resource, format_1_models.SCORES))


def read_model(files: Files, resource: Resource, kind: type[Stored]) -> Stored:
    if MODEL in resource.files:
        return from_plain(kind, files.read(resource, MODEL))
    state = files.read(resource, format_1_models.STATE)
    model: Any = format_1_models.convert_model(state, read_scores(files, resource))
    return model


def read_tables(files: Files, resource: Resource, kind: type[Stored]) -> Stored | None:
    """None for a scoring of format 1, which kept only its scores."""
    if TABLES in resource.files:
        return from_plain(kind, files.read(resource, TABLES))
    if format_1_models.STATE not in resource.files:
        return None
    tables: Any = format_1_models.convert_tables(files.read(resource, format_1_models.STATE))
    return tables
