"""What is counted while a file is read."""

from dataclasses import dataclass


@dataclass
class Tally:
    rows: int = 0
    blank_rows: int = 0
    repeated_headers: int = 0
    # Of an edge list:
    empty_rows: int = 0
    failed_rows: int = 0
    filtered_rows: int = 0
    negative_amounts: int = 0
    blank_counts: int = 0

    def add(self, other: "Tally") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)

    def clear(self) -> None:
        vars(self).update(vars(Tally()))
