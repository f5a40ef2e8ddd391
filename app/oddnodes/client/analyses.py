"""Graphs, models, scorings, comparisons and experiments."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from oddnodes.client.connection import parse, path_of
from oddnodes.client.filters import check_filters
from oddnodes.client.resources import PAGE, Reference, Resources, as_form, id_of, kind_of, path_to
from oddnodes.core.change.rows import RankedNode
from oddnodes.ingest.preview_answer import Preview
from oddnodes.library import explanation, keywords
from oddnodes.library.explanation import Explanation
from oddnodes.library.inputs.files import as_files
from oddnodes.library.shapes import Shape
from oddnodes.service.comparisons import RankingPage
from oddnodes.service.descriptions.comparisons import Comparison
from oddnodes.service.descriptions.experiments import Experiment
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.descriptions.models import Model, Scoring
from oddnodes.service.live import Scored, ScoredInScoring
from oddnodes.service.transfer_scores import ExplainedTransfer


class Analyses(Resources):
    def upload(
        self,
        transfers: Any = None,
        labels: Any = None,
        features: Any = None,
        *,
        base: Reference | None = None,
        wait: bool = True,
        **fields: Any,
    ) -> Graph:
        """Takes what `oddnodes.score` takes, and any upload field."""
        fields = keywords.upload_fields(fields | {"base": base and id_of(base)})
        with as_files(transfers, labels, features, fields) as files, ExitStack() as opened:
            graph = self._create(Graph, "graphs", None, wait, **as_form(files, opened))
        if base and transfers is None:
            self._shapes[graph.id] = self._shape_of(base)
        else:
            self._shapes[graph.id] = Shape.of(files, graph, self._tables)
        return graph

    def preview(
        self, transfers: Any, labels: Any = None, features: Any = None, **fields: Any
    ) -> Preview:
        """How an upload would be read, and every field that it needs. Nothing is stored."""
        fields = keywords.upload_fields(fields)
        with as_files(transfers, labels, features, fields) as files, ExitStack() as opened:
            return parse(Preview, self.request("POST", "graphs/preview", **as_form(files, opened)))

    def fit(
        self, graph: Reference, detector: str | None = None, *, wait: bool = True, **options: Any
    ) -> Model:
        """Takes `name`, and any model option."""
        body = keywords.model_fields(options | {"detector": detector})
        return self._create(Model, "models", body | {"graph_id": id_of(graph)}, wait)

    def set_name(self, name: str, model: Reference) -> None:
        """Make the name stand for this model."""
        self.request("PUT", path_of("names", name), {"model_id": id_of(model)})

    def score_graph(
        self,
        model: Reference,
        graph: Reference,
        *,
        previous: Reference | None = None,
        wait: bool = True,
    ) -> Scoring:
        """Apply a frozen model to another graph."""
        body = _ids(model_id=model, graph_id=graph, previous=previous)
        return self._create(Scoring, "scorings", body, wait)

    def scores(self, resource: Reference, **filters: Any) -> Any:
        """The accounts of a model, scoring or comparison as one table, in rank order."""
        return self._download(resource, "scores", filters)

    def transfers(self, resource: Reference, *, node: object = None, **filters: Any) -> Any:
        """A graph's transfers as one table, or those that `timeline` scored, in rank order."""
        if node is not None:
            filters["node"] = keywords.id_text(node)
        return self._download(resource, "transfers", filters)

    def score(
        self,
        model: Reference,
        nodes: Iterable[object],
        *,
        explain: bool = False,
        edges: Iterable[Mapping[str, Any]] = (),
        features: Mapping[Any, Any] | None = None,
    ) -> Scored:
        """The live call, of a model or a scoring. `edges` and `features` count for it alone."""
        body = {
            "nodes": list(map(keywords.id_text, [nodes] if isinstance(nodes, str) else nodes)),
            "explain": explain,
            "edges": list(edges),
            "features": {keywords.id_text(node): row for node, row in (features or {}).items()},
        }
        answer = self.request("POST", path_to(model, "score"), body)
        return parse(ScoredInScoring if kind_of(model) == "scorings" else Scored, answer)

    def explain(self, model: Reference, node: object) -> Explanation:
        """The reasons for an account's score, under a model or a scoring."""
        answer = self.score(model, [node], explain=True)
        return explanation.of_account(answer, self._shape_of(model))

    def explain_transfer(self, model: Reference, transfer: object) -> Explanation:
        answer = self.request("GET", path_to(model, "transfers", keywords.id_text(transfer)))
        return explanation.of_transfer(parse(ExplainedTransfer, answer), self._shape_of(model))

    def compare(
        self,
        graph: Reference,
        after: Reference | None = None,
        *,
        period: str | float | None = None,
        wait: bool = True,
        **options: Any,
    ) -> Comparison:
        """A graph with a later one, or each of its periods with the one before."""
        graphs = _ids(before=graph, after=after) if after else _ids(graph_id=graph)
        return self._create(Comparison, "comparisons", graphs | options | {"period": period}, wait)

    def changes(
        self, comparison: Reference, ranking: str = "surprise", period: str | None = None
    ) -> Iterator[RankedNode]:
        """One ranking, page by page. By `surprise`, each row has `pattern` and `reasons`."""
        offset = 0
        while True:
            query = {"ranking": ranking, "period": period, "offset": offset, "limit": PAGE}
            page = parse(
                RankingPage, self.request("GET", path_to(comparison, "scores"), query=query)
            )
            yield from page.scores
            if not page.scores or (offset := offset + len(page.scores)) >= page.total:
                return

    def experiment(
        self,
        scenario: str,
        *,
        graph: Reference | None = None,
        models: Iterable[Reference] = (),
        wait: bool = True,
        **options: Any,
    ) -> Experiment:
        """Plant schemes in a graph, and measure how much each ranking and model finds."""
        body = {"scenario": scenario, "model_ids": list(map(id_of, models)), **_ids(graph_id=graph)}
        return self._create(Experiment, "experiments", body | options, wait)

    def _download(self, resource: Reference, part: str, filters: dict[str, Any]) -> Any:
        check_filters(part, kind_of(resource), filters)
        answer = self.request("GET", path_to(resource, part), query=filters | {"format": "parquet"})
        return self._shape_of(resource).parquet(answer.content)


def _ids(**references: Reference | None) -> dict[str, Any]:
    return {name: id_of(reference) for name, reference in references.items() if reference}
