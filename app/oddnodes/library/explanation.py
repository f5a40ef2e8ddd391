"""Why one account or transfer has its score."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from oddnodes.core.model.scores import ScoredNode
from oddnodes.core.reasons.reason import Reason
from oddnodes.errors import NotFoundError
from oddnodes.library.notebook import as_html
from oddnodes.library.shapes import Shape
from oddnodes.library.wording import printable
from oddnodes.service.live import Scored
from oddnodes.service.transfer_scores import ExplainedTransfer


@dataclass(frozen=True, repr=False)
class Explanation:
    """`baseline`, `other` and the reasons' contributions add up to `raw_score`.

    Its id, and those that its reasons cite, have the type that they had in the caller's table.
    """

    kind: Literal["account", "transfer"]
    id: Any
    score: float
    rank: int
    alert: bool
    reasons: list[Reason]
    baseline: float
    other: float
    raw_score: float

    def __repr__(self) -> str:
        lines = [f"  {reason.contribution:+.2f} {reason.text}" for reason in self.reasons]
        return "\n".join(map(printable, [self._title(), *lines]))

    def _repr_html_(self) -> str:
        rows = [(f"{reason.contribution:+.2f}", reason.text) for reason in self.reasons]
        return as_html([self._title()], ("Weight", "Reason"), rows)

    def _title(self) -> str:
        alert = "an alert" if self.alert else "no alert"
        return (
            f"{self.kind.title()} {self.id}: score {self.score:.4g}, rank {self.rank:,}, {alert}."
        )


def of_account(answer: Scored, shape: Shape) -> Explanation:
    if not answer.scores:
        raise NotFoundError(f"There is no account {answer.unknown[0][:100]!r}.")
    row = answer.scores[0]
    return _explanation("account", shape.nodes.values([row["node"]])[0], row, shape)


def of_transfer(row: ExplainedTransfer, shape: Shape) -> Explanation:
    return _explanation("transfer", shape.transfers.values([row.id])[0], vars(row), shape)


def _explanation(
    kind: Literal["account", "transfer"], id: Any, row: ScoredNode | dict[str, Any], shape: Shape
) -> Explanation:
    reasons = [
        replace(
            reason,
            counterparties=shape.nodes.values(reason.counterparties),
            transfers=shape.transfers.values(reason.transfers),
        )
        for reason in row["reasons"]
    ]
    sums = row["baseline"], row["other"], row["raw_score"]
    return Explanation(kind, id, row["score"], row["rank"], row["alert"], reasons, *sums)
