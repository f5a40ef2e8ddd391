"""What a column of numbers means, in words."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

# The transfers that a node received, those it sent, or both. Undirected graphs have only "all".
Side = Literal["in", "out", "all"]

Unit = Literal["number", "count", "amount", "share", "duration"]

# Which counterparties stand behind a value. `evidence.counterparties` finds them.
Behind = Literal[
    "nobody",
    "value",
    "transfers",
    "smallest",
    "largest",
    "repeated",
    "round",
    "burst",
    "wave",
    "relay",
    "mutual",
    "linked",
    "cycle",
    "scatter",
    "gather",
]

WORDS: dict[Side, dict[str, str]] = {
    "in": {"moved": "received", "to": "from", "party": "payer", "parties": "payers"},
    "out": {"moved": "sent", "to": "to", "party": "payee", "parties": "payees"},
    "all": {
        "moved": "exchanged",
        "to": "with",
        "party": "counterparty",
        "parties": "counterparties",
    },
}


class Column(NamedTuple):
    code: str
    name: str  # a noun phrase: "total received"
    unit: Unit = "number"
    behind: Behind = "value"
    says: str = ""  # a clause with a place for the value, where that reads better than the name
    side: Side = "all"
    shared: bool = False  # worth summarising over a node's neighbours
    grows: bool = False  # more transfers never lower it

    def on(self, side: Side, **words: str) -> "Column":
        """Fill in a template for one side."""
        words = words | WORDS[side] | {"side": side, "value": "{value}"}
        code, name, says = (text.format(**words) for text in (self.code, self.name, self.says))
        return self._replace(code=code, name=name, says=says, side=side)


def file_columns(names: Sequence[str]) -> list[Column]:
    return [Column(f"feature:{name}", name, behind="nobody", shared=True) for name in names]
