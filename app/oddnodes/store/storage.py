"""Where stored files lie. Each has a key, such as `models/m_1/DIGEST.joblib`."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, Protocol
from uuid import uuid4

from oddnodes.settings import Settings

PARTS = "parts"  # the folder that all graphs share


class Storage(Protocol):
    """Reading a key that has no file raises FileNotFoundError."""

    def path(self, key: str) -> Path:
        """Where the file is on this machine, while it is."""

    def drafting(self, folder: str) -> AbstractContextManager[Path]:
        """A place for a new file of the folder, which goes unless it is `put` in the block."""

    def put(self, draft: Path, key: str) -> None: ...

    def reading(self, key: str) -> AbstractContextManager[Path]: ...

    def for_scanning(self, key: str) -> Path | BinaryIO:
        """For a reader that starts later, and does not say when it is done."""

    def drop_copy(self, key: str) -> bool:
        """Whether the file that was read is a copy, which the next read fetches again."""

    def copy_out(self, key: str, target: Path) -> None: ...

    def has_all(self, keys: Collection[str]) -> bool: ...

    def keys_in(self, folder: str) -> list[str]: ...

    def remove(self, keys: Collection[str]) -> None: ...

    def remove_folder(self, folder: str) -> None: ...

    def check(self) -> None:
        """Raises UnavailableError during an outage."""

    def check_writable(self) -> None: ...

    def trim_copies(self) -> None:
        """Drop this machine's copies of files that are gone, or that it has no room for."""


class Folders:
    """The data folder and the model folder."""

    def __init__(self, settings: Settings) -> None:
        self._data, self._models = settings.data_dir, settings.models_dir

    def path(self, key: str) -> Path:
        top, _, rest = key.partition("/")
        return self._models / rest if top == "models" else self._data / key

    @contextmanager
    def drafting(self, folder: str) -> Iterator[Path]:
        self.path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = self.path(folder) / f"{uuid4().hex}.partial"
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def put(self, draft: Path, key: str) -> None:
        self.path(key).parent.mkdir(mode=0o700, exist_ok=True)
        draft.replace(self.path(key))

    @contextmanager
    def reading(self, key: str) -> Iterator[Path]:
        yield self.path(key)

    def for_scanning(self, key: str) -> Path:
        return self.path(key)

    def drop_copy(self, key: str) -> bool:
        return False

    def copy_out(self, key: str, target: Path) -> None:
        shutil.copyfile(self.path(key), target)

    def has_all(self, keys: Collection[str]) -> bool:
        return all(self.path(key).exists() for key in keys)

    def keys_in(self, folder: str) -> list[str]:
        return [f"{folder}/{path.name}" for path in self.path(folder).glob("*")]

    def remove(self, keys: Collection[str]) -> None:
        for key in keys:
            self.path(key).unlink(missing_ok=True)

    def remove_folder(self, folder: str) -> None:
        shutil.rmtree(self.path(folder), ignore_errors=True)

    def check(self) -> None:
        pass

    def check_writable(self) -> None:
        pass

    def trim_copies(self) -> None:
        pass
