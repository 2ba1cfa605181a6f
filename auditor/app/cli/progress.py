"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from auditor.core.text import printable
from auditor.run.control import Control


@contextmanager
def progress_bar(name: str, control: Control) -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console, RenderableType

    class Bar(progress.Progress):
        def get_renderables(self) -> Iterable[RenderableType]:
            """Rich calls this from its own thread, before each refresh."""
            for task in self.task_ids:
                self.update(task, total=control.total or None, completed=min(control.done, control.total))
            return super().get_renderables()

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    with Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        bar.add_task(printable(name)[-40:], total=None)
        yield
