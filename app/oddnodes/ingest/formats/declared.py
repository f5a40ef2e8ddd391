"""Text tables that say what they hold: Matrix Market, KONECT, SNAP, Gephi and NetworkX files."""

import ast
import json
import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from oddnodes.ingest.formats.delimited import open_delimited
from oddnodes.ingest.formats.headers import Hints
from oddnodes.ingest.formats.json_lines import open_json_lines
from oddnodes.ingest.formats.separators import top_lines
from oddnodes.ingest.source import Choice, Source, quoted
from oddnodes.ingest.table import Blocks, Table

_MATRIX_MARKET = re.compile(r"(?i)\ufeff?%+ ?MatrixMarket\s+matrix\s+(\S+)\s+(\S+)\s+(\S+)")
_KONECT = re.compile(r"\ufeff?%\s*(sym|asym|bip)(\s+\w*(weighted|positive|signed|dynamic)|\s*$)")
_SNAP_UNDIRECTED = re.compile(r"(?i)\ufeff?#\s*undirected graph")
_NETWORKX_EDGE = re.compile(r"([^{}]+?)([ ,;\t])([^{} ,;\t][^{}]*?)\2(\{(?:['\"].*)?\})\s*")
_NUMPY_NUMBER = re.compile(r"np\.(?:float|u?int)\d+\(([^()]*)\)")


def open_text_table(source: Source, path: Path, hints: Hints) -> Table:
    lines = top_lines(source, path)
    if source.role != "edges" or not lines:
        return open_delimited(source, path, lines, hints)
    if banner := _MATRIX_MARKET.match(lines[0]):
        table = _open_matrix(source, path, lines, hints, *map(str.lower, banner.groups()))
    elif banner := _KONECT.match(lines[0]):
        table = open_delimited(source, path, lines, replace(hints, header=False, separator=" "))
        table.directed = False if banner[1] == "sym" else None
        if banner[1] == "bip":
            _keep_sides_apart(table)
    elif _NETWORKX_EDGE.fullmatch(next(filter(_is_edge, lines), "")[:2000]):
        table = _open_networkx(source, path)
    else:
        table = open_delimited(source, path, lines, hints)
        if _SNAP_UNDIRECTED.match(lines[0]):
            table.directed = False
        elif hints.directed is None:
            _follow_gephi_type(table)
    if hints.directed is not None:
        table.directed = None  # the caller knows best
    return table


def _is_edge(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip("\ufeff").startswith(("# ", "%"))


def _keep_sides_apart(table: Table) -> None:
    """Each side of a bipartite graph counts its nodes from 1."""
    sides = {"0": "left:", "1": "right:"}
    if len(table.columns) > 1:
        ends = [(side + pl.col(column)).alias(column) for column, side in sides.items()]
        table.change_blocks(lambda block: block.with_columns(ends))


def _open_matrix(
    source: Source, path: Path, lines: list[str], hints: Hints, form: str, kind: str, symmetry: str
) -> Table:
    if form != "coordinate" or kind == "complex" or symmetry not in ("general", "symmetric"):
        raise source.error(
            f"a matrix that is {quoted(f'{form} {kind} {symmetry}')} is no list of transfers. "
            "Save it as a real coordinate matrix, general or symmetric."
        )
    above = next((place for place, line in enumerate(lines) if _is_edge(line)), 0)
    if not (
        size := re.fullmatch(r"\s*([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})\s*", lines[above])
    ):
        raise source.error(
            "the matrix's rows, columns and entries belong here.", f"line {above + 1}"
        )
    table = open_delimited(
        source, path, lines, replace(hints, header=False, separator=" "), above + 1
    )
    read_blocks = table.read_blocks

    def counted() -> Blocks:
        entries = 0
        for block in read_blocks():
            entries += block.to_series(0).count()
            yield block
        if entries < int(size[3]) and not source.is_cut:
            raise source.error(f"the matrix is cut off: it has {entries} of {size[3]} entries.")

    table.read_blocks, table.cut = counted, None
    table.columns[:3] = ["source", "target", "weight"][: len(table.columns)]
    table.has_header = True
    table.directed = symmetry == "general"
    table.about = replace(table.about, format="mtx")
    if size[1] != size[2]:
        _keep_sides_apart(table)
    return table


def _follow_gephi_type(table: Table) -> None:
    columns = table.named(frozenset({"type"}))
    if not columns or not len(table.sample):
        return
    declared = str(table.sample.to_series(columns[0])[0]).lower()
    if declared not in ("directed", "undirected"):
        return

    def checked(block: pl.DataFrame) -> pl.DataFrame:
        opposite = "directed" if declared == "undirected" else "undirected"
        table.refuse(
            block,
            columns[0],
            block.to_series(columns[0]).str.to_lowercase() == opposite,
            "differs from the first row, but a graph is one or the other. Set `directed`.",
            Choice("directed", ["true", "false"]),
        )
        return block

    table.directed = declared == "directed"
    table.change_blocks(checked)


def _open_networkx(source: Source, path: Path) -> Table:
    """Lines such as `a b {'weight': 3.5}`, by way of JSON lines."""
    converted = source.scratch_file("jsonl")
    with path.open(encoding="utf-8-sig", errors="replace") as file, converted.open("w") as out:
        for number, line in enumerate(file, 1):
            if not _is_edge(line) or (source.is_cut and not line.endswith("\n")):
                out.write("\n")
                continue
            try:
                if len(line) > 2000 or not (edge := _NETWORKX_EDGE.fullmatch(line)):
                    raise ValueError
                attributes = ast.literal_eval(_NUMPY_NUMBER.sub(r"\1", edge[4]))
                ends = {"source": edge[1], "target": edge[3]}
                out.write(json.dumps(ends | attributes | ends, default=str) + "\n")
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                problem = "this is not two nodes and a dict, as the first line is."
                raise source.error(problem, f"line {number}") from None
    table = open_json_lines(source, converted)
    table.about = replace(table.about, format="networkx")
    return table
