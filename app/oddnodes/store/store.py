"""Everything that is kept, and the rules that keep rows and files in step."""

from filelock import FileLock

from oddnodes.core.types import Plain
from oddnodes.settings import Settings
from oddnodes.store import schema
from oddnodes.store.attempts import Attempts
from oddnodes.store.audit import Audit
from oddnodes.store.backup_locks import BackupLocks
from oddnodes.store.cache import Cache
from oddnodes.store.cases import Cases
from oddnodes.store.database import Database
from oddnodes.store.erasures import Erasures
from oddnodes.store.expiry import Expiry
from oddnodes.store.failures import setup_errors
from oddnodes.store.files import Files
from oddnodes.store.folder import DataFolder
from oddnodes.store.graphs import Graphs
from oddnodes.store.holds import Holds
from oddnodes.store.incoming import Incoming
from oddnodes.store.keys import Keys
from oddnodes.store.monitors import Monitors
from oddnodes.store.names import Names
from oddnodes.store.outbox import Outbox
from oddnodes.store.part_users import PartUsers
from oddnodes.store.resources import Kind, Resource, Resources
from oddnodes.store.trials import Trials


class Store:
    def __init__(self, settings: Settings) -> None:
        """Reads and writes nothing yet."""
        self.folder = DataFolder(settings.data_dir)
        self.backup_locks = BackupLocks(settings.data_dir)
        self.database = Database(settings)
        self.cache = Cache(settings.cache_bytes)
        self.resources = Resources(self.database, self.cache.notice_erasures)
        self.names = Names(self.database, self.cache.notice_erasures)
        self.trials = Trials(self.database)
        self.attempts = Attempts(self.database)
        self.monitors = Monitors(self.database)
        self.cases = Cases(self.database)
        self.outbox = Outbox(self.database)
        self.keys = Keys(self.database)
        self.audit = Audit(self.database)
        self.holds = Holds(self.database)
        self.erasures = Erasures(self.database, settings.data_dir)
        self.expiry = Expiry(self.database)
        self.files = Files(settings, PartUsers(self.database))
        self.incoming = Incoming(settings.data_dir / "incoming", self._is_upload_needed)
        self.graphs = Graphs(self.files, self.cache, self.resources)
        # Held while a process sets up what several share, such as the schema.
        self.setup_lock = FileLock(settings.data_dir / "setup.lock")

    def is_set_up(self) -> bool:
        """Changes nothing. Refuses a database that is not the data folder's."""
        database, identity = self.database, None
        is_set_up = was_used = False
        if database.file is None or database.file.exists():
            with setup_errors(database.name), database.engine.connect() as connection:
                if is_set_up := schema.exists(connection):
                    identity, was_used = schema.identity_of(connection), schema.was_used(connection)
        self.folder.check_database(database.name, identity, was_used=was_used)
        return is_set_up

    def set_up(self) -> None:
        database = self.database
        self.folder.create()
        self.folder.make_room()
        with self.setup_lock, setup_errors(database.name):
            if not self.is_set_up() and database.file:
                database.file.touch(mode=0o600)  # SQLite gives its other files the same mode
            schema.migrate(database)
            with database.engine.connect() as connection:
                self.folder.record_database(database.name, str(schema.identity_of(connection)))
            self.sweep()

    def load(self, resource: Resource, part: str) -> Plain:
        return self.cache.get(
            resource.files[part],
            [self.files.path(resource, part)],
            lambda: self.files.read(resource, part),
        )

    def tidy(self, kind: Kind, resource_id: str) -> bool:
        """Once a job is over, remove every file of it that its row does not list.

        False if a backup holds that up.
        """
        resource = self.resources.find(id=resource_id)
        if self.backup_locks.any_held():
            return False
        if resource is None or resource.finished:
            self.files.remove(kind, resource_id, keep=resource.files.values() if resource else ())
            self.incoming.remove(resource_id)
        return True

    def discard_files(self, kind: Kind, resource_id: str) -> None:
        if self.tidy(kind, resource_id):
            self.resources.forget(resource_id)
            self.cache.drop_deleted()

    def sweep(self) -> None:
        """Complete deletions and drop abandoned uploads.

        A stored file is never removed just because no row lists it: the database may have been
        restored from an earlier day than the folder.
        """
        for resource_id, kind in self.resources.discarded():
            self.discard_files(kind, resource_id)
        self.incoming.sweep()
        self.cache.notice_erasures(self.erasures.done())
        self.cache.drop_deleted()

    def _is_upload_needed(self, resource_id: str) -> bool:
        return self.resources.is_unfinished(resource_id) or self.backup_locks.any_held()
