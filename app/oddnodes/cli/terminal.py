"""Results, shown in a terminal."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from oddnodes.core.model.scores import ScoredNode
from oddnodes.library.wording import known_cases, main_reasons, printable
from oddnodes.service import live
from oddnodes.service.context import Service
from oddnodes.service.resources import Resource


def show_top_nodes(service: Service, model: Resource, count: int) -> list[ScoredNode]:
    """Those not known to be illicit lead; known cases follow in a line."""
    top = live.top_alerts(service, model, count, count)
    table = Table("Rank", Column("Node", overflow="fold"), "Score", "Why", show_lines=True)
    for row in top.leads:
        why = Text("\n").join(map(_as_text, main_reasons(row)))
        table.add_row(str(row["rank"]), _as_text(row["node"]), f"{row['score']:.4g}", why)
    if top.leads:
        Console().print(table)
    for line in known_cases(top):
        Console().print(_as_text(line))
    return top.leads


def _as_text(users_text: str) -> Text:
    """Neither markup nor a terminal's control codes take effect."""
    return Text(printable(users_text))
