"""The data folder itself: who may read it, whose database it belongs to, and its spare room."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from oddnodes.errors import DiskFullError, StorageError
from oddnodes.store.failures import storage_errors

DATABASE_ID = "database-id"
FROM_BUCKET = "from-bucket"  # marks the backup of a service whose files are in S3

_MIB = 2**20
_RESERVE_BYTES = 8 * _MIB

# Format 1 left these as readable as the umask made them. The rest was in private folders.
_ONCE_READABLE = (
    *("oddnodes.db", "oddnodes.db-wal", "oddnodes.db-shm", "setup.lock", "workers"),
    *("incoming", "graphs", "scorings", "comparisons", "experiments"),
)


def make_private_folder(path: Path) -> None:
    """A folder that holds other things keeps its mode: it could be a home folder, or /tmp."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(PermissionError):  # such as a volume that belongs to root
        if not any(path.iterdir()):
            path.chmod(0o700)


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._reserve = path / "reserve"

    def create(self) -> None:
        make_private_folder(self.path)
        for name in _ONCE_READABLE:
            with suppress(FileNotFoundError, PermissionError):
                (self.path / name).chmod((self.path / name).stat().st_mode & 0o700)

    def check_database(self, name: str, identity: str | None, *, was_used: bool) -> None:
        """With another database, queued uploads would look abandoned, and be removed."""
        recorded, _, recorded_name = self._recorded_database().partition("\n")
        if recorded and recorded != identity:
            raise StorageError(
                f"{self.path.resolve()} belongs with another database than {name}, last seen as"
                f" {recorded_name.strip()}. Set ODDNODES_DATABASE_URL to that one, or use another"
                f" ODDNODES_DATA_DIR. If this one replaces it, delete the file {DATABASE_ID} there."
            )
        if not (recorded or was_used) and any(self.path.glob("*/g_????????????????????")):
            raise StorageError(
                f"{self.path.resolve()} holds graphs or uploads, but the database {name} has never"
                " held any. Set ODDNODES_DATABASE_URL to the folder's database, or use another"
                " ODDNODES_DATA_DIR."
            )

    def record_database(self, name: str, identity: str) -> None:
        if not self._recorded_database():
            partial = self.path / f"{DATABASE_ID}.partial"
            partial.write_text(f"{identity}\n{name}\n")
            partial.replace(self.path / DATABASE_ID)

    def _recorded_database(self) -> str:
        with suppress(FileNotFoundError):
            return (self.path / DATABASE_ID).read_text()
        return ""

    def check_room(self) -> None:
        """By writing, since the free space that the system reports can leave out a quota."""
        with storage_errors(), TemporaryFile(dir=self.path) as probe:
            probe.write(bytes(_MIB))

    def make_room(self) -> None:
        """Even a deletion has to be written down, so on a full disk the reserve pays for it."""
        while size := self._reserved_bytes():
            with suppress(DiskFullError):
                return self.check_room()
            os.truncate(self._reserve, max(size - _MIB, 0))

    def refill_reserve(self) -> None:
        missing = _RESERVE_BYTES - self._reserved_bytes()
        if missing > 0 and shutil.disk_usage(self.path).free > missing + 4 * _MIB:
            with suppress(DiskFullError), storage_errors(), self._reserve.open("ab") as reserve:
                reserve.write(os.urandom(missing))  # zeros could be compressed away

    def _reserved_bytes(self) -> int:
        with suppress(FileNotFoundError):
            return self._reserve.stat().st_size
        return 0
