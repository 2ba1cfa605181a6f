"""One dataset's use of the workers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

from auditor.core.errors import UsageError
from auditor.core.finding import finding
from auditor.core.packed import Packed
from auditor.core.plan import LastPass, Plan
from auditor.core.snapshot import Snapshot
from auditor.core.spec import DatasetSpec
from auditor.core.text import without_credentials
from auditor.run.control import Control
from auditor.run.engine.executor import Executor, T, Task, TaskFailed, Throttle, Watch
from auditor.run.engine.shard_tasks import DialectTask
from auditor.run.engine.tasks import Call, PlanTask, RowsTask
from auditor.storage.tree import Progress


@dataclass(frozen=True)
class Workers:
    spec: DatasetSpec
    executor: Executor
    control: Control = field(default_factory=Control)

    def call(self, task: Task[T]) -> T:
        watch = Watch(self.spec.shown_path, self.spec.timeout, self.control.advance, self.control.cancelled)
        if isinstance(task, DialectTask | RowsTask):  # it may read much, none of which is the audit's progress
            throttle = Throttle(self.spec.max_read_rate) if self.spec.max_read_rate else None
            watch = replace(watch, progress=lambda _: self.control.advance(0), throttle=throttle)
        try:
            return self.executor.run(task, watch)
        except TaskFailed as failure:
            self.control.note(failure)
            raise

    def plan(self, last_pass: Snapshot | None = None, *, deep: bool = False) -> Plan:
        try:
            with ThreadPoolExecutor(1) as meanwhile:
                for files in last_pass.groups() if last_pass else ():
                    if isinstance(files, Packed):  # while the worker lists
                        meanwhile.submit(files.prepare)
                known = LastPass(last_pass.tables, last_pass.selection.scratch_as_data) if last_pass else None
                return self.call(PlanTask(self.spec, known, deep))
        except TaskFailed as failure:
            message = f"{self.spec.shown_path} could not be listed: {failure.why}."
            return Plan(findings=(finding(failure.code, message, "Check the storage."),))


def from_listing(executor: Executor, root: str, work: Callable[[str, Progress], T], timeout: float) -> T:
    """Has a worker go through a folder that the user named. Raises UsageError."""
    try:
        return executor.run(Call(partial(work, root)), Watch(without_credentials(root), timeout))
    except TaskFailed as failure:
        raise UsageError(f"{without_credentials(root)} cannot be listed: {failure.why}.") from None
