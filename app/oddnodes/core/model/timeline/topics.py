"""The columns behind a score, added up into the topics that a reason can tell of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oddnodes.core.detectors.timeline.columns import Column
from oddnodes.core.detectors.timeline.scoring import Explanation
from oddnodes.core.types import Array, Floats

MOST_TOPICS = 12  # kept for each transfer; not all of them will have something to tell


def topic_of(column: Column) -> str:
    group, end, side = column.group, column.end, column.side
    if group == "features":
        return column.name
    if column.name == "history":  # it tells the model how much a first payment means
        return "pair"
    if group == "similar_amounts" and (end, side) == ("source", "received"):
        return "pass_through"
    if group in ("flow", "new_counterparties", "similar_amounts"):
        return f"{end or 'target'}_{side or 'received'}_{group}"
    if of_one_end := {
        "dormancy": "dormancy",
        "labels": "known_illicit",
        "earlier_scores": "earlier_alerts",
    }.get(group):
        return f"{end or 'source'}_{of_one_end}"
    return {"habit": "amount", "segment": "amount", "calendar": "time_of_day"}.get(group, group)


@dataclass(frozen=True, eq=False)
class Leading:
    """For some transfers, the topics that raise the log-odds most, largest first."""

    codes: list[str]
    topic: Array  # transfers x MOST_TOPICS, as places in `codes`
    contribution: Array  # likewise
    baseline: Floats

    @classmethod
    def of(cls, columns: Sequence[Column], explanation: Explanation) -> "Leading":
        codes, place = np.unique([topic_of(column) for column in columns], return_inverse=True)
        by_topic = explanation.contributions @ np.eye(len(codes))[place]
        topic = np.argsort(-by_topic, axis=1)[:, :MOST_TOPICS].astype(np.int16)
        contribution = np.take_along_axis(by_topic, topic, axis=1).astype(np.float32)
        return cls(codes.tolist(), topic, contribution, explanation.baseline)

    @classmethod
    def joined(cls, parts: Sequence["Leading"]) -> "Leading":
        arrays = ((part.topic, part.contribution, part.baseline) for part in parts)
        return cls(parts[0].codes, *map(np.concatenate, zip(*arrays, strict=True)))

    def topics(self, row: int) -> list[tuple[str, float]]:
        codes = (self.codes[place] for place in self.topic[row].tolist())
        return list(zip(codes, self.contribution[row].tolist(), strict=True))
