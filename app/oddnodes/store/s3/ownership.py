"""A bucket's prefix knows its database, since with another one its uploads would look abandoned."""

from oddnodes.errors import StorageError
from oddnodes.store.folder import DATABASE_ID
from oddnodes.store.s3.bucket import Bucket


def check_database(bucket: Bucket, name: str, identity: str | None, *, has_files: bool) -> None:
    """`has_files` is whether the database expects files there."""
    recorded, _, recorded_name = _recorded(bucket).partition("\n")
    if recorded and recorded != identity:
        raise StorageError(
            f"{bucket.url} belongs with another database than {name}, last seen as"
            f" {recorded_name.strip()}. Set ODDNODES_DATABASE_URL to that one, or use another"
            " prefix in ODDNODES_STORAGE_URL."
        )
    if has_files and not recorded:
        raise StorageError(
            f"The database {name} keeps its files in {bucket.url}, but there is no {DATABASE_ID}"
            " there. Check AWS_ENDPOINT_URL, or restore a backup."
        )


def record_database(bucket: Bucket, name: str, identity: str) -> None:
    if not _recorded(bucket):
        with bucket.explaining_failures():
            bucket.write(DATABASE_ID, f"{identity}\n{name}\n".encode())


def _recorded(bucket: Bucket) -> str:
    with bucket.explaining_failures():
        return b"".join(bucket.chunks(DATABASE_ID)).decode() if bucket.has(DATABASE_ID) else ""
