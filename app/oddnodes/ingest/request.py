"""What an upload asks for."""

from collections import abc
from dataclasses import dataclass
from pathlib import Path

from oddnodes.core.graph.parts import Parts
from oddnodes.core.partitions.workspace import HERE, Workspace
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.mapping import COLUMN_FIELDS, Mapping
from oddnodes.ingest.source import Upload
from oddnodes.settings import Limits


@dataclass(frozen=True)
class UploadRequest:
    files: abc.Mapping[str, Upload]
    mapping: Mapping
    limits: Limits
    scratch: Path
    is_preview: bool = False
    may_flag: bool = True  # false for a sender that may neither give nor learn labels
    workspace: Workspace = HERE

    def check(self, base: Parts) -> None:
        if not base.transfers and "edges" not in self.files:
            raise InvalidInputError("Upload an `edges` file, or name a `base` graph.")
        for role, options in COLUMN_FIELDS.items():
            for option in options if role not in self.files else ():
                if getattr(self.mapping, option) not in (None, "none"):
                    raise InvalidInputError(f"`{option}` is set, but there is no `{role}` file.")
        if base.transfers and self.mapping.directed not in (None, base.header.directed):
            kind = "directed" if base.header.directed else "undirected"
            raise InvalidInputError(f"The base graph is {kind}. Leave out `directed`.")
