"""`oddnodes.score`, and what it returns."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from oddnodes.core.model.summaries import ModelMetrics
from oddnodes.errors import InvalidInputError, NotFoundError
from oddnodes.library import explanation, keywords, wording
from oddnodes.library.explanation import Explanation
from oddnodes.library.inputs.files import as_files
from oddnodes.library.inputs.tables import from_columns
from oddnodes.library.notebook import as_html
from oddnodes.library.run import Run
from oddnodes.library.shapes import Shape, TableKind, check_kind
from oddnodes.service import live, score_tables, transfer_scores
from oddnodes.service.context import Download
from oddnodes.service.monitoring import cases
from oddnodes.service.specs import ScoreSpec

_LEADS_SHOWN = 10
_ALL = 2**31


def score(
    transfers: Any,
    labels: Any = None,
    features: Any = None,
    *,
    detector: str | None = None,
    cases_per_day: float | None = None,
    tables: TableKind | None = None,
    progress: bool = True,
    **settings: Any,
) -> "Result":
    """Score every account in this process, exactly as a server would.

    Parameters
    ----------
    transfers
        A pandas, Polars or Arrow table, a NetworkX graph, a path, or a list of tables or paths.
    labels
        A table or a path, a dict or a Series from id to label, or a list of the illicit ids.
    features
        A table or a path with a row for each account, or a dict from id to its features.
    detector
        By default `timeline` on 5,000 or more dated transfers with few labels, else `fusion`.
    cases_per_day
        The budget that sets the threshold of `Result.cases`, as for a monitor.
    tables
        The kind of table to return. By default the kind given, and else Polars.
    progress
        Whether to show a progress bar, where there is a terminal or a notebook to show it in.
    **settings
        Any upload field, such as `weight="paid"`, and any model option, such as `alert_rate=0.02`.

    Raises
    ------
    oddnodes.errors.InvalidInputError
        Its `questions` list the fields that the tables need set.
    """
    if transfers is None:
        raise InvalidInputError("transfers: give a table, a NetworkX graph, a path or rows.")
    check_kind(tables)
    keywords.check_budget(cases_per_day)
    upload, fit = keywords.split(settings | {"detector": detector})
    with as_files(transfers, labels, features, upload) as files:
        run = Run(files.paths, files.fields, fit, progress=progress)
    return Result(run, Shape.of(files, run.graph, tables), cases_per_day)


class Result:
    """The scores of one run. `graph` and `model` are what the API says of each."""

    def __init__(self, run: Run, shape: Shape, cases_per_day: float | None) -> None:
        self._run, self._shape, self._cases_per_day = run, shape, cases_per_day
        self.graph, self.model = run.graph, run.model
        self.scores = self._table(
            score_tables.export(run.call(), "models", run.model.id, "parquet")
        )
        """Every account, in rank order."""

    @property
    def metrics(self) -> ModelMetrics | None:
        """On held-out labels, with the forward test under `backtest`. None without labels."""
        return self.model.metrics

    @cached_property
    def transfers(self) -> Any:
        """Every transfer, in rank order. None unless the detector is `timeline`."""
        if self.model.detector != "timeline":
            return None
        call, everything = self._run.call(), transfer_scores.ScoredTransferFilter()
        return self._table(
            transfer_scores.export(call, "models", self.model.id, everything, "parquet")
        )

    @cached_property
    def cases(self) -> Any:
        """Suspicious transfers that belong together, best first. None unless it is `timeline`."""
        if self.model.detector != "timeline":
            return None
        call, shape = self._run.call(), self._shape
        found = cases.of_graph(call, "models", self.model.id, self._cases_per_day, 0, _ALL).items
        plain = "id", "score", "pattern", "summary", "total_weight", "opened_at", "updated_at"
        table = from_columns({name: [getattr(case, name) for case in found] for name in plain})
        for name in ("opened_at", "updated_at") if self.graph.time_unit == "seconds" else ():
            dates = table[name].cast(pa.timestamp("us", "UTC"))
            table = table.set_column(plain.index(name), name, dates)
        accounts = shape.nodes.lists([[each.node for each in case.accounts] for case in found])
        cited = shape.transfers.lists([case.transfers for case in found])
        return shape.table(
            table.append_column("accounts", accounts).append_column("transfers", cited)
        )

    def explain(self, id: object) -> Explanation:
        """The reasons for an account's score, or for a transfer's if no account has that id."""
        spec = ScoreSpec(nodes=[text := keywords.id_text(id)], explain=True)
        answer = live.score(self._run.call(), "models", self.model.id, spec)
        # A number could be a mistyped account as well as a transfer.
        if not answer.scores and self.model.detector == "timeline" and not text.isdecimal():
            with suppress(NotFoundError):
                return self.explain_transfer(id)
        return explanation.of_account(answer, self._shape)

    def explain_transfer(self, id: object) -> Explanation:
        row = transfer_scores.one(self._run.call(), "models", self.model.id, keywords.id_text(id))
        return explanation.of_transfer(row, self._shape)

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the model's page as one HTML file that needs no server."""
        file = Path(path).expanduser()
        file.write_text(self._run.report(), encoding="utf-8")
        return file

    def close(self) -> None:
        """Remove the working files now. Tables that have been read stay usable."""
        self._run.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        above, rows, below = self._overview()
        leads = [f"{rank:>4}  {node}  {score}  {why}" for rank, node, score, why in rows]
        return "\n".join(map(wording.printable, [*above, *leads, *below]))

    def _repr_html_(self) -> str:
        above, rows, below = self._overview()
        return as_html(above, ("Rank", "Account", "Score", "Why"), rows, below)

    def _overview(self) -> tuple[list[str], list[tuple[int, str, str, str]], list[str]]:
        headline = wording.headline(self.graph, self.model)
        if not self._run.is_open:
            return headline, [], []
        rows = [
            (row["rank"], row["node"], f"{row['score']:.4g}", " | ".join(wording.main_reasons(row)))
            for row in self._top.leads
        ]
        return headline, rows, wording.known_cases(self._top)

    @cached_property
    def _top(self) -> live.TopAlerts:
        return live.top_alerts(self._run.service, self._run.fitted, _LEADS_SHOWN, _LEADS_SHOWN)

    def _table(self, file: Download) -> Any:
        return self._shape.parquet(b"".join(file.chunks))
