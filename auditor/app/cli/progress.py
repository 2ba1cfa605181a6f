"""A progress bar on standard error, when that is a terminal."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from auditor.core.text import printable
from auditor.run.control import Control

Follow = Callable[[str, Control], None]


@contextmanager
def progress_bar() -> Iterator[Follow]:
    """Yields a function that makes the bar follow a run."""
    if not sys.stderr.isatty():
        yield lambda name, control: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    bar = progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    current: dict[progress.TaskID, Control] = {}
    lock, stop = threading.Lock(), threading.Event()

    def follow(name: str, control: Control) -> None:
        with lock:
            for task in current:
                bar.remove_task(task)
            current.clear()
            current[bar.add_task(printable(name)[-40:], total=None)] = control

    def refresh() -> None:
        while not stop.wait(0.1):
            with lock:
                for task, control in current.items():
                    bar.update(task, total=control.total or None, completed=min(control.done, control.total))

    with bar:
        threading.Thread(target=refresh, daemon=True).start()
        try:
            yield follow
        finally:
            stop.set()
