"""An upload may name files in the object store, which its job then reads from there.

The part's own file says which version of which object is meant, and `_NAMED` lists such parts.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from oddnodes.errors import InvalidInputError, TooLargeError
from oddnodes.service.access import Call, use_case
from oddnodes.service.context import Service
from oddnodes.service.deliveries import MOST_FILES, Delivery
from oddnodes.store.incoming import write_durably
from oddnodes.store.packed import pack, unpack

if TYPE_CHECKING:
    from oddnodes.store.s3.imports import Imports

_NAMED = "named"


@use_case(audited=False)
def add(call: Call, delivery: Delivery, urls: list[tuple[str, str]]) -> None:
    """For admins, since an error may quote a file that the caller could not read."""
    imports, parts = _imports(call.service), []
    size = sum((delivery.folder / part).stat().st_size for part in delivery.file_names)
    for role, url in urls:
        for file in imports.find(url, MOST_FILES + 1):
            parts.append(part := delivery.next_part(role))
            write_durably(delivery.folder / part, pack(file))
            delivery.file_names[part] = file.url
            size += file.size
    if size > (most := call.service.settings.max_upload_bytes):
        raise TooLargeError(
            f"The files have more than the {most:,} bytes that ODDNODES_MAX_UPLOAD_BYTES allows."
        )
    write_durably(delivery.folder / _NAMED, " ".join(parts).encode())


def any_in(folder: Path) -> bool:
    return (folder / _NAMED).exists()


def fetch(service: Service, folder: Path, scratch: Path) -> dict[str, Path]:
    """Download the files that the upload in `folder` names. By part."""
    if not any_in(folder):
        return {}
    imports = _imports(service)
    from oddnodes.store.s3.imports import NamedFile

    paths = {part: scratch / f"{_NAMED}-{part}" for part in (folder / _NAMED).read_text().split()}
    for part, path in paths.items():
        imports.download(unpack(NamedFile, (folder / part).read_bytes()), path)
    return paths


def check_store(service: Service) -> None:
    """Raises UnavailableError during an outage."""
    if service.settings.import_url:
        _imports(service).check()


def _imports(service: Service) -> "Imports":
    if not (url := service.settings.import_url):
        raise InvalidInputError(
            "Send the file itself, as in `curl -F edges=@transfers.csv`. To name one in S3, set"
            " ODDNODES_IMPORT_URL on every server and worker."
        )
    from oddnodes.store.s3.imports import Imports

    return Imports(url, service.settings)
