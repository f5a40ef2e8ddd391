"""Training with LightGBM. Only arrays are kept, so scoring needs neither it nor its version."""

from collections.abc import Sequence
from math import ceil

import lightgbm
import numpy as np

from oddnodes.core.learning.settings import Boosting
from oddnodes.core.learning.trees import COLUMN, IF_MISSING, LEFT, RIGHT, THRESHOLD, VALUE, Trees
from oddnodes.core.types import Array

# Of the rows, to judge one probe by: the first, or up to the second where examples are scarce.
STOPPING_SHARE, MOST_STOPPING_SHARE = 0.1, 0.25
# With fewer of the rarer class to judge by, stopping early is guesswork.
FEWEST_TO_STOP_BY = 50
CLEAR_WIN = 0.99
PROBE_FOLDS = 3
PROBE_STRIDE, LONGEST_STEP = 4, 0.3  # one step of the probe is up to this many of the real fit
FASTEST_PROBED = 0.15  # a higher learning rate comes with few trees, and would upset the probe
REACH = 1.25  # smaller steps and more rows put off overfitting by about this factor
BINNED_BY = 600  # rows of each class
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # its multiples spread evenly over 64 bits

Parameters = dict[str, object]  # LightGBM's own


class TrainingSet:
    """Rows that are binned once, for as many fits as are made on them. Labels are 0 or 1.

    `groups` has an integer for each row. A group's rows, such as an account's, are set aside
    together, by a draw that no other group changes.
    """

    def __init__(
        self,
        rows: Array,
        labels: Array,
        settings: Boosting,
        seed: int,
        weights: Array | None = None,
        groups: Array | None = None,
    ) -> None:
        rows = np.ascontiguousarray(rows, np.float32)
        groups = np.arange(len(rows)) if groups is None else groups
        self._lot = (groups.astype(np.uint64) + np.uint64(seed)) * GOLDEN / 2.0**64
        self._rarer = rarer = int(min(labels.sum(), len(labels) - labels.sum()))
        self._settings, self._trees = settings, settings.trees
        self._rows, self._labels, self._weights = rows, labels, weights
        self._gains = np.zeros(rows.shape[1])  # of each column, in the probes
        self._parameters: Parameters = {
            "objective": "binary",
            "num_leaves": settings.leaves,
            "bagging_fraction": settings.row_share if rarer >= 20 else 1,
            "bagging_freq": 1,
            "min_data_in_leaf": max(1, min(settings.smallest_leaf, rarer // 2)),
            "min_data_in_bin": 1,
            "lambda_l2": settings.l2,
            "max_bin": settings.bins,
            "extra_trees": settings.random_splits,
            "feature_pre_filter": False,
            "enable_bundle": False,
            "force_col_wise": True,
            "deterministic": True,
            "num_threads": settings.threads,
            "seed": seed,
            "verbosity": -1,
        }
        self._bin(np.arange(rows.shape[1]))

    def tune(self) -> None:
        """Let a quick probe decide how many trees later fits grow, unless `patience` is 0."""
        settings, rarer, lot = self._settings, self._rarer, self._lot
        can_probe = settings.learning_rate <= FASTEST_PROBED and settings.trees >= PROBE_STRIDE
        if not (settings.patience and can_probe and rarer >= FEWEST_TO_STOP_BY):
            return
        if (share := max(STOPPING_SHARE, FEWEST_TO_STOP_BY / rarer)) <= MOST_STOPPING_SHARE:
            enough = self._probe([lot < share], self._parameters)[1]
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
        if 0 < settings.most_columns < len(self._gains) and self._gains.any():
            self._bin(np.sort((-self._gains).argsort(kind="stable")[: settings.most_columns]))

    def fit(
        self, *, chosen: Array | None = None, withheld: Sequence[int] = (), quick: bool = False
    ) -> Trees:
        """On all rows or on the sorted places in `chosen`, never splitting a `withheld` column.

        A `quick` fit takes fewer and longer steps.
        """
        data = self._data if chosen is None else self._data.subset(chosen.tolist())
        used = np.isin(self._columns, withheld, invert=True).astype(float).tolist()
        stride = self._stride(2) if quick else 1
        rate = stride * self._settings.learning_rate
        parameters = self._parameters | {"feature_contri": used, "learning_rate": rate}
        trees = flattened(lightgbm.train(parameters, data, ceil(self._trees / stride)))
        trees.links[:, COLUMN] = self._columns[trees.links[:, COLUMN]]
        return trees

    def _bin(self, columns: Array) -> None:
        """A tree draws the same number of columns, however few are kept."""
        labels, width = self._labels, self._rows.shape[1]
        rows = self._rows if len(columns) == width else self._rows.take(columns, axis=1)
        drawn_columns = max(self._settings.column_share * width, 4)
        self._parameters["feature_fraction"] = min(1, drawn_columns / len(columns))
        # Bins come from as many illicit rows as licit ones, so that they are fine where it matters.
        drawn = self._lot.argsort(kind="stable")
        both = np.concatenate([drawn[labels[drawn] == label][:BINNED_BY] for label in (0, 1)])
        bins = lightgbm.Dataset(rows[both], params=self._parameters)
        self._data = bins.create_valid(rows, labels, self._weights, params=self._parameters)
        self._columns = columns

    def _stride(self, most: int) -> float:
        return max(1, min(most, LONGEST_STEP / self._settings.learning_rate))

    def _probe(self, asides: list[Array], parameters: Parameters) -> tuple[float, int]:
        """A quick fit's least loss on the rows set aside, and the trees that the real one needs.

        Stopping a probe early lets the real fit learn from those rows too.
        """
        settings, stride = self._settings, self._stride(PROBE_STRIDE)
        folds = [(np.flatnonzero(~aside), np.flatnonzero(aside)) for aside in asides]
        if not all(len(part) for fold in folds for part in fold):  # a few groups hold every row
            return np.inf, settings.trees
        history = lightgbm.cv(
            parameters | {"learning_rate": stride * settings.learning_rate},
            self._data,
            ceil(settings.trees / stride / REACH),
            folds=folds,
            callbacks=[lightgbm.early_stopping(ceil(settings.patience / stride), verbose=False)],
            return_cvbooster=True,
        )
        probes = history["cvbooster"]
        assert isinstance(probes, lightgbm.CVBooster)
        self._gains += sum(probe.feature_importance("gain", -1) for probe in probes.boosters)
        losses = np.array(history["valid binary_logloss-mean"])
        return losses.min(), ceil(REACH * stride * (losses.argmin() + 1))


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
