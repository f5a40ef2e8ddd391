"""Results, shown in a terminal."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from oddnodes.core.types import Plain
from oddnodes.service import live
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource

_REASONS_SHOWN = 2


def show_top_nodes(service: Service, model: Resource, count: int) -> list[Plain]:
    rows = live.top_nodes(service, model, count)
    table = Table("Rank", Column("Node", overflow="fold"), "Score", "Why", show_lines=True)
    for row in rows:
        reasons = [reason["text"] for reason in row["reasons"] if reason["contribution"] > 0]
        why = Text("\n").join(map(_as_text, reasons[:_REASONS_SHOWN]))
        table.add_row(str(row["rank"]), _as_text(row["node"]), f"{row['score']:.4g}", why)
    if rows:
        Console().print(table)
    return rows


def _as_text(users_text: str) -> Text:
    """Neither markup nor a terminal's control codes take effect."""
    return Text("".join(c if c.isprintable() else repr(c)[1:-1] for c in users_text))
