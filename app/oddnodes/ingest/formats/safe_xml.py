"""XML that no entity can blow up or lead to another file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from oddnodes.ingest.source import Source

_FIRST_ELEMENTS = 200


class _Parser(DefusedXMLParser):
    def defused_start_doctype_decl(
        self, name: str, system: str, public: str, declares: int
    ) -> None:
        if declares:  # merely naming a DTD does no harm, and GraphML files do
            super().defused_start_doctype_decl(name, system, public, declares)


class _Names(list[str]):
    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self.append(local_name(tag))


def local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def check_start(source: Source, stream: IO[bytes]) -> list[str]:
    """The names of the first elements, once defusedxml has passed what stands before them.

    Nothing can be declared after the root, so the far faster parser in C may then read the file.
    """
    names = _Names()
    parser = _Parser(target=names, forbid_dtd=True)
    with reading_xml(source):
        while len(names) < _FIRST_ELEMENTS and (chunk := stream.read(2048)):
            parser.feed(chunk)
            if "GrpHdr" in names:
                break
        if not names:
            parser.close()
    return names


def first_elements(source: Source, path: Path) -> list[str]:
    with path.open("rb") as file:
        return check_start(source, file)


@contextmanager
def reading_xml(source: Source) -> Iterator[None]:
    try:
        yield
    except DefusedXmlException:
        raise source.error(
            "XML entities and other declarations are not read. Remove the DOCTYPE."
        ) from None
    except (ParseError, LookupError, ValueError, RecursionError) as error:
        place = f"line {error.position[0]}" if isinstance(error, ParseError) else ""
        raise source.error("the XML is cut off or malformed. Save the file again.", place) from None
