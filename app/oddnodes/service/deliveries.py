"""The files of one upload, as they arrive."""

from dataclasses import dataclass, field
from pathlib import Path

from oddnodes.errors import InvalidInputError

FILE_PARTS = ("edges", "features", "labels")
MOST_FILES = 100


@dataclass
class Delivery:
    """Each file lies in `folder` under the name of its part."""

    graph_id: str
    folder: Path
    file_names: dict[str, str] = field(default_factory=dict)

    def link(self, part: str, path: Path) -> None:
        (self.folder / part).symlink_to(path.resolve())
        self.file_names[part] = path.name

    def next_part(self, role: str) -> str:
        """The name for one more file, such as `edges.2`."""
        if len(self.file_names) >= MOST_FILES:
            raise InvalidInputError(f"{MOST_FILES} files are the most. Send more as one zip file.")
        if role not in self.file_names:
            return role
        if role != "edges":
            raise sent_twice(role)
        return f"edges.{1 + sum(part.startswith(role) for part in self.file_names)}"


def sent_twice(name: str) -> InvalidInputError:
    return InvalidInputError(f"{name}: sent twice. Only `edges` may come in several parts.")
