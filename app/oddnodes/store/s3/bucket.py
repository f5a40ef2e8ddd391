"""The objects under one `s3://bucket/prefix`, and what becomes of calls during an outage."""

import os
import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from oddnodes.errors import BucketUnavailableError, StorageError

try:
    from obstore import exceptions
    from obstore.store import S3Store
except ImportError:
    raise StorageError("An s3:// setting needs `pip install 'oddnodes[s3]'`.") from None

_SECONDS_BETWEEN_TRIES = 0.5
_SECONDS_FOR_A_CHUNK = 60
_CHUNK_BYTES = 8 * 2**20
_MOST_CHUNKS = 10_000  # S3's limit
_DELETED_AT_ONCE = 100


@dataclass(frozen=True)
class StoredObject:
    key: str
    size: int
    e_tag: str | None
    modified: datetime


class Bucket:
    """A missing object raises FileNotFoundError, and any other failure BucketUnavailableError."""

    def __init__(self, url: str, seconds: float) -> None:
        self.url = url
        self._reader = _client(url, seconds)
        self._writer = _client(url, _SECONDS_FOR_A_CHUNK)  # its wait includes the sending
        self._failed_at: float | None = None
        self._trying = threading.Lock()

    def describe(self, key: str) -> StoredObject:
        with self._request():
            found = self._reader.head(key)
        return StoredObject(key, found["size"], found["e_tag"], found["last_modified"])

    def has(self, key: str) -> bool:
        try:
            return bool(self.describe(key))
        except FileNotFoundError:
            return False

    def objects(self, folder: str) -> Iterator[StoredObject]:
        """At any depth, in the order of their keys."""
        pages = iter(self._reader.list(folder or None, chunk_size=1000))
        while True:
            with self._request():
                page = next(pages, None)
            if page is None:
                return
            # Consoles make a folder as an empty object of the folder's own name.
            for one in (one for one in page if one["path"] != folder):
                yield StoredObject(one["path"], one["size"], one["e_tag"], one["last_modified"])

    def chunks(self, key: str, e_tag: str | None = None) -> Iterator[bytes]:
        """With `e_tag`, an object that has changed counts as missing."""
        with self._request():
            answer = self._reader.get(key, options={"if_match": e_tag} if e_tag else {})
        with self._failures():
            yield from answer.stream(_CHUNK_BYTES)

    def download(self, key: str, target: Path, e_tag: str | None = None) -> None:
        try:
            with target.open("wb") as file:
                file.writelines(self.chunks(key, e_tag))
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            target.unlink(missing_ok=True)
            raise

    def upload(self, source: Path, key: str) -> None:
        """All of it appears at once, or none."""
        chunk_size = max(_CHUNK_BYTES, source.stat().st_size // _MOST_CHUNKS + 1)
        self.has(key)  # of a silent store, this learns sooner than the upload would
        with self._failures():
            self._writer.put(key, source, chunk_size=chunk_size, max_concurrency=4)

    def write(self, key: str, content: bytes) -> None:
        self.has(key)
        with self._failures():
            self._writer.put(key, content)

    def remove(self, keys: Collection[str]) -> None:
        keys = list(keys)
        for first in range(0, len(keys), _DELETED_AT_ONCE):
            with self._request():
                self._reader.delete(keys[first : first + _DELETED_AT_ONCE])

    @contextmanager
    def _request(self) -> Iterator[None]:
        """After a failure, one request at a time tries again, and the others fail at once."""
        if (failed_at := self._failed_at) is None:
            with self._failures():
                yield
            return
        is_due = time.monotonic() - failed_at >= _SECONDS_BETWEEN_TRIES
        if not (is_due and self._trying.acquire(blocking=False)):
            raise BucketUnavailableError
        try:
            with self._failures():
                yield
        finally:
            self._trying.release()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, exceptions.PreconditionError) as error:
            self._failed_at = None
            raise FileNotFoundError(self.url) from error
        except (exceptions.PermissionDeniedError, exceptions.UnauthenticatedError) as error:
            self._failed_at = None  # it answers, and may allow other requests
            raise BucketUnavailableError(
                "The object store denies access. Check the service's AWS_* credentials and rights."
            ) from error
        except exceptions.BaseError as error:
            self._failed_at = time.monotonic()
            raise BucketUnavailableError from error
        self._failed_at = None

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        """For the operator, at a start: the library's own words."""
        try:
            yield
        except (BucketUnavailableError, FileNotFoundError) as error:
            words = str(error.__cause__ or error)
            code = re.search("<Code>(.*?)</Code>", words)
            cause = code[1] if code else words.partition("\n")[0].rstrip(".")
            raise StorageError(
                f"{self.url} cannot be used: {cause}. Check that the bucket exists, and the AWS_*"
                " variables."
            ) from error


def _client(url: str, seconds: float) -> S3Store:
    bucket, _, prefix = url.removeprefix("s3://").partition("/")
    wait = timedelta(seconds=seconds)
    return S3Store(
        bucket,
        prefix=prefix or None,
        client_options={
            "allow_http": True,  # where AWS_ENDPOINT_URL says so
            "connect_timeout": wait,
            "read_timeout": wait,
            "timeout": timedelta(days=1),  # a large file may take long, as long as it moves
        },
        retry_config={"max_retries": 2, "retry_timeout": wait},
    )
