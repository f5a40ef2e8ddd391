"""How a model turns times, attributes, features and segments into numbers. Fixed at the fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddnodes.core.detectors.timeline.columns import COLUMNS, Column
from oddnodes.core.detectors.timeline.options import TimelineOptions
from oddnodes.core.detectors.timeline.state import State
from oddnodes.core.graph.index import Graph
from oddnodes.core.graph.transfers import NO_VALUE, Category
from oddnodes.core.partitions.stretches import count_each
from oddnodes.core.types import Array, Floats
from oddnodes.errors import InvalidInputError

DAY_SECONDS = 86_400
MOST_VALUES = 250  # rarer values count as unknown ones


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A text column's values, commonest first. All unknown values share the next number."""

    name: str
    values: list[str]

    @classmethod
    def of(cls, category: Category) -> "Vocabulary":
        counts = count_each(category.codes, len(category.values))[:-1]
        ranked = sorted(zip((-counts).tolist(), category.values, strict=True))
        return cls(category.name, [value for count, value in ranked[:MOST_VALUES] if count])

    @cached_property
    def _numbers(self) -> dict[str | None, float]:
        return {None: np.nan, "": np.nan} | {value: at for at, value in enumerate(self.values)}

    def encode(self, texts: Sequence[str | None]) -> Array:
        """NaN for a blank."""
        numbers, unknown = self._numbers, len(self.values)
        return np.array([numbers.get(text, unknown) for text in texts], np.float32)

    def by_code(self, category: Category) -> Array:
        """The number for each of another column's codes, with that for NO_VALUE last."""
        return self.encode([*category.values, None])

    def recode(self, category: Category) -> Array:
        return self.by_code(category)[category.codes]


@dataclass(frozen=True, eq=False)
class Encoding:
    unit_seconds: float  # of the graph's times
    limits: Floats
    attributes: list[Vocabulary]
    feature_names: list[str]
    text_features: dict[str, Vocabulary]
    segments: Vocabulary

    @classmethod
    def of(cls, graph: Graph, options: TimelineOptions) -> "Encoding":
        return cls(
            unit_seconds=unit_seconds(graph, options),
            limits=np.array(options.reporting_limits, float),
            attributes=[Vocabulary.of(category) for category in graph.transfers.attributes],
            feature_names=list(graph.feature_names),
            text_features={
                name: Vocabulary.of(_text_feature(graph, name)) for name in graph.categories
            },
            segments=Vocabulary.of(graph.segment) if graph.segment else Vocabulary("segment", []),
        )

    @cached_property
    def columns(self) -> list[Column]:
        """Of the table that a step gives."""
        attributes = [
            Column(f"attribute:{attribute.name}", "attributes", attribute.name)
            for attribute in self.attributes
        ]
        features = [
            Column(f"{end}_feature:{name}", "features", f"{end}: {name}", end)
            for end in ("source", "target")
            for name in self.feature_names
        ]
        return [*COLUMNS, *attributes, *features]

    def new_state(self) -> State:
        return State.empty(len(self.feature_names), len(self.segments.values) + 1)

    def encode_attributes(self, texts: Mapping[str, Sequence[str | None]], count: int) -> Array:
        """`Batch.attributes` for `count` transfers, from columns of text. Others are ignored."""
        table = np.full((count, len(self.attributes)), np.nan, np.float32)
        for place, attribute in enumerate(self.attributes):
            if attribute.name in texts:
                table[:, place] = attribute.encode(texts[attribute.name])
        return table

    def set_accounts(
        self,
        state: State,
        accounts: Array,
        features: Mapping[str, Sequence[float | str | None]] | None = None,
        segments: Sequence[str | None] | None = None,
        customers: Array | None = None,
    ) -> None:
        """Change what is given, from the next transfer on. Unknown features are ignored.

        Customers are numbered as in `Graph.customer`, and new ones by any unused number.
        """
        state.make_room(int(np.max(accounts, initial=0)))
        rows = np.asarray(accounts) + 1
        for place, name in enumerate(self.feature_names):
            if features and name in features:
                values: Sequence = features[name]
                text = self.text_features.get(name)
                state.features[rows, place] = text.encode(values) if text else _single(values)
        if segments is not None:
            state.accounts["segment"][rows] = np.nan_to_num(self.segments.encode(segments) + 1)
        if customers is not None:
            state.accounts["customer"][rows] = np.asarray(customers) + 1

    def node_features(self, graph: Graph) -> Array:
        """The features that the model was fitted with, for each of the graph's nodes."""
        table = np.empty((graph.node_count, len(self.feature_names)), np.float32)
        for place, name in enumerate(self.feature_names):
            text = self.text_features.get(name)
            if name not in graph.feature_names or (name in graph.categories) != bool(text):
                raise InvalidInputError(
                    f"The model reads the {'text' if text else 'numeric'} feature `{name}`, "
                    "which this graph lacks. Upload it in `features`."
                )
            numbers = graph.features[:, graph.feature_names.index(name)]
            table[:, place] = text.recode(_text_feature(graph, name)) if text else _single(numbers)
        return table


def unit_seconds(graph: Graph, options: TimelineOptions) -> float:
    """The length of the graph's unit of time. Refuses a graph that has no timeline."""
    if not graph.directed:
        raise InvalidInputError("`timeline` needs directed transfers; this graph is undirected.")
    if not graph.timed or np.isnan(np.fmin.reduce(graph.transfers.time, initial=np.nan)):
        raise InvalidInputError("`timeline` needs dated transfers; this graph has no times.")
    if graph.time_unit == "seconds":
        return 1.0
    if options.step_seconds is None:
        raise InvalidInputError(
            "This graph's times are steps, not dates. Set the option `step_seconds` to the length "
            "of one step, such as 86400 for a day."
        )
    return options.step_seconds


def _text_feature(graph: Graph, name: str) -> Category:
    places = graph.features[:, graph.feature_names.index(name)]
    codes = np.nan_to_num(places, nan=NO_VALUE).astype(np.int32)
    return Category(name, graph.categories[name], codes)


def _single(numbers: Sequence | Array) -> Array:
    largest = np.finfo(np.float32).max
    return np.array(numbers, float).clip(-largest, largest)
