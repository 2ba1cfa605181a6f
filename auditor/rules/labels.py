"""Summarizes a split's labels, and compares class lists with each other and with the baseline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from auditor.core.damage import RESTORE_IF_UNMEANT
from auditor.core.finding import Finding, finding
from auditor.core.labels import Labels
from auditor.core.plan import SplitPlan
from auditor.core.splits import SPLIT_WORD, is_training, may_lack_labels
from auditor.core.text import plural, quoted, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence


def _of_split(evidence: Evidence, split: SplitPlan) -> list[Labels]:
    own = (seen for shard, seen in evidence.label_shards() if split.name in shard.splits)
    return [seen.labels for seen in own if seen.labels]


def profile_of(evidence: Evidence, split: SplitPlan) -> dict[str, Any]:
    labels, counts = _of_split(evidence, split), defaultdict[str, Counter[str]](Counter)
    for each in labels:
        for feature, classes in each.counts.items():
            counts[feature].update(classes)
    profile: dict[str, Any] = {}
    for feature, counted in counts.items():
        named = {name: count for name, count in sorted(counted.items()) if name}
        profile[feature] = {"count": counted.total()} | ({"classes": named} if named else {})
    labelled = [each.labelled for each in labels if each.labelled is not None]
    if labelled and (images := sum(len(shard.files) for shard in split.shards)):
        backgrounds = max(0, images - sum(labelled))
        profile["backgrounds"] = {"count": backgrounds, "share": round(backgrounds / images, 6)}
    return profile


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield from _blemishes(evidence)
    for split in evidence.splits():
        yield from _unlabelled(evidence, split)
    if evidence.spec.settings.get("classes") != "independent":
        yield from _between_files(evidence)


def _blemishes(evidence: Evidence) -> Iterator[Finding]:
    firsts: dict[tuple[str | None, str], Finding] = {}
    for shard, seen in evidence.label_shards():
        for kind, found in seen.labels.blemishes.items() if seen.labels else ():
            first = firsts.get((shard.split, kind), replace(found, split=shard.split, count=0))
            firsts[shard.split, kind] = replace(first, count=first.count + found.count)
    yield from firsts.values()


def _totals(evidence: Evidence, split: SplitPlan) -> dict[str, int]:
    profile = profile_of(evidence, split)
    return {feature: summary["count"] for feature, summary in profile.items() if feature != "backgrounds"}


def _unlabelled(evidence: Evidence, split: SplitPlan) -> Iterator[Finding]:
    """Reports label files that are all empty, as after a failed conversion. Captions do not make up for boxes."""
    own = [(shard, seen) for shard, seen in evidence.label_shards() if split.name in shard.splits]
    if not (own and split.shards) or may_lack_labels(split.name) or any(seen.findings for _, seen in own):
        return
    totals = _totals(evidence, split)
    elsewhere = {feature for each in evidence.splits() for feature, count in _totals(evidence, each).items() if count}
    for feature in [each for each, count in totals.items() if not count] if totals else sorted(elsewhere)[:1]:
        if feature in elsewhere or not any(totals.values()):
            meant = [shard for shard, seen in own if seen.labels and feature in seen.labels.counts] or [own[0][0]]
            files = [entry for shard in meant for entry in shard.files]
            message = (
                f"There are no {feature} in the split's {plural(len(files), 'label file')}, such as {files[0].name}."
            )
            severity = Severity.ERROR if is_training(split.name) else Severity.WARNING
            yield finding(
                Code.ANNOTATION_INVALID,
                message,
                "Export them again.",
                split=split.name,
                file=files[0].name,
                severity=severity,
            )


def _difference(before: Sequence[str], after: Sequence[str], words: tuple[str, str]) -> str:
    sides = zip(words, (set(before) - set(after), set(after) - set(before)), (before, after), strict=True)
    return "; ".join(f"{word} {some(quoted(n) for n in side if n in only)}" for word, only, side in sides if only)


def _between_files(evidence: Evidence) -> Iterator[Finding]:
    """Compares class lists of files whose names differ only in a split word. Omitting a class is only a warning."""
    firsts: dict[str, tuple[str, tuple[str, ...]]] = {}
    for file, classes in evidence.class_lists_of_labels().items():
        first, usual = firsts.setdefault(re.sub(SPLIT_WORD, "", file), (file, classes))
        if how := _difference(usual, classes, ("only the first has", "only the second has")):
            apart = [each.partition(": ")[::2] for each in set(usual) ^ set(classes)]
            conflict = any(len(set(part)) < len(apart) for part in zip(*apart, strict=True))
            yield finding(
                Code.CLASSES_MISMATCH,
                f"The classes of {first} and {file} differ: {how}.",
                "Make them equal, or set `classes: independent`.",
                file=file,
                severity=Severity.ERROR if conflict else Severity.WARNING,
            )


def against_baseline(evidence: Evidence) -> Iterator[Finding]:
    before = evidence.baseline.labels.class_lists if evidence.baseline and evidence.baseline.labels else {}
    for file, classes in evidence.class_lists().items():
        if how := _difference(before.get(file, classes), classes, ("lost", "new:")):
            message = f"The classes in {file} differ from the baseline's: {how}."
            yield finding(Code.CLASSES_MISMATCH, message, RESTORE_IF_UNMEANT, file=file)
