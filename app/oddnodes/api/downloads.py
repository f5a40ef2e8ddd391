"""Answers that are files."""

from collections.abc import Iterator
from typing import Any

from fastapi.responses import StreamingResponse

from oddnodes.core.graph.ids import NodeIds
from oddnodes.core.types import Array

MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def offering(*formats: str) -> dict[int | str, dict[str, Any]]:
    """How a route declares its downloads."""
    return {200: {"content": {MEDIA_TYPES[file_format]: {} for file_format in formats}}}


def download(chunks: Iterator[bytes], name: str, file_format: str = "csv") -> StreamingResponse:
    """`name` goes into a header, so it is never a caller's text."""
    disposition = {"Content-Disposition": f'attachment; filename="{name}.{file_format}"'}
    return StreamingResponse(chunks, headers=disposition, media_type=MEDIA_TYPES[file_format])


def download_nodes(
    ids: NodeIds, columns: dict[str, Array], name: str, file_format: Any
) -> StreamingResponse:
    from oddnodes.service import exports

    table = exports.node_table(ids, columns)
    return download(exports.encode(table, file_format), name, file_format)
