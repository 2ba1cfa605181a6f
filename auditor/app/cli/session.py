"""Audits datasets one after another on one set of workers, and reports them."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.core.errors import StoreError
from auditor.core.run import Run
from auditor.core.spec import DatasetSpec
from auditor.core.text import storable
from auditor.core.vocabulary import Code, Depth, Status, worst
from auditor.run.engine.pool import Pool

if TYPE_CHECKING:
    from auditor.history.database.database import Database


def _decodes_on_every_core(spec: DatasetSpec) -> bool:
    """Whether the entry names a format that TensorFlow parses, in every worker. Others need it only to count."""
    from auditor.layouts.installed import FORMATS

    stated = FORMATS.built_in.get(spec.format or "")
    return bool(stated and stated.traits.serialized)


def _open_failure(database: "Database", run: Run) -> Run | None:
    """An open failure of the dataset that this run did not resolve, and that repeating this run would not."""
    from auditor.history.copy_status import open_failure

    with suppress(StoreError), database.read() as connection:
        failed = open_failure(connection, run.dataset, run.site)
        is_here = failed and failed.path == storable(run.path)  # a failure at another path gets a finding
        if failed and is_here and (run.status is Status.PASSED or not run.depth.covers(failed.depth)):
            return failed
    return None


@dataclass
class Session:
    given: Given
    depth: Depth
    changed: bool = False
    fail_on: tuple[Code, ...] = ()  # for what is reported. What is stored and mailed follows the entry
    runs: list[Run] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Workers start while this process still imports, and reads the registry.
        self._pool = click.get_current_context().with_resource(closing(Pool(self.given.workers or settings.workers())))
        self.cluster = self.given.cluster or settings.text("CLUSTER")
        if self.depth is Depth.PIPELINE and not self.cluster:
            self._pool.warm("tensorflow")
        self._pool.warm("light", 4 if self.depth is Depth.SCAN and not self.changed else 1)

    def audit(
        self, specs: Sequence[DatasetSpec], database: "Database | None", quietly: bool = False, **how: Any
    ) -> None:
        from auditor.app.cli.progress import progress_bar
        from auditor.app.operations.oneshot import audit_once, executor_for
        from auditor.rules.verdict import stricter
        from auditor.run.control import Control

        if all(spec.factory for spec in specs):
            self._pool.dismiss("tensorflow")
            self._pool.warm("factory", int(self.depth is Depth.PIPELINE))
        elif (
            self.depth is Depth.PIPELINE
            and not (self.cluster or self.changed)
            and any(map(_decodes_on_every_core, specs))
        ):
            self._pool.warm("tensorflow", 2)
        executor = executor_for(self._pool, self.cluster)
        click.get_current_context().call_on_close(executor.close)
        for spec in specs:
            with progress_bar(spec.name, control := Control()):
                run, error = audit_once(
                    spec, self.depth, executor, settings.site(), database, changed=self.changed, control=control, **how
                )
            run = stricter(run, self.fail_on) if self.fail_on else run
            if not quietly:
                self.runs.append(run)
            if not (self.given.json or quietly):
                from auditor.app.report import terminal

                terminal.run(run, flags := self.given.for_this_shell(database))
                if database and run.id and (failed := _open_failure(database, run)):
                    terminal.still_failed(failed, flags)
                click.echo(nl=len(specs) > 1)
            if error:
                self.fail(f"the result for {spec.name} was not recorded: {error}")

    def close(self) -> None:
        self._pool.close()

    def fail(self, message: str) -> None:
        self.errors.append(message)
        options.say(f"auditor: {message}", err=True)

    def finish(self) -> int:
        statuses = [run.status for run in self.runs]
        if self.errors:
            statuses.append(Status.INCONCLUSIVE)
        status = worst(statuses)
        if self.given.json:
            options.print_json(status=status, runs=self.runs, **({"errors": self.errors} if self.errors else {}))
        elif len(self.runs) > 1:
            statuses = [run.status for run in self.runs]
            options.say(
                f"{len(statuses)} datasets: "
                + ", ".join(f"{statuses.count(each)} {each}" for each in Status if each in statuses)
                + "."
            )
        return options.EXIT_CODES[status]
