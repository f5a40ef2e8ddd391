"""The parts of the OpenAPI document that FastAPI cannot read off the routes."""

from typing import Any

from fastapi import Body

from oddnodes.api.gate import OPEN_PATHS
from oddnodes.api.problems import MEDIA_TYPE, Problem
from oddnodes.service.specs import GraphSpec

JsonObject = dict[str, Any]

_FILES = {
    "edges": "One row for each transfer, such as `source,target,amount,time`. May come in parts.",
    "features": "A node id, then its features.",
    "labels": "A node id, then its label.",
}


def examples(**bodies: JsonObject) -> Any:
    named: JsonObject = {name.replace("_", " "): {"value": body} for name, body in bodies.items()}
    return Body(openapi_examples=named)


def upload_body() -> JsonObject:
    # The explorer sends whatever it shows, so each field's example is empty, which means unset.
    fields = {
        name: _as_form_field(schema) | {"example": ""}
        for name, schema in GraphSpec.model_json_schema()["properties"].items()
    }
    files = {
        name: {"type": "string", "format": "binary", "description": description}
        for name, description in _FILES.items()
    }
    form = {
        "schema": {"type": "object", "properties": files | fields},
        "example": {"edges": "source,target,amount\na,b,100\nb,c,95\n"},
    }
    return {"requestBody": {"required": True, "content": {"multipart/form-data": form}}}


def _as_form_field(schema: JsonObject) -> JsonObject:
    given = schema.get("anyOf", [schema])[0]
    kept = {part: given[part] for part in ("type", "enum") if part in given}
    text = {"type": "string"} if kept.get("type") == "object" else {}
    return kept | text | {"description": schema["description"]}


def add_keys_and_problems(document: JsonObject) -> JsonObject:
    """The gate and the error handlers stand outside the routes, and apply to all of them."""
    components = document["components"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    components["schemas"] |= problem.pop("$defs") | {"Problem": problem}
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {
                "4XX": {
                    "description": "The request cannot be served as it is.",
                    "content": content,
                },
                "5XX": {
                    "description": "The server is overloaded, or its disk or database failed.",
                    "content": content,
                },
            }
            if not OPEN_PATHS.fullmatch(path):
                operation["security"] = [{"key": []}]
    return document
