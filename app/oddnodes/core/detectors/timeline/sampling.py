"""A weighted sample of a feed's rows, so that no whole table of columns ever exists."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from oddnodes.core.detectors.timeline.columns import PLACE
from oddnodes.core.detectors.timeline.examples import (
    CLEAN,
    FLAGGED,
    LEFT_OUT,
    PLANTED,
    SUSPECT,
    UNKNOWN,
    Examples,
    planted_need,
)
from oddnodes.core.detectors.timeline.feed import CHUNK, Chunk
from oddnodes.core.detectors.timeline.model import Stage
from oddnodes.core.detectors.timeline.thresholds import weighted_quantile
from oddnodes.core.detectors.timeline.walking import walk
from oddnodes.core.learning.classifiers import probability
from oddnodes.core.partitions.workspace import Workspace
from oddnodes.core.types import Array, Floats

MOST_OF_A_ROLE = 20_000
PLANTED_WEIGHT = 200  # all made-up transfers together count as this many real ones
CHAIN_FROM = 4.5  # an unlabelled relay with this surprise counts half as an ordinary transfer
SUSPECTS_PER_ACCOUNT = 10
SUSPECT_FROM = 0.02  # a suspect counts half where this share of ordinary transfers score higher
BELOW_BEST = 3.0  # log-odds. So far under its account's best, a suspect counts half too.
HIDDEN_SHARE = 0.005  # the share of unlabelled transfers that may be unreported laundering
MOST_PLANTED_SHARE = 0.02  # of the real transfers' weight
FIRST_SUSPECTS_PER_ACCOUNT = 2  # before any fit has ranked them


@dataclass(frozen=True, eq=False)
class Sample:
    table: Array
    role: Array
    fold: Array
    suspect: Array
    stands_for: Floats  # the real transfers that each row represents

    @property
    def negative(self) -> Array:
        return self.role <= CLEAN

    def top_score(self, log_odds: Floats, share: float) -> float:
        """The log-odds that this share of the negatives exceed."""
        rows = self.negative if self.negative.any() else slice(None)
        return float(weighted_quantile(log_odds[rows], 1 - share, self.stands_for[rows]))


def draw_sample(
    examples: Examples,
    first: Stage | None,
    negative_chance: Callable[[Array], Floats | float],
    random: np.random.Generator,
    on_progress: Callable[[float], None],
    workspace: Workspace,
) -> Sample:
    role_chance = MOST_OF_A_ROLE / examples.role_counts.clip(1)
    role_chance[LEFT_OUT] = 0
    bits = cast(np.random.PCG64, random.bit_generator)
    draw = partial(_draw, negative_chance, role_chance, examples.copies, bits)
    parts: list[Sample] = []
    for part in walk(examples.feed, examples.chunks, first, draw, workspace):
        on_progress(len(parts) * CHUNK / len(examples.feed))
        parts.append(part)
    bits.advance(int(examples.role_counts.sum()))
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Sample(*map(np.concatenate, columns))


def _draw(
    negative_chance: Callable[[Array], Floats | float],
    role_chance: Floats,
    copies: int,
    bits: np.random.PCG64,
    chunk: Chunk,
    table: Array,
) -> Sample:
    """Each row has its own place in one stream of random numbers, whoever draws it."""
    assert chunk.notes is not None
    role = chunk.notes["role"]
    random = np.random.Generator(deepcopy(bits).advance(chunk.rows.start))
    chance = np.where(role <= CLEAN, negative_chance(table), role_chance[role]).clip(max=1)
    chosen = np.flatnonzero(random.random(len(role)) < chance)
    notes, stands_for = chunk.notes[chosen], 1 / (chance[chosen] * copies)
    return Sample(table[chosen], notes["role"], notes["fold"], notes["suspect"], stands_for)


def example_weights(sample: Sample, log_odds: Floats | None) -> Floats:
    """How much each row counts, given what an earlier fit made of it out of fold."""
    role, weights = sample.role, sample.stands_for.copy()
    planted, suspect, unknown = role == PLANTED, role == SUSPECT, role == UNKNOWN
    real = weights[~planted].sum()
    total = min(PLANTED_WEIGHT, MOST_PLANTED_SHARE * real) * planted_need(
        weights[role == FLAGGED].sum()
    )
    weights[planted] = total / max(planted.sum(), 1)
    # Else a bank with many real chains would teach that chains are ordinary.
    chain = sample.table[unknown, PLACE["chain_surprise"]]
    weights[unknown] *= np.maximum(probability(2 * (CHAIN_FROM - chain)), 0.01)
    accounts, account = np.unique(sample.suspect[suspect], return_inverse=True)
    if log_odds is not None:
        suspected, hidden = (
            sample.top_score(log_odds, top) for top in (SUSPECT_FROM, HIDDEN_SHARE)
        )
        best = np.full(len(accounts), -np.inf)
        np.maximum.at(best, account, log_odds[suspect])
        needed = np.maximum(suspected, best - BELOW_BEST)[account]
        weights[suspect] *= probability(log_odds[suspect] - needed)
        weights[unknown] *= probability(hidden - log_odds[unknown])
    most = SUSPECTS_PER_ACCOUNT if log_odds is not None else FIRST_SUSPECTS_PER_ACCOUNT
    weights[suspect] *= np.minimum(1, most / np.bincount(account, weights[suspect]))[account]
    return weights
