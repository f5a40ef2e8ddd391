"""Files in the object store that an upload may name in place of sending them."""

import re
from dataclasses import dataclass
from pathlib import Path

from oddnodes.errors import ForbiddenError, InvalidInputError
from oddnodes.settings import Settings
from oddnodes.store.s3.bucket import Bucket

_ENDINGS = (".parquet", ".csv", ".csv.gz")
# A server on the way could take these for another place than the one that was checked.
_AMBIGUOUS = re.compile(r"(^|/)\.{0,2}(/|$)|[\\\x00-\x1f\x7f]")


@dataclass(frozen=True)
class NamedFile:
    url: str
    size: int
    e_tag: str | None


class Imports:
    def __init__(self, import_url: str, settings: Settings) -> None:
        self._bucket = Bucket(import_url, settings.storage_timeout_seconds)
        self._own_url = settings.storage_url

    def find(self, url: str, most: int) -> list[NamedFile]:
        """One file or, with a final slash, up to `most` of those in a folder."""
        if url.endswith("/"):
            return self._find_in_folder(url.removesuffix("/"), most)
        key = self._key(url)
        if not key.lower().endswith(_ENDINGS):
            raise InvalidInputError(
                f"{url!r:.300} must end in {', '.join(_ENDINGS)} or, for a folder, a slash."
            )
        try:
            found = self._bucket.describe(key)
        except FileNotFoundError:
            raise InvalidInputError(f"There is no file {url!r:.300}.") from None
        return [NamedFile(url, found.size, found.e_tag)]

    def download(self, file: NamedFile, target: Path) -> None:
        try:
            self._bucket.download(self._key(file.url), target, file.e_tag)
        except FileNotFoundError:
            raise InvalidInputError(
                f"{file.url!r:.300} has changed or gone since it was named. Send the request again."
            ) from None

    def check(self) -> None:
        next(self._bucket.objects(""), None)

    def _find_in_folder(self, url: str, most: int) -> list[NamedFile]:
        folder = "" if url == self._bucket.url else self._key(url)
        listed = (
            NamedFile(f"{self._bucket.url}/{one.key}", one.size, one.e_tag)
            for one in self._bucket.objects(folder)
        )
        files: list[NamedFile] = []
        for file in (one for one in listed if not self._is_own(one.url)):
            name, *deeper = file.url.removeprefix(f"{url}/").split("/")
            if name == "_delta_log" or (deeper and not name.startswith(("_", "."))):
                # A subfolder's name may be a column, and a Delta table's files hold deleted rows.
                raise InvalidInputError(
                    f"{url + '/'!r:.300} has the folder {name!r}. Name files, or folders of files."
                )
            if not name.startswith(("_", ".")) and file.size:
                if not name.lower().endswith(_ENDINGS):
                    raise InvalidInputError(f"{file.url!r:.300} must end in {', '.join(_ENDINGS)}.")
                files.append(file)
            if len(files) == most:
                break
        if not files:
            raise InvalidInputError(f"There are no files in {url + '/'!r:.300}.")
        return files

    def _key(self, url: str) -> str:
        allowed = f"{self._bucket.url}/"
        key = url.removeprefix(allowed)
        if key == url or _AMBIGUOUS.search(key) or len(url.encode()) > 1024 or self._is_own(url):
            raise ForbiddenError(
                f"{url!r:.300} may not be named. ODDNODES_IMPORT_URL allows plain paths under"
                f" {allowed}, but for the service's own files."
            )
        return key

    def _is_own(self, url: str) -> bool:
        return bool(self._own_url) and f"{url}/".startswith(f"{self._own_url}/")
