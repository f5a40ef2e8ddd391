"""Everything that is kept, and the rules that keep rows and files in step."""

from filelock import FileLock

from oddnodes.core.types import Plain
from oddnodes.settings import Settings
from oddnodes.store.audit import Audit
from oddnodes.store.cache import Cache
from oddnodes.store.database import Database
from oddnodes.store.files import Files
from oddnodes.store.graphs import Graphs
from oddnodes.store.incoming import Incoming
from oddnodes.store.keys import Keys
from oddnodes.store.names import Names
from oddnodes.store.part_users import PartUsers
from oddnodes.store.resources import Kind, Resource, Resources
from oddnodes.store.trials import Trials


class Store:
    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.database = Database(settings)
        self.resources = Resources(self.database)
        self.names = Names(self.database)
        self.trials = Trials(self.database)
        self.keys = Keys(self.database)
        self.audit = Audit(self.database)
        self.files = Files(settings, PartUsers(self.database))
        self.incoming = Incoming(settings.data_dir / "incoming", self.resources.is_unfinished)
        self.cache = Cache(settings.cache_bytes)
        self.graphs = Graphs(self.files, self.cache)
        # Held while a process sets up what several share, such as the schema.
        self.setup_lock = FileLock(settings.data_dir / "setup.lock")

    def load(self, resource: Resource, part: str) -> Plain:
        return self.cache.get(
            resource.files[part],
            [self.files.path(resource, part)],
            lambda: self.files.read(resource, part),
        )

    def tidy(self, kind: Kind, resource_id: str) -> None:
        """Once a job is over, remove every file of it that its row does not list."""
        resource = self.resources.find(id=resource_id)
        if resource is None or resource.finished:
            self.files.remove(kind, resource_id, keep=resource.files.values() if resource else ())
            self.incoming.remove(resource_id)

    def discard_files(self, kind: Kind, resource_id: str) -> None:
        self.tidy(kind, resource_id)
        self.resources.forget(resource_id)
        self.cache.drop_deleted()

    def sweep(self) -> None:
        """Complete deletions and drop abandoned uploads.

        A stored file is never removed just because no row lists it: the folder may be shared with
        another database, or this one may be the wrong one.
        """
        for resource_id, kind in self.resources.discarded():
            self.discard_files(kind, resource_id)
        self.incoming.sweep()
        self.cache.drop_deleted()
