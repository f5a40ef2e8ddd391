"""Answers that are files."""

from typing import Any

from fastapi.responses import StreamingResponse

from oddnodes.service.context import Download

MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


def offering(*formats: str) -> dict[int | str, dict[str, Any]]:
    """How a route declares its downloads."""
    return {200: {"content": {MEDIA_TYPES[file_format]: {} for file_format in formats}}}


def download(file: Download) -> StreamingResponse:
    disposition = {"Content-Disposition": f'attachment; filename="{file.name}.{file.format}"'}
    return StreamingResponse(file.chunks, headers=disposition, media_type=MEDIA_TYPES[file.format])
