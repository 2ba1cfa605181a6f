"""A difference from the baseline, cut to what a page can show. It can take seconds, so it is cached."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from auditor.core.run import Run, class_name
from auditor.history import comparing
from auditor.history.database import blobs, history
from auditor.history.database.database import Database
from auditor.history.database.rows import Baseline
from auditor.rules.changes import listing_changes

_MOST_FILES_OF_A_KIND, _MOST_ROWS = 25, 20
_LOSSES_FIRST = ("lost", "changed", "renamed", "added")


@dataclass(frozen=True)
class Changes:
    splits: list[dict[str, Any]]  # those that differ first
    file_counts: Mapping[str, int]
    files: list[dict[str, Any]]
    silent: list[str]  # the files that have other bytes under their old size and time


@lru_cache(maxsize=16)
def changes_of(database: Database, baseline: Baseline, run_id: int) -> Changes:
    with database.read() as connection:
        found, run = comparing.against(connection, baseline, run_id), history.run(connection, run_id)
    counts = Counter(each["change"] for each in found["files"])
    silent_first = sorted(found["files"], key=lambda each: not each["silent"])
    of_kinds = ([each for each in silent_first if each["change"] == kind] for kind in _LOSSES_FIRST)
    return Changes(
        sorted((_of_split(each, run) for each in found["splits"]), key=lambda each: not each["differs"]),
        {kind: counts[kind] for kind in _LOSSES_FIRST if counts[kind]},
        [each for files in of_kinds for each in files[:_MOST_FILES_OF_A_KIND]],
        [each["file"] for each in found["files"] if each["silent"]],
    )


def _of_split(split: dict[str, Any], run: Run) -> dict[str, Any]:
    result = next((each for each in run.splits if each.name == split["name"]), None)
    profile = (result.profile if result else None) or {}
    classes = sorted(split["classes"], key=lambda each: -abs(each["after"] - each["before"]))
    moved = [each for each in split["features"] or () if each["drift"]]
    named = [
        each | {"class": class_name(profile.get(each["feature"], {}), each["class"])} for each in classes[:_MOST_ROWS]
    ]
    return split | {
        "differs": bool(split["before"] != split["after"] or classes or moved or split["blanks"]),
        "complete": not result or result.complete,
        "classes": named,
        "more_classes": len(classes) - len(named),
        "features": moved[:_MOST_ROWS],
        "more_features": max(0, len(moved) - _MOST_ROWS),
        "features_compared": None if split["features"] is None else len(split["features"]),
    }


@lru_cache(maxsize=16)
def has_changed_again(database: Database, run_id: int, later_snapshot: str) -> bool:
    """Whether files changed after the run. Cached by the snapshot's digest, which repeats while they are unchanged."""
    with database.read() as connection:
        before = history.snapshot_of(connection, run_id)
        after = blobs.get_snapshot(connection, later_snapshot)
    return bool(before and listing_changes(before, after).changed)
