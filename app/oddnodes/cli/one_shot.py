"""`oddnodes score`: one run, shown in the terminal."""

import json
from pathlib import Path

from oddnodes.cli.terminal import show_top_nodes
from oddnodes.cli.uploads import as_options, parse_fields
from oddnodes.errors import InvalidInputError
from oddnodes.library import keywords
from oddnodes.library.run import Run
from oddnodes.library.wording import headline, printable
from oddnodes.service import score_tables
from oddnodes.service.context import FileFormat


def score_files(
    files: dict[str, Path],
    mapping: list[str],
    detector: str | None,
    options: list[str],
    out: Path | None,
    top: int,
) -> None:
    if out:
        _check_output(out, files)
    upload, fit = keywords.split({"detector": detector} | dict(map(_parse_option, options)))
    upload |= parse_fields(mapping).model_dump(exclude_unset=True)
    try:
        run = Run(files, upload, fit)
    except InvalidInputError as error:
        hints = [f"  {printable(line)}" for line in as_options(error.questions)]
        way_out = "Fields are set with --map FIELD=VALUE, and options with --option NAME=VALUE."
        raise InvalidInputError("\n".join([str(error), way_out, *hints])) from error
    with run:
        print("\n".join(map(printable, headline(run.graph, run.model))))
        show_top_nodes(run.service, run.fitted, top)
        if out:
            _write(run, out)


def _parse_option(item: str) -> tuple[str, object]:
    """A value is JSON, or else text."""
    name, _, value = item.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def _check_output(out: Path, files: dict[str, Path]) -> None:
    if out.suffix.lower() not in (".csv", ".parquet", ".html"):
        raise InvalidInputError("--out must end in .csv, .parquet or .html.")
    if not out.parent.is_dir():
        raise InvalidInputError(f"--out: there is no folder {out.parent}.")
    if out.exists() and any(out.samefile(path) for path in files.values()):
        raise InvalidInputError(f"--out would overwrite the input {out}.")


def _write(run: Run, out: Path) -> None:
    if out.suffix.lower() == ".html":
        out.write_text(run.report(), encoding="utf-8")
        return
    file_format: FileFormat = "csv" if out.suffix.lower() == ".csv" else "parquet"
    scores = score_tables.export(run.call(), "models", run.model.id, file_format)
    with out.open("wb") as file:
        file.writelines(scores.chunks)
