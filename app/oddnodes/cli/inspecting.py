"""`oddnodes inspect`: a preview, with no server and no store."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from pydantic_core import to_json
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from oddnodes.cli.uploads import as_options, parse_fields
from oddnodes.ingest.preview import preview
from oddnodes.ingest.preview_answer import Preview, PreviewRow
from oddnodes.ingest.report import FileRead
from oddnodes.ingest.request import UploadRequest
from oddnodes.ingest.source import Upload
from oddnodes.library.wording import printable, remarks
from oddnodes.settings import read_settings


def inspect_files(files: dict[str, Path], fields: list[str], as_json: bool) -> None:
    uploads = {part: Upload(path.name, path) for part, path in files.items()}
    with TemporaryDirectory(prefix="oddnodes-") as scratch:
        seen = preview(UploadRequest(uploads, parse_fields(fields), read_settings(), Path(scratch)))
    if as_json:
        print(to_json(seen, indent=2).decode())
        return
    for line in _summary(seen):
        print(printable(line))
    if seen.rows:
        Console().print(_table(seen.rows))
    for line in _verdict(seen):
        print(printable(line))


def _summary(seen: Preview) -> list[str]:
    lines = []
    for read in cast(list[FileRead], seen.read.values()):
        kind = ", ".join(filter(None, (read.format, read.encoding)))
        ignored = f"; ignored: {', '.join(read.ignored_columns)}" if read.ignored_columns else ""
        lines.append(f"{read.file} ({kind}): {read.rows:,} rows read{ignored}")
    for field, value in seen.mapping.items():
        lines.append(f"  {field} = {value if isinstance(value, str) else json.dumps(value)}")
    return lines + (list(remarks(seen.read["edges"])) if "edges" in seen.read else [])


def _table(rows: list[PreviewRow]) -> Table:
    cells = [
        {**vars(row), "attributes": ", ".join(row.attributes.values()) or None} for row in rows
    ]
    names = [name for name in cells[0] if any(row[name] is not None for row in cells)]
    table = Table(*(Column(name, overflow="fold") for name in names))
    for row in cells:
        table.add_row(
            *(Text("" if row[name] is None else printable(str(row[name]))) for name in names)
        )
    return table


def _verdict(seen: Preview) -> list[str]:
    lines = ["No field needs setting."] if seen.ready else [f"Fields to set: {len(seen.questions)}"]
    for question, options in zip(seen.questions, as_options(seen.questions), strict=True):
        lines += ["", *question.problem.splitlines(), f"  {options}"]
    if seen.rows and not seen.ready:
        lines += ["", "The rows above take the first value of each."]
    if seen.error:
        lines += ["", f"With those values, this remains: {seen.error}"]
    if not seen.whole_file:
        lines.append("Only the start was read. Later rows may raise or settle a question.")
    return lines
