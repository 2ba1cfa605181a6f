"""What other datasets have to do with a failure: they may share its files through links, or hold their old bytes."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress, islice

from auditor.core.run import GoodFile, Outcome, RealFile
from auditor.core.snapshot import FileState, PassedFile
from auditor.core.text import without_credentials
from auditor.core.vocabulary import Code, Severity
from auditor.rules.changes import is_silent
from auditor.rules.evidence import Evidence
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call
from auditor.run.workers import Workers
from auditor.storage import links
from auditor.storage.locations import is_remote

Search = Callable[[Collection[str]], Iterable[PassedFile]]
"""Finds the files that have these digests."""
_MOST_FILES, _MOST_SOURCES = 20, 4
_OF_LOST_BYTES = (Code.FILE_EMPTY, Code.FILE_TRUNCATED, Code.FILE_CORRUPT, Code.NOT_DATA)
_RSYNC = ("rsync", "--ignore-times", "--copy-links", "--protect-args", "--")


def with_real_files(outcome: Outcome, evidence: Evidence, workers: Workers) -> Outcome:
    root, findings = evidence.plan.root, outcome.every_finding or outcome.run.findings
    names = sorted({each.file for each in findings if each.file and each.severity is Severity.ERROR})
    if not (root and names) or is_remote(root):
        return outcome
    try:
        paths = workers.call(Call(partial(links.real_paths, root, names)))
    except TaskFailed:
        return outcome
    states = {name: (each.size, each.mtime_ns) for name, each in outcome.snapshot.named(set(names)).items()}
    files = (RealFile(path, *states.get(name, ())) for name, path in zip(names, paths, strict=True))
    return replace(outcome, real_files=tuple(files))


def _to_restore(outcome: Outcome, evidence: Evidence) -> Iterator[FileState]:
    """The baseline's files that are lost or damaged. One that may hold new work is not among them."""
    named = set(outcome.damaged)
    before, now = evidence.baseline.named(named) if evidence.baseline else {}, outcome.snapshot.named(named)
    broken = {each.file for each in outcome.run.findings if each.code in _OF_LOST_BYTES}
    for name, old in sorted(before.items()):
        new = now.get(name)
        is_broken = name in broken and new and new.digest != old.digest and new.size <= old.size
        if old.digest and old.size and (not new or is_broken or is_silent(old, new)):
            yield old


def _command(source: PassedFile, target: str, site: str, *, is_lost: bool) -> str | None:
    """Takes a site's name for its host's."""
    if is_remote(source.path) or is_remote(target):
        return None
    words = ["cp", source.path] if source.site == site else [*_RSYNC, f"{source.site}:{source.path}"]
    first = f"{shlex.join(['mkdir', '-p', os.path.dirname(target)])} && " if is_lost else ""
    return first + shlex.join([*words, target])


def _can_be_copied(pairs: Sequence[tuple[str, PassedFile]], site: str, workers: Workers) -> Iterator[bool]:
    """For each target and source. One at this site must be as it was, and no other name of the damaged file."""
    here = {source.path for _, source in pairs if source.site == site and not is_remote(source.path)}
    paths, found = here.union(target for target, _ in pairs if not is_remote(target)), {}
    with suppress(TaskFailed):
        found = workers.call(Call(partial(links.statuses, paths))) if here else {}
    for target, source in pairs:
        theirs, ours = found.get(source.path), found.get(target)
        if source.site != site or source.path not in here:
            yield True
        elif not theirs or (ours and os.path.samestat(theirs, ours)):
            yield False
        else:
            yield (theirs.st_size, theirs.st_mtime_ns) == (source.state.size, source.state.mtime_ns)


def with_good_files(outcome: Outcome, evidence: Evidence, workers: Workers, search: Search) -> Outcome:
    run, root = outcome.run, without_credentials(evidence.plan.root)
    if not (wanted := list(islice(_to_restore(outcome, evidence), _MOST_FILES))):
        return outcome
    found = search({str(each.digest) for each in wanted})
    others = (each for each in found if (each.dataset, each.site) != (run.dataset, run.site))
    nearest_first = sorted(others, key=lambda each: each.site != run.site)
    targets = {os.path.join(root, each.name): each for each in wanted}
    pairs = [
        (target, source)
        for target, old in targets.items()
        for source in islice((each for each in nearest_first if each.state.digest == old.digest), _MOST_SOURCES)
    ]
    present, good = outcome.snapshot.named({each.name for each in wanted}), []
    for target, source in compress(pairs, _can_be_copied(pairs, run.site, workers)):
        name = targets[target].name
        command = _command(source, target, run.site, is_lost=name not in present)
        good.append(GoodFile(name, source.dataset, source.site, source.path, command))
    return replace(outcome, good_files=tuple(good))
