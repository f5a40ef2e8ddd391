"""`oddnodes score`: the service's own use cases, on a store that lasts for one run."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter
from rich.console import Console
from rich.progress import Progress

from oddnodes.cli.terminal import show_top_nodes
from oddnodes.cli.uploads import as_options, parse_fields, printable, remarks
from oddnodes.core.detectors.registry import DEFAULT_DETECTOR, DETECTORS
from oddnodes.errors import InvalidInputError
from oddnodes.ingest.report import EdgesRead
from oddnodes.service import graphs, models, resources, score_tables
from oddnodes.service.access import Call, Caller, Role
from oddnodes.service.context import FileFormat, Service
from oddnodes.service.resources import Resource
from oddnodes.service.specs import GraphSpec, parse_model_spec
from oddnodes.service.tasks import run_task
from oddnodes.settings import read_settings

_CALLER = Caller("(command line)", Role.ADMIN)


def score_files(
    files: dict[str, Path], mapping: list[str], detector: str | None, out: Path | None, top: int
) -> None:
    detector = detector or DEFAULT_DETECTOR
    if detector not in DETECTORS:
        raise InvalidInputError(f"--detector is one of {', '.join(DETECTORS)}.")
    if out:
        _check_output(out, files)
    graph_spec = GraphSpec(**parse_fields(mapping).model_dump(exclude_unset=True))
    with TemporaryDirectory(prefix="oddnodes-") as folder:
        places = {"data_dir": Path(folder), "models_dir": Path(folder), "database_url": None}
        service = Service.open(read_settings().model_copy(update=places))
        with graphs.receiving(service) as delivery:
            for part, path in files.items():
                delivery.link(part, path)
            graph = graphs.create(Call(service, _CALLER), graph_spec, delivery)
        try:
            graph = _run(service, graph)
        except InvalidInputError as error:
            options = (f"  {printable(line)}" for line in as_options(error.questions))
            lines = [str(error), "Fields are set with --map FIELD=VALUE.", *options]
            raise InvalidInputError("\n".join(lines)) from error
        model_spec = parse_model_spec({"graph_id": graph.id, "detector": detector})
        model = _run(service, models.create(Call(service, _CALLER), model_spec))
        print(_headline(graph, model))
        show_top_nodes(service, model, top)
        if out:
            _write(service, model, out)


def _check_output(out: Path, files: dict[str, Path]) -> None:
    if out.suffix.lower() not in (".csv", ".parquet", ".html"):
        raise InvalidInputError("--out must end in .csv, .parquet or .html.")
    if not out.parent.is_dir():
        raise InvalidInputError(f"--out: there is no folder {out.parent}.")
    if out.exists() and any(out.samefile(path) for path in files.values()):
        raise InvalidInputError(f"--out would overwrite the input {out}.")


def _run(service: Service, resource: Resource) -> Resource:
    with Progress(console=Console(stderr=True), transient=True) as bar:
        line = bar.add_task("starting", total=1)
        run_task(
            service,
            resource.id,
            0,
            lambda done, stage: bar.update(line, completed=done, description=stage),
        )
    return resources.get_ready(service, resource.kind, resource.id)


def _headline(graph: Resource, model: Resource) -> str:
    lines = ["{nodes:,} nodes, {transactions:,} transfers.".format(**graph.summary)]
    lines += remarks(TypeAdapter(EdgesRead).validate_python(graph.summary["read"]["edges"]))
    metrics = model.summary["metrics"]
    if metrics and metrics["average_precision"] is not None:
        lines.append(
            "Average precision on held-out labels: {average_precision:.3f}"
            " (base rate {base_rate:.3f}).".format(**metrics)
        )
    return "\n".join([*lines, *model.summary["notes"]])


def _write(service: Service, model: Resource, out: Path) -> None:
    if out.suffix.lower() == ".html":
        from oddnodes.reports.model import model_report

        out.write_text(model_report(service, model, linked=False), encoding="utf-8")
        return
    file_format: FileFormat = "csv" if out.suffix.lower() == ".csv" else "parquet"
    scores = score_tables.export(Call(service, _CALLER), "models", model.id, file_format)
    with out.open("wb") as file:
        file.writelines(scores.chunks)
