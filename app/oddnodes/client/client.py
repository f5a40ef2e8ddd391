"""The one class that callers see."""

from typing import Any

from oddnodes.client.analyses import Analyses
from oddnodes.client.erasures import Erasures
from oddnodes.client.monitoring import Monitoring
from oddnodes.client.resources import Collection
from oddnodes.library.shapes import TableKind
from oddnodes.service.descriptions.comparisons import Comparison
from oddnodes.service.descriptions.erasures import Erasure
from oddnodes.service.descriptions.experiments import Experiment
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.descriptions.jobs import Job
from oddnodes.service.descriptions.models import Model, Scoring
from oddnodes.service.descriptions.monitors import Monitor


class Client(Analyses, Monitoring, Erasures):
    """Calls an oddnodes server. A problem is raised as its class in `oddnodes.errors`.

    Parameters
    ----------
    url, key
        The server's address, and an API key.
    tables
        The kind of table to return. By default the kind that this client uploaded, else Polars.
    progress
        Whether to show a progress bar while waiting for a job.
    retries
        How often to repeat a call that got no answer, or that the server asked to have again.
    timeout
        The seconds that the server may stay silent in one call. Jobs may take any time.
    **http
        Passed to `httpx.Client`, such as `verify` or `proxy`.
    """

    def __init__(
        self,
        url: str,
        key: str,
        *,
        tables: TableKind | None = None,
        progress: bool = True,
        retries: int = 5,
        timeout: float = 300,
        **http: Any,
    ) -> None:
        super().__init__(url, key, tables, progress, retries, timeout=timeout, **http)
        self.graphs = Collection(self, "graphs", Graph)
        self.models = Collection(self, "models", Model)
        self.scorings = Collection(self, "scorings", Scoring)
        self.comparisons = Collection(self, "comparisons", Comparison)
        self.experiments = Collection(self, "experiments", Experiment)
        self.monitors = Collection(self, "monitors", Monitor)
        self.erasures = Collection(self, "erasures", Erasure)
        self.jobs = Collection(self, "jobs", Job)
