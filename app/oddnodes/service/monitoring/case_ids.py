"""A case's id names its monitor, model or scoring, and the transfer that opened it."""

import re
from typing import NamedTuple

from oddnodes.errors import NotFoundError

_ID = re.compile(r"case_([a-z]+_[0-9a-f]+)_(\d{1,15})(?:_(\d{1,7}(?:\.\d+)?(?:e-\d+)?))?", re.ASCII)


class CaseKey(NamedTuple):
    owner_id: str
    number: int
    cases_per_day: float | None = None  # where a graph's cases were asked for with a budget

    def __str__(self) -> str:
        budget = f"_{self.cases_per_day!r}" if self.cases_per_day else ""
        return f"case_{self.owner_id}_{self.number}{budget}"

    @classmethod
    def parse(cls, case_id: str) -> "CaseKey":
        if not (parts := _ID.fullmatch(case_id)):
            raise no_such_case(case_id)
        return cls(parts[1], int(parts[2]), float(parts[3]) if parts[3] else None)


def no_such_case(case_id: str) -> NotFoundError:
    return NotFoundError(f"There is no case {case_id[:100]!r}. See /v1/monitors/ID/cases.")
