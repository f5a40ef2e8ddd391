"""Where a job does its heavy work."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.core.types import Progress
from oddnodes.service.context import Service


@contextmanager
def of_job(service: Service, progress: Progress) -> Iterator[Workspace]:
    """A cluster is not called until there is enough work for it."""
    if not service.settings.cluster:
        yield HERE
        return
    from oddnodes.cluster.workspace import Cluster

    with closing(Cluster(service.settings, progress)) as cluster:
        yield cluster
