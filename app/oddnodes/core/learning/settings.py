"""How trees are boosted. Apart from `boosting`, which is slow to import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Boosting:
    """LightGBM's settings. `trees` is a ceiling where training stops early."""

    trees: int = 300
    learning_rate: float = 0.05
    leaves: int = 31
    column_share: float = 0.25
    row_share: float = 0.8
    smallest_leaf: int = 20
    l2: float = 1.0
    bins: int = 63
    patience: int = 40  # 0 turns early stopping off
    random_splits: bool = False  # split at random thresholds, which overfits less
    most_columns: int = 0  # after a probe, keep this many that it found most useful; 0 for all
    threads: int = 0  # 0 for all cores
