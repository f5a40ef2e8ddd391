"""A progress bar, where there is someone to see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from rich.console import Console
from rich.progress import Progress as Bar

from oddnodes.core.types import Progress, no_progress


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress]:
    console = Console(stderr=True)
    can_show = find_spec("ipywidgets") if console.is_jupyter else console.is_interactive
    if not (wanted and can_show):
        yield no_progress
        return
    with Bar(console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        line = bar.add_task("starting", total=1)
        yield lambda done, stage: bar.update(line, completed=done, description=stage)
