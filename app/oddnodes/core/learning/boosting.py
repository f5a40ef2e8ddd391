"""Training with LightGBM. Only arrays are kept, so scoring needs neither it nor its version."""

from collections.abc import Sequence

import lightgbm
import numpy as np

from oddnodes.core.learning.settings import Boosting
from oddnodes.core.learning.trees import COLUMN, IF_MISSING, LEFT, RIGHT, THRESHOLD, VALUE, Trees
from oddnodes.core.types import Array

STOPPING_SHARE = 0.1
# With fewer of the rarer class to judge by, stopping early is guesswork.
FEWEST_TO_STOP_BY = 50
CLEAR_WIN = 0.99
PROBE_FOLDS = 3
PROBE_STRIDE = 4  # one step of the probe is this many of the real fit
FASTEST_PROBED = 0.1  # a higher learning rate comes with few trees, and would upset the probe
BINNED_BY = 1500  # rows of each class

Parameters = dict[str, object]  # LightGBM's own


class TrainingSet:
    """Rows that are binned once, for as many fits as are made on them. Labels are 0 or 1."""

    def __init__(
        self,
        rows: Array,
        labels: Array,
        settings: Boosting,
        seed: int,
        weights: Array | None = None,
    ) -> None:
        rows = np.ascontiguousarray(rows, np.float32)
        self._settings, self._random = settings, np.random.default_rng(seed)
        self._rarer = rarer = int(min(labels.sum(), len(labels) - labels.sum()))
        self._width = rows.shape[1]
        self._parameters: Parameters = {
            "objective": "binary",
            "learning_rate": settings.learning_rate,
            "num_leaves": settings.leaves,
            "feature_fraction": max(settings.column_share, min(1, 4 / rows.shape[1])),
            "bagging_fraction": settings.row_share if rarer >= 20 else 1,
            "bagging_freq": 1,
            "min_data_in_leaf": max(1, min(settings.smallest_leaf, rarer // 2)),
            "min_data_in_bin": 1,
            "lambda_l2": settings.l2,
            "max_bin": settings.bins,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": settings.threads,
            "seed": seed,
            "verbosity": -1,
        }
        # Bins come from as many illicit rows as licit ones, so that they are fine where it matters.
        both = [
            self._random.permutation(np.flatnonzero(labels == label))[:BINNED_BY]
            for label in (0, 1)
        ]
        bins = lightgbm.Dataset(rows[np.concatenate(both)], params=self._parameters)
        self._data = bins.create_valid(rows, labels, weights, params=self._parameters)
        self._trees = settings.trees

    def tune(self, groups: Array) -> None:
        """Let a quick probe decide how many trees later fits grow, unless `patience` is 0.

        Rows of one group, such as an account's, are set aside together.
        """
        settings, rarer = self._settings, self._rarer
        can_probe = settings.learning_rate <= FASTEST_PROBED and settings.trees >= PROBE_STRIDE
        if not (settings.patience and can_probe and rarer >= FEWEST_TO_STOP_BY):
            return
        lot = self._random.random(len(groups))[np.unique(groups, return_inverse=True)[1]]
        if rarer * STOPPING_SHARE >= FEWEST_TO_STOP_BY:
            enough = self._probe([lot < STOPPING_SHARE], self._parameters)[1]
        else:
            # Few examples: judge by all of them in turn. Splits at random thresholds overfit less
            # and learn more slowly, so they get more trees, unless the best splits clearly win.
            asides = [(lot * PROBE_FOLDS).astype(int) == fold for fold in range(PROBE_FOLDS)]
            at_random = self._parameters | {"extra_trees": True}
            loss, enough = self._probe(asides, self._parameters)
            loss_at_random, enough_at_random = self._probe(asides, at_random)
            if loss > CLEAR_WIN * loss_at_random:
                self._parameters, enough = at_random, 2 * enough_at_random
        self._trees = min(settings.trees, enough)

    def fit(self, *, chosen: Array | None = None, withheld: Sequence[int] = ()) -> Trees:
        """On all rows or on the sorted places in `chosen`, never splitting a `withheld` column."""
        data = self._data if chosen is None else self._data.subset(chosen.tolist())
        used = np.isin(range(self._width), withheld, invert=True).astype(float).tolist()
        parameters = self._parameters | {"feature_contri": used}
        return flattened(lightgbm.train(parameters, data, self._trees))

    def _probe(self, asides: list[Array], parameters: Parameters) -> tuple[float, int]:
        """A quick fit's least loss on the rows set aside, and the trees that the real one needs.

        Stopping a probe early lets the real fit learn from those rows too.
        """
        settings = self._settings
        patience = settings.patience // PROBE_STRIDE + 1
        history = lightgbm.cv(
            parameters | {"learning_rate": PROBE_STRIDE * settings.learning_rate},
            self._data,
            settings.trees // PROBE_STRIDE,
            folds=[(np.flatnonzero(~aside), np.flatnonzero(aside)) for aside in asides],
            callbacks=[lightgbm.early_stopping(patience, verbose=False)],
        )
        losses = np.array(history["valid binary_logloss-mean"])
        # Smaller steps and more rows both put off overfitting.
        return losses.min(), (PROBE_STRIDE + 1) * (int(losses.argmin()) + 1)


def flattened(booster: lightgbm.Booster) -> Trees:
    text = booster.model_to_string().partition("end of trees")[0]
    trees = [
        _tree(dict(line.split("=") for line in block.splitlines()[1:] if line))
        for block in text.split("\nTree=")[1:]
    ]
    roots = np.cumsum([0] + [len(links) for links, _ in trees[:-1]]).tolist()
    for root, (links, _) in zip(roots, trees, strict=True):
        links[:, :COLUMN] += root
    links, numbers = map(np.vstack, zip(*trees, strict=True))
    return Trees(np.array(roots, np.uint32), links, numbers)


def _tree(fields: dict[str, str]) -> tuple[Array, Array]:
    """Branches come first, then leaves."""

    def read(name: str, kind: type = float) -> Array:
        return np.array(fields[name].split(), kind)

    branches = int(fields["num_leaves"]) - 1
    links = np.zeros((2 * branches + 1, 4), np.uint32)
    numbers = np.zeros((2 * branches + 1, 2))
    links[:, :COLUMN] = np.arange(len(links))[:, None]
    numbers[branches:, VALUE] = read("leaf_value")
    if branches:
        left, right = (
            np.where(child < 0, branches + ~child, child)
            for child in (read("left_child", int), read("right_child", int))
        )
        threshold, decision = read("threshold"), read("decision_type", int)
        # Where training met no missing value, LightGBM reads one as zero.
        missing_left = np.where(decision >> 2, decision & 2, threshold >= 0)
        links[:branches, LEFT], links[:branches, RIGHT] = left, right
        links[:branches, IF_MISSING] = np.where(missing_left, left, right)
        links[:branches, COLUMN] = read("split_feature", int)
        numbers[:branches, THRESHOLD] = threshold
        # LightGBM's own branch values weigh rows by hessian; a typical row weighs them alike.
        count = [0.0] * branches + np.maximum(read("leaf_count"), 1).tolist()
        total = (numbers[:, VALUE] * count).tolist()
        for branch, children in reversed(list(enumerate(zip(left, right, strict=True)))):
            count[branch] = count[children[0]] + count[children[1]]
            total[branch] = total[children[0]] + total[children[1]]
        numbers[:branches, VALUE] = np.divide(total, count)[:branches]
    return links, numbers
