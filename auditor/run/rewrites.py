"""Under `append`, compares each file that was written again with what it was, and hashes the rows of new ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from posixpath import basename, splitext

from auditor.core.finding import Finding, finding
from auditor.core.packed import column
from auditor.core.plan import Entry, Shard
from auditor.core.rewrites import IN_PLACE, Rewrite, RowsRequest, of_blank_chunk, rows_key
from auditor.core.snapshot import Snapshot
from auditor.core.vocabulary import Code, Severity
from auditor.rules import arrays
from auditor.rules.evidence import Evidence
from auditor.rules.tables import is_bookkeeping
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import RowsTask
from auditor.run.workers import Workers

_FILES_PER_TASK = 256


def _stem(name: str) -> str:
    return splitext(basename(name))[0]


class _Requests:
    """Requests for the files that may be rewritten. `old` has their baseline states, and `read` their current ones."""

    def __init__(self, evidence: Evidence, stored: Mapping[str, bytes]) -> None:
        plan, baseline = evidence.plan, evidence.baseline or Snapshot()
        self._plan, self._stored, self._free = plan, stored, {*plan.counters, *evidence.undue, *evidence.unsettled}
        self._lists = {state.name for state in plan.metadata}
        self._was_unfilled = set(baseline.unfilled)
        names = (name for split in plan.splits for shard in split.shards for name in column(shard.files, "name"))
        self._were_blank = arrays.filled_in(baseline, names, plan.arrays)
        self._unfilled = {*plan.unfilled, *self._was_unfilled, *self._were_blank}
        seen, old, self._shards = list(evidence.outside.values()), list(baseline.supporting), list(plan.supporting)
        if self._unfilled:
            seen += (each for own in evidence.observations.values() for each in own)
            old += (each for each in baseline.files().values() if each.name in self._was_unfilled)
            self._shards = plan.shards()
        self._supporting = {name for shard in plan.supporting for name in column(shard.files, "name")}
        read = (*plan.metadata, *(state for each in seen for state in each.files))
        self.read = {each.name: each for each in read if each.name in self._supporting or each.name in self._unfilled}
        self.old = {each.name: each for each in old if each.digest}

    @cached_property
    def _stems_of_records(self) -> set[str]:
        shards = (shard for split in self._plan.splits for shard in split.shards)
        return {_stem(name) for shard in shards for name in column(shard.files, "name")}

    def _has_rows(self, name: str) -> bool:
        """Whether to hash a file's rows. Appends do not rewrite bookkeeping, or files named after a record file."""
        if name in self._unfilled:
            return True
        return not (is_bookkeeping(name, self._plan.tables) or _stem(name) in self._stems_of_records)

    def _request(self, shard: Shard, entry: Entry) -> RowsRequest | None:
        now = self.read[entry.name]
        if bounds := self._were_blank.get(now.name):
            return RowsRequest(replace(shard, files=(entry,)), False, True, of_blank_chunk(bounds))
        old = old if (old := self.old.get(now.name)) and old.digest != now.digest else None
        old_rows = self._stored.get(rows_key(old)) if old else None
        if old_rows is None and not (self._has_rows(now.name) and (old or rows_key(now) not in self._stored)):
            return None
        return RowsRequest(replace(shard, files=(entry,)), now.name in self._lists, bool(old), old_rows)

    def changed(self) -> Iterator[str]:
        differing = (name for name, now in self.read.items() if self.old.get(name, now).digest != now.digest)
        return (name for name in differing if name not in self._free)

    @cached_property
    def _old_hashes(self) -> dict[str, bytes]:
        return {name: self._stored.get(rows_key(state), b"") for name, state in self.old.items()}

    def left_behind(self, name: str, rewrite: Rewrite) -> str | None:
        """If this file's rows have moved, returns another file with as many rows that are identified by position."""
        if not (rewrite.rows and rewrite.rows.have_moved):
            return None
        hashes = self._old_hashes
        alike = (other for other, own in hashes.items() if len(own) == len(hashes[name]) and own[:1] == IN_PLACE)
        return next((other for other in alike if other != name), None)

    def __iter__(self) -> Iterator[RowsRequest]:
        wanted = self.read.keys() - self._free
        asked = (self._request(shard, each) for shard in self._shards for each in shard.files if each.name in wanted)
        return filter(None, asked)


def _answers(evidence: Evidence, workers: Workers, requests: Sequence[RowsRequest]) -> Sequence[Rewrite | Finding]:
    try:
        return workers.call(RowsTask(evidence.plan.root, str(evidence.plan.format), tuple(requests)))
    except TaskFailed as failure:
        if len(requests) > 1:  # to find the one that is to blame
            return [answer for each in requests for answer in _answers(evidence, workers, [each])]
        name = requests[0].shard.name
        return [finding(failure.code, f"{name} was not compared with the baseline: {failure.why}.", file=name)]


def with_rewrites(
    evidence: Evidence, workers: Workers, stored: Mapping[str, bytes]
) -> tuple[Evidence, dict[str, bytes]]:
    """Adds the rewrites to the evidence. Also returns the row hashes to keep: the current and the baseline's."""
    wanted = _Requests(evidence, stored)
    requests, findings = list(wanted), list(evidence.findings)
    without_rows = set(wanted.changed()).difference(each.shard.name for each in requests)
    rewrites = dict.fromkeys(without_rows, Rewrite())
    keys = map(rows_key, (*wanted.old.values(), *wanted.read.values()))
    hashes = {key: stored[key] for key in keys if key in stored}
    for start in range(0, len(requests), _FILES_PER_TASK):
        batch = requests[start : start + _FILES_PER_TASK]
        for request, answer in zip(batch, _answers(evidence, workers, batch), strict=True):
            name = request.shard.name
            if isinstance(answer, Rewrite):
                hashes |= {rows_key(wanted.read[name]): answer.rows.hashes} if answer.rows else {}
                if request.has_changed:
                    rewrites[name] = answer._replace(left_behind=wanted.left_behind(name, answer))
            elif request.has_changed:
                findings.append(_of_a_writer(answer) if answer.code is Code.CHANGED_WHILE_READING else answer)
    return replace(evidence, rewrites=rewrites, findings=findings), hashes


def _of_a_writer(found: Finding) -> Finding:
    """Makes "changed while reading" a warning. The baseline keeps the old state, so the next run compares it."""
    return replace(found, code=Code.ODDITY, severity=Severity.WARNING)
