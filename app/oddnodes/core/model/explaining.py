"""Each named column's contribution to a score, added up over a model's members."""

import numpy as np

from oddnodes.core.learning.drift import Profile
from oddnodes.core.model.ensemble import Ensemble, Explained
from oddnodes.core.model.summaries import Importance
from oddnodes.core.types import Array, Floats

MOST_IMPORTANT = 30


class MergedColumns:
    """The members' columns side by side, with those that several share counted once."""

    def __init__(self, ensemble: Ensemble) -> None:
        detectors = ensemble.detectors
        every_code = [code for detector in detectors.values() for code in detector.feature_names]
        titles = [title for detector in detectors.values() for title in detector.feature_titles]
        place = {code: index for index, code in enumerate(dict.fromkeys(every_code))}
        self._place = np.array([place[code] for code in every_code])
        self._first = np.unique(self._place, return_index=True)[1]
        self.codes, self._titles = list(place), [titles[first] for first in self._first]

    def merge(self, parts: dict[str, Explained]) -> Explained:
        if len(parts) == 1:
            return next(iter(parts.values()))
        values, baselines, contributions = zip(*parts.values(), strict=True)
        summed = np.zeros((len(values[0]), len(self.codes)))
        np.add.at(summed.T, self._place, np.hstack(contributions).T)
        return Explained(np.hstack(values)[:, self._first], np.sum(baselines, axis=0), summed)

    def medians(self, profiles: dict[str, Profile]) -> Floats:
        return np.concatenate([profile.medians for profile in profiles.values()])[self._first]

    def importance(self, contributions: Array) -> list[Importance]:
        """The columns with the largest share of all contributions, by size."""
        sizes = np.abs(contributions).mean(axis=0)
        largest = np.argsort(-sizes, kind="stable")[:MOST_IMPORTANT]
        return [
            Importance(self.codes[place], self._titles[place], float(sizes[place] / sizes.sum()))
            for place in largest[sizes[largest] > 0].tolist()
        ]
