"""What other datasets have to do with a failure: they may share its files through links, or hold their old bytes."""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from auditor.core.run import GoodFile, Outcome, RealFile
from auditor.core.snapshot import FileState, Held
from auditor.core.text import without_credentials
from auditor.core.vocabulary import DAMAGE, Cause, Code, Severity
from auditor.rules.changes import is_silent
from auditor.rules.evidence import Evidence
from auditor.run.engine.executor import TaskFailed
from auditor.run.engine.tasks import Call
from auditor.run.workers import Workers
from auditor.storage import links
from auditor.storage.locations import is_remote

Search = Callable[[Collection[str]], Iterable[Held]]
"""Finds the files that have these digests."""
_MOST_FILES, _MOST_SOURCES = 20, 4


def with_real_files(outcome: Outcome, evidence: Evidence, workers: Workers) -> Outcome:
    errors = (each for each in outcome.every_finding or outcome.run.findings if each.severity is Severity.ERROR)
    if is_remote(root := evidence.plan.root) or not (
        root and (names := sorted({each.file for each in errors if each.file}))
    ):
        return outcome
    with suppress(TaskFailed):
        paths, states = workers.call(Call(partial(links.real_paths, root, names))), outcome.snapshot.named(set(names))
        files = (
            RealFile(path, *states[name][1:3] if name in states else ())
            for name, path in zip(names, paths, strict=True)
        )
        return replace(outcome, real_files=tuple(files))
    return outcome


def _to_restore(outcome: Outcome, evidence: Evidence) -> Iterator[FileState]:
    """The baseline's files that are lost or damaged. One that may hold new work is not among them."""
    named = set(outcome.damaged)
    before, now = evidence.baseline.named(named) if evidence.baseline else {}, outcome.snapshot.named(named)
    broken = {each.file for each in outcome.run.findings if each.code in (*DAMAGE, Code.FILE_EMPTY)}
    for name, old in sorted(before.items()):
        if not (new := now.get(name)):
            yield old
        elif outcome.run.cause is Cause.DAMAGED and new.digest != old.digest and not evidence.only_grew(old):
            if name in broken or is_silent(old, new):
                yield old


def _command(source: Held, target: str, site: str, *, is_lost: bool) -> str | None:
    """Takes a site's name for its host's."""
    if is_remote(source.path) or is_remote(target):
        return None
    words = ["cp", source.path, target]
    if source.site != site:
        words = [
            "rsync",
            "--ignore-times",
            "--copy-links",
            "--protect-args",
            "--",
            f"{source.site}:{source.path}",
            target,
        ]
    return (f"{shlex.join(['mkdir', '-p', os.path.dirname(target)])} && " if is_lost else "") + shlex.join(words)


def with_good_files(outcome: Outcome, evidence: Evidence, workers: Workers, search: Search) -> Outcome:
    run, root = outcome.run, without_credentials(evidence.plan.root)
    if not (
        wanted := list(
            islice((each for each in _to_restore(outcome, evidence) if each.digest and each.size), _MOST_FILES)
        )
    ):
        return outcome
    others = (each for each in search({str(each.digest) for each in wanted}) if each[:2] != (run.dataset, run.site))
    held = sorted(others, key=lambda each: each.site != run.site)
    pairs = [
        (old.name, os.path.join(root, old.name), source)
        for old in wanted
        for source in islice((each for each in held if each.state.digest == old.digest), _MOST_SOURCES)
    ]
    here = {source for _, _, source in pairs if source.site == run.site and not is_remote(source.path)}
    try:
        paths = {each.path for each in here} | {target for _, target, _ in pairs if not is_remote(target)}
        found = workers.call(Call(partial(links.statuses, paths))) if paths else {}
    except TaskFailed:
        return outcome

    def is_of_use(source: Held, target: str) -> bool:
        """A file at this site must be as it was, and no other name of the damaged one."""
        if source not in here:
            return True
        theirs, ours = found.get(source.path), found.get(target)
        is_as_it_was = theirs and (theirs.st_size, theirs.st_mtime_ns) == source.state[1:3]
        return bool(theirs and is_as_it_was and not (ours and os.path.samestat(theirs, ours)))

    present = outcome.snapshot.named({each.name for each in wanted})
    good = (
        GoodFile(
            name,
            source.dataset,
            source.site,
            source.path,
            _command(source, target, run.site, is_lost=name not in present),
        )
        for name, target, source in pairs
        if is_of_use(source, target)
    )
    return replace(outcome, good_files=tuple(good))
