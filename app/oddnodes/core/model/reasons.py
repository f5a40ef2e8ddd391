"""The few columns that drive a score, in words."""

import numpy as np

from oddnodes.core.learning import drift
from oddnodes.core.model.ensemble import Batch, Ensemble
from oddnodes.core.model.member import Explained
from oddnodes.core.types import Floats, Plain

MOST_REASONS = 5
MOST_IMPORTANT = 30


class Explainer:
    """Adds up the columns that several members share, and words the largest."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble = ensemble
        names = {name: detector.names for name, detector in ensemble.detectors.items()}
        self._source: dict[str, tuple[str, int]] = {}
        for name, codes in names.items():
            for column, code in enumerate(codes):
                self._source.setdefault(code, (name, column))
        self._codes = list(self._source)
        place = {code: index for index, code in enumerate(self._codes)}
        self._places = {name: np.array([place[code] for code in names[name]]) for name in names}

    def explain(self, batch: Batch, raw: Floats) -> list[Plain]:
        """For each node, `baseline`, `other` and the reasons' contributions add up to `raw`."""
        parts = self.ensemble.explained(batch)
        baselines = np.sum([part.baseline for part in parts.values()], axis=0)
        answers = []
        for index, shares in enumerate(self._shares(parts)):
            largest = np.argsort(-np.abs(shares), kind="stable")[:MOST_REASONS]
            largest = largest[shares[largest] != 0]
            reasons = [
                self._reason(batch, parts, index, self._codes[place], float(shares[place]))
                for place in largest.tolist()
            ]
            answers.append(
                {
                    "reasons": reasons,
                    "baseline": float(baselines[index]),
                    "other": float(raw[index] - baselines[index] - shares[largest].sum()),
                    "raw_score": float(raw[index]),
                }
            )
        return answers

    def importance(self, parts: dict[str, Explained]) -> list[Plain]:
        """The columns with the largest share of all contributions, by size."""
        sizes = np.abs(self._shares(parts)).mean(axis=0)
        largest = np.argsort(-sizes, kind="stable")[:MOST_IMPORTANT]
        found = []
        for place in largest[sizes[largest] > 0].tolist():
            name, column = self._source[self._codes[place]]
            title = self.ensemble.detectors[name].titles[column]
            share = float(sizes[place] / sizes.sum())
            found.append({"code": self._codes[place], "name": title, "share": share})
        return found

    def _shares(self, parts: dict[str, Explained]) -> Floats:
        shares = np.zeros((len(next(iter(parts.values())).rows), len(self._codes)))
        for name, part in parts.items():
            np.add.at(shares.T, self._places[name], part.contributions.T)
        return shares

    def _reason(
        self, batch: Batch, parts: dict[str, Explained], index: int, code: str, contribution: float
    ) -> Plain:
        name, column = self._source[code]
        view, nodes = batch.views[name]
        node, medians = (
            int(nodes[index]),
            drift.Profile(**self.ensemble.state["members"][name]["profile"]).medians,
        )
        value, typical = view.compared(
            node, column, parts[name].rows.item(index, column), medians.item(column)
        )
        known = batch.folds.known[int(batch.fold[index])]
        text, counterparties = view.describe(node, column, value, typical, known)
        return {
            "code": code,
            "text": text,
            "contribution": contribution,
            "value": value if np.isfinite(value) else None,
            "typical": typical if np.isfinite(typical) else None,
            "counterparties": counterparties,
        }
