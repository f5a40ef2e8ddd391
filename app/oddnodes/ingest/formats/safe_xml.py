"""A pass over XML that no entity can blow up or lead to another file."""

from collections.abc import Callable
from typing import IO
from xml.parsers import expat

from oddnodes.ingest.source import Source


def scan_xml(
    source: Source,
    stream: IO[bytes],
    on_element: Callable[[str, dict[str, str]], None] | None = None,
    on_text: Callable[[str], None] | None = None,
) -> None:
    """Refuse XML that is malformed or has declarations of its own."""
    parser = expat.ParserCreate()

    def on_doctype(name: str, system: str | None, public: str | None, declares: int) -> None:
        if declares:
            raise source.error(
                "XML entities and other declarations are not read. Remove the DOCTYPE.",
                f"line {parser.CurrentLineNumber}",
            )

    parser.StartDoctypeDeclHandler = on_doctype
    parser.StartElementHandler = on_element
    parser.CharacterDataHandler = on_text
    try:
        while chunk := stream.read(2**22):
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError):
        raise source.error(
            "the XML is cut off or malformed. Save the file again.",
            f"line {parser.CurrentLineNumber}",
        ) from None
