"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from oddnodes.errors import OddnodesError

if TYPE_CHECKING:
    from oddnodes.service.context import Service
    from oddnodes.settings import Settings

Edges = Annotated[
    list[Path],
    typer.Argument(exists=True, dir_okay=False, help="The transfers, in one file or several."),
]
NodeFile = Annotated[Path | None, typer.Option(exists=True, dir_okay=False)]
Fields = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="FIELD=VALUE", help="An upload field, such as weight=paid."),
]

cli = typer.Typer(
    help="Which accounts in a transaction graph deserve a look, and why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
keys = typer.Typer(help="Manage API keys.", no_args_is_help=True)
cli.add_typer(keys, name="keys")


def main() -> None:
    # By default OpenMP's threads spin so long that two fits at once are each 30 times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    try:
        cli()
    except (OddnodesError, OSError) as error:
        sys.exit(f"Error: {error}")


def _open_service() -> "Service":
    from oddnodes.service.context import Service

    return Service.open(_settings())


def _settings() -> "Settings":
    from oddnodes.settings import read_settings

    os.umask(0o077)  # whatever is stored is for its owner alone
    return read_settings()


@cli.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Monitor an invented bank.")] = False,
    worker: Annotated[bool, typer.Option(help="Run jobs in this process too.")] = True,
) -> None:
    """Run the API."""
    from oddnodes.cli.serving import serve_api

    serve_api(_open_service(), host, port, demo=demo, work=worker)


@cli.command()
def worker() -> None:
    """Run jobs, without the API."""
    from oddnodes.cli.serving import work

    work(_open_service())


@cli.command()
def recover(worker: Annotated[str, typer.Argument(help="Its ODDNODES_WORKER_ID.")]) -> None:
    """Hand a dead worker's jobs to the others."""
    from oddnodes.jobs import queue

    print(f"Tasks put back in the queue: {queue.recover(_open_service(), worker)}")


@cli.command()
def backup(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Copy everything that is stored, while the service runs."""
    from oddnodes.service.faults import storage_errors
    from oddnodes.service.operations import back_up

    with storage_errors():
        made = back_up(_settings(), folder)
    print(f"Resources in {folder}: {made.resources:,}. The database is {made.database}")
    if made.damaged:
        sys.exit(f"Error: these had a missing or damaged file already: {', '.join(made.damaged)}")


@cli.command()
def move_to_bucket() -> None:
    """Move the stored files into ODDNODES_STORAGE_URL, while the service is stopped."""
    from oddnodes.service import operations

    settings = _settings()
    moved = operations.move_to_bucket(settings)
    print(f"Files moved to {settings.storage_url}: {moved.files:,}, of {moved.size:,} bytes.")
    if moved.incomplete:
        sys.exit(f"Error: these had a missing file already: {', '.join(moved.incomplete)}")


@cli.command()
def inspect(
    edges: Edges,
    features: NodeFile = None,
    labels: NodeFile = None,
    mapping: Fields = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the API answers.")] = False,
) -> None:
    """Show how files would be read, and every field that they need."""
    from oddnodes.cli.inspecting import inspect_files
    from oddnodes.cli.uploads import files_by_part

    inspect_files(files_by_part(edges, features, labels), mapping or [], as_json)


@cli.command()
def score(
    edges: Edges,
    features: NodeFile = None,
    labels: NodeFile = None,
    detector: Annotated[
        str | None,
        typer.Option(
            help="timeline, fusion, gloda, dnoda, cna, hybrid or oddball. By default, timeline on"
            " enough dated transfers with few labels or none, else fusion."
        ),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A model option, such as step_seconds=3600."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A .csv, .parquet or .html file to write.")
    ] = None,
    mapping: Fields = None,
    top: Annotated[int, typer.Option(min=0, max=1000, help="Nodes to show.")] = 10,
) -> None:
    """Score the nodes of an edge list in one go, with no server."""
    from oddnodes.cli.one_shot import score_files
    from oddnodes.cli.uploads import files_by_part

    files = files_by_part(edges, features, labels)
    score_files(files, mapping or [], detector, option or [], out, top)


@keys.command("add")
def add_key(
    name: str,
    role: Annotated[
        Literal["score", "analyst", "admin"],
        typer.Option(help="`score` makes scoring calls; `analyst` also reads; `admin` does all."),
    ] = "score",
) -> None:
    """Make a key and print it, this once."""
    from oddnodes.service.access import Role
    from oddnodes.service.keys import add

    print(add(_open_service(), name, Role(role)))


@keys.command("list")
def list_keys() -> None:
    """Show each key's name, role and dates."""
    from oddnodes.service.keys import list_all

    for key in list_all(_settings()):
        revoked = f"\trevoked {key.revoked_at[:19]}" if key.revoked_at else ""
        print(f"{key.name}\t{key.role}\tcreated {key.created_at[:19]}{revoked}")


@keys.command("revoke")
def revoke_key(name: str) -> None:
    """Refuse a key from now on, on every server."""
    from oddnodes.service.keys import revoke

    revoke(_open_service(), name)
