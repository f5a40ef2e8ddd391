"""A graph and a recipe to a model, with that graph's scores. Evaluation is `fitting`'s."""

from dataclasses import dataclass, replace

import numpy as np

from oddnodes.core.detectors.contract import Detector, Features, all_nodes
from oddnodes.core.detectors.registry import DETECTORS, detector_class, members_of
from oddnodes.core.graph.index import UNLABELLED, Graph
from oddnodes.core.graph.joining import select_ids
from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.ensemble import Batch, Ensemble, Explained
from oddnodes.core.model.folds import Folds, make_folds
from oddnodes.core.model.model import Member, Model, Traits
from oddnodes.core.model.recipe import BaseRecipe, Temporal
from oddnodes.core.model.scale import Scale
from oddnodes.core.model.scores import Prediction, own_accounts
from oddnodes.core.model.table import NULL
from oddnodes.core.model.times import split_time
from oddnodes.core.model.training import Training, sample_of, train_fits, training_for
from oddnodes.core.types import Nodes, Progress, no_progress, part_of
from oddnodes.errors import InvalidInputError

# With fewer illicit labels, a detector whose own score cannot guide its classifier goes without.
FEWEST_UNGUIDED = 5


@dataclass(frozen=True, eq=False)
class Learned:
    model: Model
    ensemble: Ensemble
    features: dict[str, Features]
    folds: Folds  # over the graph's nodes
    tested: Nodes  # those that the evaluation holds out, even where no classifier is trained
    trainings: dict[str, Training]
    prediction: Prediction
    sampled: dict[str, Explained]
    budget: int


def resolve(graph: Graph, recipe: BaseRecipe) -> BaseRecipe:
    """The recipe with nothing left to a default."""
    asked = getattr(recipe.options, "classifier", None)
    recipe = recipe.with_preset()
    options, evaluation = recipe.options, recipe.evaluation
    if hasattr(options, "classifier") and not asked:
        enough = _illicit(graph) >= (1 if recipe.preset else FEWEST_UNGUIDED) and _learnable(graph)
        classifier = (options.classifier or "lightgbm") if enough else "none"
        options = options.model_copy(update={"classifier": classifier})
    if isinstance(evaluation, Temporal) and (graph.labels != UNLABELLED).any():
        evaluation = Temporal(test_from=split_time(graph, evaluation))
    return recipe.model_copy(update={"options": options, "evaluation": evaluation})


def learn(graph: Graph, recipe: BaseRecipe, progress: Progress = no_progress) -> Learned:
    """`recipe` is resolved."""
    names = members_of(recipe.detector, recipe.options)
    classifier = getattr(recipe.options, "classifier", "lightgbm" if _learnable(graph) else "none")
    supervised = [name for name in names if DETECTORS[name].takes_labels and classifier != "none"]
    folds = make_folds(graph, recipe)
    own = own_accounts(graph)
    tested = folds.held_out[own[folds.held_out]]
    if supervised:
        _check_trainable(graph, folds, recipe, classifier)
    else:
        folds = replace(folds, fold=np.full(graph.node_count, NULL, np.int8), count=0)

    detectors: dict[str, Detector] = {}
    features: dict[str, Features] = {}
    for index, name in enumerate(names):
        step = part_of(progress, 0, 0.35, index, len(names))
        step(0, "computing features")
        detectors[name], features[name] = detector_class(name).fit(
            graph, recipe.options, name in supervised, recipe.seed, step
        )
    members = {name: Member(detector.parameters, []) for name, detector in detectors.items()}
    trainings = {}
    for index, name in enumerate(supervised):
        trainings[name] = training_for(detectors[name], classifier, recipe.seed, _illicit(graph))
        step = part_of(progress, 0.35, 0.8, index, len(supervised))
        fits = train_fits(graph, features[name], folds, trainings[name], step)
        members[name] = replace(members[name], fits=fits)

    ensemble = Ensemble(recipe.options, members)
    everyone = Batch.of(features, all_nodes(graph), folds)
    raws = ensemble.predict_each(everyone, part_of(progress, 0.8, 1))
    if ensemble.on_percentiles:
        members = {name: replace(members[name], quantiles=np.sort(raws[name])) for name in raws}
        ensemble = Ensemble(recipe.options, members)
    prediction = ensemble.merge(raws, everyone)
    sampled = ensemble.explain(Batch.of(features, sample_of(graph), folds))
    budget = max(1, round(recipe.alert_rate * int(own.sum())))
    labelled = folds.labels != UNLABELLED
    relied_on = {trait for detector in detectors.values() for trait in detector.relies_on}
    model = Model(
        detector=recipe.detector,
        options_json=recipe.options.model_dump_json(),
        traits=Traits(**{trait: getattr(graph, trait) for trait in relied_on}),
        members=members,
        profiles={name: Profile.of(part.values) for name, part in sampled.items()},
        scale=Scale.fit(prediction.score, own & (graph.labels != 1), budget),
        labelled=select_ids(graph.ids, labelled),
        folds=folds.at(np.flatnonzero(labelled)),
    )
    return Learned(model, ensemble, features, folds, tested, trainings, prediction, sampled, budget)


def _illicit(graph: Graph) -> int:
    return int(np.count_nonzero(graph.labels == 1))


def _learnable(graph: Graph) -> bool:
    return 0 < _illicit(graph) < graph.node_count


def _check_trainable(graph: Graph, folds: Folds, recipe: BaseRecipe, classifier: str) -> None:
    if not _learnable(graph):
        raise InvalidInputError(
            "The classifier needs a graph with some nodes labelled illicit, and some not. "
            "Upload it with `labels` and check `positive`, or leave `options.classifier` out."
        )
    taught = [set(np.unique(folds.training_labels(graph, fit))) for fit in range(folds.count)]
    if isinstance(recipe.evaluation, Temporal) and not (1 in taught[0] and len(folds.held_out)):
        raise InvalidInputError(
            "The split in time needs illicit labels before it and some labels from it onwards. "
            "Move `evaluation.test_from`, or choose another `evaluation`."
        )
    if classifier == "naive_bayes" and not all({0, 1} <= labels for labels in taught):
        raise InvalidInputError(
            f"The graph has {_illicit(graph)} illicit and {np.count_nonzero(graph.labels == 0)} "
            "licit labelled nodes, and naive Bayes needs both kinds in every fit. Upload it with "
            '`unlisted=negative`, set `evaluation` to {"kind": "none"}, or use `lightgbm`.'
        )
