"""Classifiers for each fold, from however few labels there are."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from threading import Lock

import numpy as np

from oddnodes.core.algorithms.hashing import id_hashes
from oddnodes.core.compiled import THREADS
from oddnodes.core.detectors.contract import Detector, Rows
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.learning.calibration import fit_logistic
from oddnodes.core.learning.classifiers import NaiveBayes
from oddnodes.core.learning.settings import Boosting
from oddnodes.core.learning.trees import Trees
from oddnodes.core.model.folds import Folds, group_hashes
from oddnodes.core.model.model import Fit
from oddnodes.core.model.scores import own_accounts
from oddnodes.core.types import Array, Floats, Nodes, Progress, no_progress

# What one fit may learn from.
MOST_NODES = 200_000
MOST_CELLS = 60_000_000
MOST_FITS_ABREAST = 5  # each holds its rows in memory
SAMPLE = 2000  # nodes that stand for all in drift, typical values and importance

# With fewer licit labels than this, up to `MOST_PRESUMED` unlabelled accounts stand in for more.
ENOUGH_LICIT, MOST_PRESUMED = 100, 1000
# The score that needs no labels counts as this many illicit examples, and fades out by the second.
GUIDE_WORTH, ENOUGH_ILLICIT = 20, 200

TOTAL_STEP = 16.0  # Fusion's number of trees times its learning rate
COLUMNS_PER_TREE, USEFUL_COLUMNS = 40, 120  # a wide table is cut to those that a probe uses
LEAST_COLUMN_SHARE, MOST_COLUMN_SHARE = 0.06, 0.15


@dataclass(frozen=True)
class Training:
    classifier: str
    boosting: Boosting
    seed: int
    most_nodes: int
    label_columns: tuple[int, ...] = ()
    guided: bool = False  # whether the detector's own score helps while labels are few


def training_for(detector: Detector, classifier: str, seed: int, illicit: int) -> Training:
    width, boosting = len(detector.feature_names), Boosting()
    if trees := getattr(detector.options, "trees", None):
        boosting = Boosting(
            trees=trees,
            learning_rate=min(0.2, TOTAL_STEP / trees),
            # Few illicit examples support only small trees.
            leaves=int(np.clip(illicit**0.5 / 2.5, 8, 63)),
            column_share=float(
                np.clip(COLUMNS_PER_TREE / width, LEAST_COLUMN_SHARE, MOST_COLUMN_SHARE)
            ),
            row_share=1.0,
            smallest_leaf=30,
            l2=10.0,
            patience=max(10, trees // 8),
            most_columns=USEFUL_COLUMNS if COLUMNS_PER_TREE / width < MOST_COLUMN_SHARE else 0,
        )
    most_nodes = min(MOST_NODES, MOST_CELLS // width)
    label_columns = tuple(detector.label_columns)
    return Training(
        classifier, boosting, seed, most_nodes, label_columns, detector.guides_classifier
    )


def sample_of(graph: Graph) -> Nodes:
    """Drawn by id, so that two graphs of the same accounts are judged by the same ones."""
    size = min(graph.node_count, SAMPLE)
    return np.sort(id_hashes(graph.ids, 0).argpartition(size - 1)[:size]).astype(np.int32)


def train_fits(
    graph: Graph, rows: Rows, folds: Folds, training: Training, progress: Progress = no_progress
) -> list[Fit]:
    # Folds side by side beat LightGBM's own threads, which spin whenever they must share a core.
    abreast = min(THREADS, folds.count, MOST_FITS_ABREAST)
    if abreast > 1:
        training = replace(training, boosting=replace(training.boosting, threads=1))
    groups = group_hashes(graph, training.seed)
    shuffled = id_hashes(graph.ids, training.seed + 1).argsort(kind="stable").astype(np.int32)
    spare = shuffled[((folds.labels == UNLABELLED) & own_accounts(graph))[shuffled]]
    making_rows, started = Lock(), count()

    def train(fold: int) -> Fit:
        with making_rows:
            progress(next(started) / folds.count, "training")
            labels = folds.training_labels(graph, fold)
            licit, illicit = (shuffled[labels[shuffled] == label] for label in (0, 1))
            presumed = max(0, MOST_PRESUMED * (ENOUGH_LICIT - len(licit)) // ENOUGH_LICIT)
            if training.classifier == "lightgbm":
                # Some are launderers, so only one fit gets the chance to learn each by heart.
                licit = np.append(licit, spare[groups[spare] % folds.count == fold][:presumed])
            nodes, offset = _thinned(licit, illicit, training.most_nodes)
            guide = (
                _guide(graph, rows, nodes, labels[nodes] == 1, offset) if training.guided else None
            )
            if not (len(licit) and len(illicit)):
                return _blended(Fit(Trees.constant(_prior(len(illicit), len(licit)))), guide)
            targets = (labels[nodes] == 1).astype(np.int8)
            inputs, nodes = rows.training_inputs(nodes, targets, folds.known[fold], training.seed)
        targets = (labels[nodes] == 1).astype(np.int8)
        if training.classifier == "naive_bayes":
            bayes = NaiveBayes.fit(inputs, targets)
            return Fit(replace(bayes, offset=bayes.offset + offset))
        # Splits at random thresholds are slower to fit the launderers among the presumed licit.
        settings = replace(training.boosting, random_splits=presumed > MOST_PRESUMED // 2)
        fit = _boosted(inputs, targets, groups[nodes], replace(training, boosting=settings), fold)
        return _blended(_rescaled(fit, 1.0, offset), guide)

    with ThreadPoolExecutor(abreast) as pool:
        return list(pool.map(train, range(folds.count)))


def _thinned(licit: Nodes, illicit: Nodes, most: int) -> tuple[Nodes, float]:
    """Thin the commoner class first. The offset gives the log-odds back their base rate."""
    room = max(most // 2, most - min(len(licit), len(illicit)))
    offset = np.log(max(len(illicit), room) / max(len(licit), room))
    return np.sort(np.append(licit[:room], illicit[:room])), float(offset)


def _prior(illicit: int, licit: int) -> float:
    return float(np.log((illicit + 0.5) / (licit + 0.5)))


def _boosted(inputs: Array, targets: Array, groups: Array, training: Training, fold: int) -> Fit:
    from oddnodes.core.learning.boosting import FASTEST_PROBED, TrainingSet  # slow to import

    settings, withheld = training.boosting, training.label_columns
    alone = np.isnan(inputs[:, list(withheld)]).all(axis=1).mean()
    if withheld and alone == 1 and settings.learning_rate <= FASTEST_PROBED:
        # One set of trees is enough. The time saved buys shorter steps, which steady a refit.
        settings = replace(
            settings,
            trees=2 * settings.trees,
            learning_rate=settings.learning_rate / 2,
            patience=2 * settings.patience,
        )
    data = TrainingSet(inputs, targets, settings, training.seed + fold, groups=groups)
    data.tune()
    if alone == 1:
        return Fit(data.fit(withheld=withheld))
    # The set of trees that will score the fewer nodes is grown in half as many steps.
    return Fit(data.fit(quick=alone > 0.5), data.fit(withheld=withheld, quick=alone <= 0.5))


@dataclass(frozen=True)
class _Guide:
    """The log-odds `slope * score + intercept` of the score that needs no labels, and their say."""

    share: float
    slope: float
    intercept: float


def _guide(graph: Graph, rows: Rows, nodes: Nodes, illicit: Array, offset: float) -> _Guide | None:
    examples = np.count_nonzero(illicit)
    if examples >= ENOUGH_ILLICIT:
        return None
    share = GUIDE_WORTH / (GUIDE_WORTH + examples) * (1 - examples / ENOUGH_ILLICIT)
    usual: Floats = rows.predict(sample_of(graph))
    mean, spread = usual.mean(), usual.std() or 1.0
    slope, intercept = fit_logistic((rows.predict(nodes) - mean) / spread, illicit)
    return _Guide(share, slope / spread, intercept + offset - slope * mean / spread)


def _blended(fit: Fit, guide: _Guide | None) -> Fit:
    if guide is None:
        return fit
    blend = _rescaled(fit, 1 - guide.share, guide.share * guide.intercept)
    return replace(blend, guide_weight=float(guide.share * guide.slope))


def _rescaled(fit: Fit, factor: float, offset: float) -> Fit:
    assert isinstance(fit.full, Trees) and not isinstance(fit.label_free, NaiveBayes)
    label_free = fit.label_free.rescaled(factor, offset) if fit.label_free else None
    return Fit(fit.full.rescaled(factor, offset), label_free)
