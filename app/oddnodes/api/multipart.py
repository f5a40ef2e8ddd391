"""Streams an upload's files straight to the folder where its job will read them."""

import os
from pathlib import Path
from tempfile import gettempprefix
from urllib.parse import unquote_plus

from fastapi import Request
from pydantic import ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, create_form_parser
from starlette.concurrency import run_in_threadpool

from oddnodes.api.routing import Runner
from oddnodes.errors import InvalidInputError
from oddnodes.service import named_files
from oddnodes.service.deliveries import FILE_PARTS, Delivery, sent_twice
from oddnodes.service.specs import GraphSpec
from oddnodes.service.validation import describe_faults

_BYTES_PER_WRITE = 2**20
_LONGEST_FILE_NAME = 200


class _Form:
    def __init__(self, delivery: Delivery, is_url_encoded: bool) -> None:
        self.delivery, self.is_url_encoded = delivery, is_url_encoded
        self.fields: dict[str, str] = {}
        self.urls: list[tuple[str, str]] = []  # of the files that are only named, by part
        self.complete = False

    def on_field(self, field: Field) -> None:
        name, value = _text(field.field_name), _text(field.value)
        if self.is_url_encoded:  # as clients send `base` without a file; the parser only splits it
            value = _text(unquote_plus(value).encode())
        if name in FILE_PARTS and value.startswith("s3://"):
            return self.urls.append((name, value))
        if name in self.fields or name in self.delivery.file_names:
            raise sent_twice(name)
        if value and name in FILE_PARTS:
            raise InvalidInputError(f"{name}: send a file, as in `curl -F {name}=@{name}.csv`.")
        if value:  # forms send the fields that were left empty, too
            self.fields[name] = value

    def on_file(self, file: File) -> None:
        name = _text(file.field_name)
        if not file.file_name and not file.size:
            return
        if name not in FILE_PARTS:
            raise InvalidInputError(f"{name}: the file parts are {', '.join(FILE_PARTS)}.")
        name = self.delivery.next_part(name)
        if file.in_memory:
            file.flush_to_disk()
        with file.file_object as stream:
            stream.flush()
            os.fsync(stream.fileno())
        Path(_text(file.actual_file_name)).rename(self.delivery.folder / name)
        self.delivery.file_names[name] = _text(file.file_name)[-_LONGEST_FILE_NAME:] or name

    def on_end(self) -> None:
        self.complete = True


def _text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace").replace("\0", "\ufffd")


async def receive_form(request: Request, delivery: Delivery) -> GraphSpec:
    media_type, separator, parameters = request.headers.get("content-type", "").partition(";")
    content_type = media_type.lower() + separator + parameters
    if not content_type.startswith(("multipart/form-data", "application/x-www-form-urlencoded")):
        raise InvalidInputError("Send multipart/form-data, as in `curl -F edges=@transfers.csv`.")
    form = _Form(delivery, is_url_encoded=content_type.startswith("application/"))
    config = {
        "UPLOAD_DIR": str(delivery.folder),
        "UPLOAD_DELETE_TMP": False,
        "MAX_FIELDS": 100,
        "MAX_FIELD_SIZE": 2**16,
    }
    try:
        headers = {"Content-Type": content_type.encode("latin-1")}
        parser = create_form_parser(headers, form.on_field, form.on_file, config)
        parser.on_end = form.on_end
        chunks, size = [], 0
        async for chunk in request.stream():  # ends with an empty chunk
            chunks.append(chunk)
            size += len(chunk)
            if size >= _BYTES_PER_WRITE or not chunk:
                await run_in_threadpool(parser.write, b"".join(chunks))
                chunks, size = [], 0
        parser.finalize()
    except FormParserError as error:
        raise InvalidInputError(f"The multipart body cannot be read: {error}") from error
    finally:
        # The parser never closes a part that was cut short, which would keep its disk space.
        for unfinished in delivery.folder.glob(f"{gettempprefix()}*"):
            os.truncate(unfinished, 0)
    if not form.complete:
        raise InvalidInputError("The multipart body is cut off before its closing boundary.")
    try:
        spec = GraphSpec.model_validate(form.fields)
    except ValidationError as error:
        raise InvalidInputError(describe_faults(error.errors())) from error
    if form.urls:
        await Runner(request).run(named_files.add, delivery, form.urls)
    return spec
