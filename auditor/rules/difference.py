"""Compares two states of a dataset: files, counts, classes and features."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from auditor.core.run import Run, class_name
from auditor.core.snapshot import Snapshot, SplitSnapshot
from auditor.rules import drift
from auditor.rules.changes import changes, class_changes, silent_changes

_WORTH_SHOWING = 0.005


def _with_classes(run: Run, split: str) -> dict[str, Any]:
    profile = next((each.profile for each in run.splits if each.name == split), None) or {}
    return {feature: summary for feature, summary in profile.items() if "classes" in summary}


def _class_counts(before: Any, after: Any) -> Sequence[Mapping[str, int]]:
    """Both sides' counts by class. They are keyed by name if the class numbering has changed."""
    lists = [side.get("class_names") for side in (before, after)]
    if not all(lists) or lists[0] == lists[1]:
        return before["classes"], after["classes"]
    counts = Counter[str](), Counter[str]()
    for own, side in zip(counts, (before, after), strict=True):
        for label, count in side["classes"].items():
            own[class_name(side, label)] += count
    return counts


def _classes(
    name: str, old: SplitSnapshot, new: SplitSnapshot, baseline_run: Run, run: Run
) -> Iterator[dict[str, Any]]:
    before, after = _with_classes(baseline_run, name), _with_classes(run, name)
    folders = {label for side in class_changes(old, new) for label in side}  # these matter even when empty
    for feature in before.keys() & after.keys():
        then, now = _class_counts(before[feature], after[feature])
        for label in dict.fromkeys((*then, *now)):
            counts = then.get(label, 0), now.get(label, 0)
            if counts[0] != counts[1] or label in folders:
                yield {"feature": feature, "class": label, "before": counts[0], "after": counts[1]}


def _features(old: SplitSnapshot, new: SplitSnapshot) -> Iterator[dict[str, Any]]:
    """Yields each feature's drift, largest first."""
    for name, after in new.sketches.items():
        before = old.sketches.get(name, after)
        if (before.numbers and after.categories) or (before.categories and after.numbers):
            summary = "it went from numbers to text" if before.numbers else "it went from text to numbers"
            yield {"feature": name, "drift": 1.0, "significant": True, "summary": summary}
    for name, moved in sorted(drift.movements(old.sketches, new.sketches).items(), key=lambda pair: -pair[1].distance):
        yield {
            "feature": name,
            "drift": round(moved.distance, 4),
            "significant": moved.exceeds(0),
            "summary": drift.how(old.sketches[name], new.sketches[name], moved),
        }


def _blanks(old: SplitSnapshot, new: SplitSnapshot) -> Iterator[dict[str, Any]]:
    """Yields the shares of blank records where they differ. A feature that one side lacks is all blank there."""
    for name, sketch in ({**old.sketches, **new.sketches} if old.sketches and new.sketches else {}).items():
        shares = [side.sketches[name].blank_share if name in side.sketches else 1.0 for side in (old, new)]
        if not sketch.feature and abs(shares[0] - shares[1]) >= _WORTH_SHOWING:
            yield {"feature": name, "before": round(shares[0], 4), "after": round(shares[1], 4)}


def difference(before: Snapshot, after: Snapshot, baseline_run: Run, run: Run) -> dict[str, Any]:
    found = changes(before.files().values(), after.files().values())
    files = [("changed", new.name, None) for _, new in found.changed] + [
        ("renamed", new.name, old.name) for old, new in found.renamed
    ]
    files += [("lost", each.name, None) for each in found.lost] + [("added", each.name, None) for each in found.added]
    splits = []
    for name in dict.fromkeys((*before.splits, *after.splits)):
        old, new = (side.splits.get(name, SplitSnapshot((), 0)) for side in (before, after))
        splits.append(
            {
                "name": name,
                "before": old.found,
                "after": new.found,
                "classes": list(_classes(name, old, new, baseline_run, run)),
                "features": list(_features(old, new)) if old.sketches and new.sketches else None,
                "blanks": list(_blanks(old, new)),
            }
        )
    silent = set(silent_changes(before, after) if found.changed or any(before.excluded) else ())
    listed = [{"change": change, "file": name, "was": was, "silent": name in silent} for change, name, was in files]
    return {"splits": splits, "files": listed, "unsettled": list(after.unsettled)}
