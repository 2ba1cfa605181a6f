"""Has the probe go through a factory's input pipelines, and listens to it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from auditor.core.finding import finding
from auditor.core.observation import Observation
from auditor.core.plan import InputPipeline
from auditor.core.spec import DatasetSpec, FeatureSpec
from auditor.core.text import plural
from auditor.core.vocabulary import Code
from auditor.decode.checks.values import bounds_of
from auditor.decode.factories.listener import Listener
from auditor.decode.factories.shares import Shares
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.probe_process import ProbeProcess
from auditor.storage.tree import Progress

_SECONDS_TO_IMPORT = 300.0


def _bounds(spec: FeatureSpec) -> tuple[float, float] | None:
    least, most = bounds_of(spec)
    bounds = -math.inf if least is None else least, math.inf if most is None else most
    return bounds if spec.values is None else None


def _request(spec: DatasetSpec, pipelines: Sequence[InputPipeline]) -> dict[str, Any]:
    factory = spec.factory
    assert factory
    shared = {"path": spec.path, "world_size": factory.input_pipelines}
    return {
        "code": (factory.module, factory.function, factory.search_path),
        "args": dict(factory.args),
        "batched": factory.batched,
        "repeatable": factory.repeatable,
        "bounds": {each.name: _bounds(each) for each in spec.features},
        "pipelines": [
            {"offered": shared | {"split": each.split, "rank": each.rank}, "steps": each.steps, "limit": each.limit}
            for each in pipelines
        ],
    }


def _listen(process: ProbeProcess, listener: Listener, timeout: float) -> bool:
    """False if the pipeline needs a new process. `timeout` applies once the factory's module has been imported."""
    patience = max(timeout, _SECONDS_TO_IMPORT)
    while True:
        kind, value = process.receive(patience)
        listener.hear(kind, value)
        if kind == "suspects":
            process.send(listener.blame.suspects())
        if kind in ("end", "again"):
            return kind == "end"
        patience = timeout


def _go_through(spec: DatasetSpec, listeners: dict[InputPipeline, Listener], progress: Progress) -> None:
    """One process takes all the pipelines in turn, unless it crashes or hangs.

    They do not run side by side, since each is tuned to fill the machine, and may keep a cache on disk.
    """
    assert spec.factory
    waiting = list(listeners)
    while waiting:
        try:
            with closing(ProbeProcess(spec.factory.python, _request(spec, waiting), progress)) as process:
                while waiting and _listen(process, listeners[waiting[0]], spec.timeout):
                    del waiting[0]
                process.wait()
        except TaskFailed as failure:
            listener = listeners[waiting.pop(0)]
            after = f" after at least {plural(listener.records, 'record')}" if listener.records else ""
            listener.give_up(finding(failure.code, f"The pipeline did not finish{after}: {failure.why}."))


def _repeated(seen: Observation, first: Listener, second: Listener) -> Observation:
    again = second.observation(Shares())
    if not again.complete:
        return replace(seen, complete=False, findings=(*seen.findings, *again.findings), factory=again.factory)
    if first.digest and second.digest and first.digest.digest() == second.digest.digest():
        return seen
    how = "content or order" if again.records == seen.records else f"size ({seen.records} and {again.records} records)"
    message = f"Two passes of the pipeline differ in {how}."
    advice = "Seed every shuffle and random op, or drop `repeatable`."
    return replace(seen, findings=(*seen.findings, finding(Code.NOT_REPEATABLE, message, advice)))


def observe(spec: DatasetSpec, pipelines: Sequence[InputPipeline], progress: Progress) -> list[Observation]:
    assert spec.factory
    repeatable, ranks, shares = spec.factory.repeatable, spec.factory.input_pipelines, defaultdict[str, Shares](Shares)
    firsts = {each: Listener(spec.features, progress, each.rank, ranks, digests=repeatable) for each in pipelines}
    _go_through(spec, firsts, progress)
    seen = {pipeline: listener.observation(shares[pipeline.split]) for pipeline, listener in firsts.items()}
    # In a new process, as a second job would be: it has other hashes, and none of the first one's seeds.
    seconds = {
        each: Listener(None, progress, each.rank, ranks, digests=True)
        for each in pipelines
        if repeatable and seen[each].complete
    }
    _go_through(spec, seconds, progress)
    return [_repeated(seen[each], firsts[each], seconds[each]) if each in seconds else seen[each] for each in pipelines]
