"""Python keywords as the fields of an upload and the body of a fit."""

from collections.abc import Mapping
from datetime import date
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from oddnodes.core.detectors.registry import DEFAULT_DETECTOR, DETECTORS
from oddnodes.core.model.recipe import BaseRecipe
from oddnodes.errors import InvalidInputError, NotFoundError
from oddnodes.ingest.mapping import Mapping as UploadMapping
from oddnodes.service.specs import LONGEST_TEXT, GraphSpec, ModelSpec, parse_model_spec
from oddnodes.service.validation import describe_faults

# As a caller wrote them, and so not yet checked.
Fields = dict[str, Any]

_LISTS_OF_COLUMNS = ("attributes", "text_features")


def split(keywords: Mapping[str, Any]) -> tuple[Fields, Fields]:
    """Those of the upload, and those of the fit."""
    uploaded = UploadMapping.model_fields
    options = {name for entry in DETECTORS.values() for name in entry.options.model_fields}
    known = [*uploaded, *BaseRecipe.model_fields, *options]
    for name in keywords.keys() - known:
        guess = "".join(f" Did you mean `{near}`?" for near in get_close_matches(name, known, 1))
        raise InvalidInputError(f"`{name}` is no upload field and no model option.{guess}")
    return (
        upload_fields({name: value for name, value in keywords.items() if name in uploaded}),
        model_fields({name: value for name, value in keywords.items() if name not in uploaded}),
    )


def upload_fields(keywords: Mapping[str, Any]) -> Fields:
    """As a form spells them. None leaves a field unset."""

    def spelled(name: str, value: object) -> object:
        if isinstance(value, list | tuple):
            return ("," if name in _LISTS_OF_COLUMNS else "+").join(map(str, value)) or "none"
        if isinstance(value, date):
            return value.isoformat()
        return str(value) if name == "positive" else value

    return {name: spelled(name, value) for name, value in keywords.items() if value is not None}


def model_fields(keywords: Mapping[str, Any]) -> Fields:
    """A detector's own options may stand beside the others, or under `options`."""
    given = {name: value for name, value in keywords.items() if value is not None}
    body = {name: given.pop(name) for name in (*BaseRecipe.model_fields, "name") if name in given}
    if isinstance(body.get("evaluation"), str):
        body["evaluation"] = {"kind": body["evaluation"]}
    detector = body.get("detector", DEFAULT_DETECTOR)
    for name in given:
        owners = [each for each, entry in DETECTORS.items() if name in entry.options.model_fields]
        if owners and detector in DETECTORS and detector not in owners:
            raise InvalidInputError(f"`{name}` needs `detector` set to {' or '.join(owners)}.")
    return body | {"options": {**body.get("options", {}), **given}} if given else body


def id_text(given: object) -> str:
    """An id as the service knows it. A row of a pandas table holds its integers as floats."""
    text = str(int(given) if isinstance(given, float) and given.is_integer() else given).strip()
    if not 0 < len(text) <= LONGEST_TEXT or "\0" in text:
        raise NotFoundError(f"No id is spelled {text[:100]!r}.")
    return text


def check_budget(cases_per_day: float | None) -> None:
    if cases_per_day is not None and not 0 < cases_per_day <= 1e6:
        raise InvalidInputError("`cases_per_day` must be above 0, and at most a million.")


def graph_spec(fields: Fields) -> GraphSpec:
    try:
        return GraphSpec.model_validate(fields)
    except ValidationError as error:
        raise InvalidInputError(describe_faults(error.errors())) from None


def model_spec(fields: Fields, graph_id: str) -> ModelSpec:
    try:
        return parse_model_spec(fields | {"graph_id": graph_id})
    except ValidationError as error:
        faults = [fault | {"loc": fault["loc"] or ("detector",)} for fault in error.errors()]
        raise InvalidInputError(describe_faults(faults)) from None
