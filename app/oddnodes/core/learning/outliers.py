"""The local outlier factor, against a frozen sample of distinct points."""

from dataclasses import dataclass

import numpy as np

from oddnodes.core.compiled import in_chunks, kernel
from oddnodes.core.types import Array, Floats

NEIGHBOURS = 20
MOST_REFERENCES = 4096
TILE = 128  # this many references stay in the fastest cache while all points pass them
FARTHEST = 1e15  # squares of these still fit in single precision


@dataclass(frozen=True, eq=False)
class LocalOutliers:
    """The mean density of a point's nearest references, over its own (Breunig et al., 2000).

    The sample makes the cost linear in the points, and a point's factor independent of which others
    are asked about. Up to its size, and without duplicates, the factor is the textbook one. Copies
    of a point count once as a neighbour, and raise its density by the logarithm of their number.

    >>> points = np.array([[0.0], [1], [2], [3], [30]])
    >>> int(LocalOutliers.fit(points, seed=0).factors(points).argmax())
    4
    """

    tiles: Array  # the references, as tiles x columns x TILE
    neighbours: int
    crowding: Floats  # of each reference, from its copies
    reach: Floats  # each reference's distance to its farthest neighbour
    density: Floats

    @classmethod
    def fit(cls, points: Array, seed: int) -> "LocalOutliers":
        width = points.shape[1]
        multipliers = np.random.default_rng(seed).integers(0, 2**64, width, np.uint64) | 1

        def digest(first: int, stop: int) -> Array:
            mixed = _single(points[first:stop]).view(np.uint32) * multipliers
            return ((mixed ^ (mixed >> 29)) * multipliers).sum(axis=1)

        digests = np.concatenate(in_chunks(digest, len(points), per_thread=64))
        digests, first, copies = np.unique(digests, return_index=True, return_counts=True)
        chosen = np.argsort(digests / copies, kind="stable")[:MOST_REFERENCES]
        references = _single(points[first[chosen]])
        padded = np.full((-(-len(chosen) // TILE) * TILE, width), np.inf, np.float32)
        padded[: len(chosen)] = references
        tiles = padded.reshape(-1, TILE, width).transpose(0, 2, 1).copy()
        neighbours = max(1, min(NEIGHBOURS, len(chosen) // 2))
        distance, nearest, _ = _nearest(tiles, neighbours, references)
        crowding, reach = 1 + np.log(copies[chosen]), distance[:, -1].copy()
        density = crowding / np.maximum(distance, reach[nearest]).mean(axis=1)
        return cls(tiles, neighbours, crowding, reach, density)

    def factors(self, points: Array) -> Floats:
        """Near 1 for a point as crowded as its neighbours, and higher for a lonelier one."""
        distance, nearest, same = _nearest(self.tiles, self.neighbours, _single(points))
        crowding = np.where(same >= 0, self.crowding[same], 1)
        reach = np.maximum(distance, self.reach[nearest]).mean(axis=1)
        return self.density[nearest].mean(axis=1) * reach / crowding

    def gaps(self, points: Array) -> Floats:
        """Each point's mean squared difference from its nearest references, column by column."""
        nearest = _nearest(self.tiles, self.neighbours, _single(points))[1]
        references = self.tiles[nearest // TILE, :, nearest % TILE]
        return ((references - points[:, None]) ** 2).mean(axis=1)


def _single(points: Array) -> Array:
    return np.ascontiguousarray(np.clip(points, -FARTHEST, FARTHEST) + 0.0, np.float32)  # no -0.0


def _nearest(tiles: Array, neighbours: int, points: Array) -> tuple[Floats, Array, Array]:
    """Distances to and numbers of the nearest other references, and any identical reference."""
    shape = len(points), neighbours
    found = (
        np.full(shape, np.inf, np.float32),
        np.zeros(shape, np.int32),
        np.full(len(points), -1, np.int32),
    )

    def work(first: int, stop: int) -> None:
        _search(points[first:stop], tiles, *(part[first:stop] for part in found))

    in_chunks(work, len(points), smallest=512)
    squared, nearest, same = found
    # A lone reference has no neighbour; it is given one a unit away.
    return np.sqrt(np.nan_to_num(squared, posinf=1), dtype=np.float64), nearest, same


@kernel
def _search(points: Array, tiles: Array, squared: Array, nearest: Array, same: Array) -> None:
    last = squared.shape[1] - 1
    sums = np.empty(TILE, np.float32)
    for tile in range(len(tiles)):
        for point in range(len(points)):
            for other in range(TILE):
                sums[other] = 0
            for column in range(points.shape[1]):
                value, line = points[point, column], tiles[tile, column]
                for other in range(TILE):
                    sums[other] += (line[other] - value) * (line[other] - value)
            bound = squared[point, last]
            for other in range(TILE):
                if sums[other] >= bound:
                    continue
                if sums[other] == 0:
                    same[point] = tile * TILE + other
                    continue
                place = last
                while place and squared[point, place - 1] > sums[other]:
                    squared[point, place] = squared[point, place - 1]
                    nearest[point, place] = nearest[point, place - 1]
                    place -= 1
                squared[point, place], nearest[point, place] = sums[other], tile * TILE + other
                bound = squared[point, last]
