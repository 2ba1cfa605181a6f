import threading
from contextlib import nullcontext

from auditor.run.engine.shard_tasks import CheckTask, ReadTask

_TENSORFLOW = threading.Lock()  # a traced pipeline serves one task at a time, as a worker does


class InProcess:
    """Runs tasks here, where a test can stand between them and the disk."""

    def __init__(self, before_read=lambda: None):
        self.reads, self._before_read = [], before_read

    def width(self, kind):
        return 1

    def preparing(self):
        pass

    def opening(self, name):
        pass

    def progress(self, size):
        if self.reads:
            self._before_read()

    def run(self, task, watch):
        self.reads += [task] if isinstance(task, ReadTask | CheckTask) else []
        with _TENSORFLOW if task.kind == "tensorflow" else nullcontext():
            return task.run(self)
