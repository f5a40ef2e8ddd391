"""The kinds of resources. Each is a collection of the API, and is made by a job."""

import secrets
from dataclasses import dataclass

from oddnodes.service.descriptions.comparisons import Comparison
from oddnodes.service.descriptions.erasures import Erasure
from oddnodes.service.descriptions.experiments import Experiment
from oddnodes.service.descriptions.graphs import Graph
from oddnodes.service.descriptions.jobs import Description
from oddnodes.service.descriptions.models import Model, Scoring
from oddnodes.service.descriptions.monitors import Changeover, Feed, Monitor
from oddnodes.store.resources import Kind


@dataclass(frozen=True)
class KindOfResource:
    noun: str
    id_prefix: str
    description: type[Description]
    has_page: bool = True
    waits_for_jobs: bool = False


KINDS: dict[Kind, KindOfResource] = {
    "graphs": KindOfResource("graph", "g_", Graph),
    "models": KindOfResource("model", "m_", Model),
    "scorings": KindOfResource("scoring", "s_", Scoring),
    "comparisons": KindOfResource("comparison", "c_", Comparison),
    "experiments": KindOfResource("experiment", "e_", Experiment),
    "monitors": KindOfResource("monitor", "mon_", Monitor, waits_for_jobs=True),
    "feeds": KindOfResource("feed", "feed_", Feed, has_page=False),
    "changeovers": KindOfResource("changeover", "change_", Changeover, has_page=False),
    "erasures": KindOfResource("erasure", "erase_", Erasure, has_page=False, waits_for_jobs=True),
}


def new_id(kind: Kind) -> str:
    return KINDS[kind].id_prefix + secrets.token_hex(10)


def kind_of(resource_id: str) -> Kind:
    return next(kind for kind in KINDS if resource_id.startswith(KINDS[kind].id_prefix))
