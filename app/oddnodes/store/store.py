"""Everything that is kept, and the rules that keep rows and files in step."""

from functools import partial
from typing import TYPE_CHECKING

from oddnodes.errors import StorageError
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
from oddnodes.store.folder import FROM_BUCKET, DataFolder
from oddnodes.store.graphs import Graphs
from oddnodes.store.holds import Holds
from oddnodes.store.incoming import INCOMING, Incoming
from oddnodes.store.keys import Keys
from oddnodes.store.locks import SETUP, FileLocks, Locks
from oddnodes.store.monitors import Monitors
from oddnodes.store.names import Names
from oddnodes.store.outbox import Outbox
from oddnodes.store.part_users import PartUsers
from oddnodes.store.plain import Plain
from oddnodes.store.postgres_locks import PostgresBackupLocks, PostgresLocks
from oddnodes.store.resources import Kind, Resource, Resources
from oddnodes.store.storage import PARTS, Folders, Storage
from oddnodes.store.trials import Trials

if TYPE_CHECKING:
    from oddnodes.store.s3.bucket import Bucket
    from oddnodes.store.s3.incoming import BucketIncoming


class Store:
    storage: Storage
    incoming: "Incoming | BucketIncoming"
    locks: Locks
    backup_locks: BackupLocks | PostgresBackupLocks

    def __init__(self, settings: Settings, *, patience: float = 0) -> None:
        """Reads and writes nothing yet. A new file waits `patience` seconds for a bucket."""
        self.folder = DataFolder(settings.data_dir)
        self.database = Database(settings)
        self._bucket: Bucket | None = None
        if settings.storage_url:
            self._use_bucket(settings.storage_url, settings, patience)
        else:
            self.storage, self.cache = Folders(settings), Cache(settings.cache_bytes)
            self.incoming = Incoming(settings.data_dir / INCOMING, self._is_upload_needed)
        self.shares_folder = self.database.embedded or not settings.storage_url
        if self.shares_folder:
            self.locks = FileLocks(settings.data_dir)
            self.backup_locks = BackupLocks(settings.data_dir)
        else:
            self.locks = PostgresLocks(self.database)
            self.backup_locks = PostgresBackupLocks(self.database)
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
        self.erasures = Erasures(self.database)
        self.expiry = Expiry(self.database)
        self.files = Files(self.storage, PartUsers(self.database))
        self.graphs = Graphs(self.files, self.cache, self.resources, settings)

    def _use_bucket(self, url: str, settings: Settings, patience: float) -> None:
        from oddnodes.store.s3.bucket import Bucket
        from oddnodes.store.s3.incoming import BucketIncoming
        from oddnodes.store.s3.listing import unlisted
        from oddnodes.store.s3.storage import BucketStorage

        self._bucket = Bucket(url, settings.storage_timeout_seconds)
        storage = BucketStorage(self._bucket, settings, partial(unlisted, self.database), patience)
        self.storage, self.cache = storage, Cache(settings.cache_bytes, storage)
        self.incoming = BucketIncoming(
            storage, self._is_upload_needed, lambda job_id: bool(self.resources.find(id=job_id))
        )

    def checked_database(self) -> schema.State:
        """Changes nothing. Refuses a database that is not the data folder's."""
        with setup_errors(self.database.name):
            state = schema.state_of(self.database)
        self.folder.check_database(self.database.name, state.identity, was_used=state.was_used)
        return state

    def is_set_up(self) -> bool:
        """Also refuses to look for files elsewhere than the database has them."""
        state, name = self.checked_database(), self.database.name
        url = self._bucket.url if self._bucket else None
        # A restored database would remove the bucket's newer files, which may be another's.
        is_restored = (self.folder.path / FROM_BUCKET).exists()
        if state.storage_url and (is_restored or any(self.folder.path.glob(f"{PARTS}/*"))):
            raise StorageError(
                f"The database {name} keeps its files in {state.storage_url}, but"
                f" {self.folder.path.resolve()} holds some. Run `oddnodes move-to-bucket`: with an"
                " empty prefix if this is a restored backup, or as before if a move was cut short."
            )
        if state.storage_url and state.storage_url != url:
            raise StorageError(
                f"The database {name} keeps its files in {state.storage_url}. Set"
                " ODDNODES_STORAGE_URL to that."
            )
        if state.has_files and state.storage_url != url:
            raise StorageError(
                f"The database {name} keeps its files in folders. Stop the service and run"
                " `oddnodes move-to-bucket` there, or unset ODDNODES_STORAGE_URL."
            )
        if self._bucket:
            from oddnodes.store.s3 import ownership

            ownership.check_database(self._bucket, name, state.identity, has_files=state.has_files)
        return state.is_set_up

    def set_up(self) -> None:
        database = self.database
        self.folder.create()
        self.folder.make_room()
        with setup_errors(database.name), self.locks.take(SETUP):
            if not self.is_set_up() and database.file:
                database.file.touch(mode=0o600)  # SQLite gives its other files the same mode
            schema.migrate(database)
            identity = str(schema.state_of(database).identity)
            self.folder.record_database(database.name, identity)
            if self._bucket:
                from oddnodes.store.s3 import ownership

                ownership.record_database(self._bucket, database.name, identity)
                schema.record_storage_url(database, self._bucket.url)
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
        try:
            for resource_id, kind in self.resources.discarded():
                self.discard_files(kind, resource_id)
            self.incoming.sweep()
        finally:  # the caches need no bucket
            self.cache.notice_erasures(self.erasures.done())
            self.cache.drop_deleted()
            self.cache.collect()
            self.storage.trim_copies()

    def _is_upload_needed(self, resource_id: str) -> bool:
        return self.resources.is_unfinished(resource_id) or self.backup_locks.any_held()
