"""What the sizes of raw lidar sweeps promise. They have no header, so only their siblings and labels tell."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from auditor.core import names
from auditor.core.damage import RESTORE, Damage
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry
from auditor.core.vocabulary import Code
from auditor.plan.survey import MALFORMED, Survey
from auditor.readers.compression import content_of
from auditor.readers.text.json_stream import JsonStream
from auditor.storage.stream import open_stream

_SWEEP, _LABELS = re.compile(f"(?:{names.SWEEP})$"), re.compile(f"{names.SWEEP_LABELS}$")
_VALUE_BYTES = 4
_OF_KITTI, _OF_NUSCENES = 16, 20
_POINT_BYTES = (_OF_KITTI, _OF_NUSCENES, 24, 28, 12)  # other data in KITTI's folders has more values, or fewer


def check(survey: Survey) -> None:
    folders = defaultdict[str, list[Entry]](list)
    for entry in _guarded(survey, survey.ending_in(".bin"), _SWEEP):
        folders[names.folder(entry.name)].append(entry)
    points = {name: count for sweeps in folders.values() for name, count in _points(survey, sweeps)}
    for labels, sweep, label_bytes in (*_of_kitti(survey, folders), *_of_nuscenes(survey)) if points else ():
        if labels.size % label_bytes:
            _report_cut(survey, labels, "a label")
        elif sweep in points and labels.size != points[sweep] * label_bytes:
            fact = f"{labels.name} labels {labels.size // label_bytes} points, but {sweep} has {points[sweep]}."
            survey.report(Code.ANNOTATION_INVALID, fact, "Restore the one that was cut or replaced.", file=labels.name)


def _guarded(survey: Survey, candidates: Sequence[str], ending: re.Pattern[str]) -> Iterator[Entry]:
    root = survey.spec.shown_path.rstrip("/")  # it may be the folder velodyne
    root = names.folder(root) if survey.listing.single_file else root
    fitting = (name for name in candidates if ending.search(f"{root}/{name}") and not survey.is_opaque(name))
    entries = (survey.files[name] for name in fitting if survey.selection.takes(name, as_data=False))
    return (each for each in entries if each.kind == "file")


def _points(survey: Survey, sweeps: list[Entry]) -> Iterator[tuple[str, int]]:
    """The number of points in each whole sweep of one folder. A point has the size that fits the most of them."""
    sweeps = [each for each in sweeps if each.size]
    sizes = (_OF_NUSCENES,) if sweeps and sweeps[0].name.endswith(".pcd.bin") else _POINT_BYTES
    size = max(sizes, key=lambda size: sum(not each.size % size for each in sweeps))
    for each in sweeps:
        if each.size % size:
            _report_cut(survey, each, f"a point of {size} bytes")
        else:
            yield each.name, each.size // size


def _report_cut(survey: Survey, entry: Entry, inside: str) -> None:
    fact = f"{entry.name} ends at byte {entry.size}, inside {inside}."
    survey.report(Code.FILE_TRUNCATED, fact, RESTORE, file=entry.name, offset=entry.size)


def _of_kitti(survey: Survey, folders: dict[str, list[Entry]]) -> Iterator[tuple[Entry, str, int]]:
    """Each file of labels, its sweep, and the bytes of a label. Reports either that is missing among the others."""
    labelled = defaultdict[str, set[str]](set)
    for labels in _guarded(survey, survey.ending_in(".label") if folders else (), _LABELS):
        folder = f"{names.folder(labels.name).removesuffix('labels')}velodyne"
        sweep = f"{folder}/{names.bare_stem(labels.name)}.bin"
        labelled[folder].add(sweep)
        if folder in folders and sweep not in survey.files and not survey.selection.excludes(sweep):
            survey.missing(sweep, labels.name, None)
        yield labels, sweep, _VALUE_BYTES
    for folder, with_labels in labelled.items():
        if folder not in folders and not survey.inside(folder) and not survey.selection.excludes(min(with_labels)):
            fact = f"{folder} has no sweeps, although there are labels for {len(with_labels)}."
            survey.report(Code.ODDITY, fact, "Restore it, unless it was left out on purpose.", file=folder)
        lacking = [each.name for each in folders.get(folder, ()) if each.name not in with_labels]
        for sweep in lacking if 3 * len(lacking) <= len(with_labels) else ():  # or else only some frames are labelled
            name = f"{folder.removesuffix('velodyne')}labels/{names.bare_stem(sweep)}.label"
            if name not in survey.files and not survey.selection.excludes(name):
                survey.missing(name, sweep, None)


def _of_nuscenes(survey: Survey) -> Iterator[tuple[Entry, str, int]]:
    """Two tables tie labels to sweeps. A download may hold only some of either."""
    for table in (each for each in survey.ending_in("lidarseg.json") if names.base(each) == "lidarseg.json"):
        version = table.removesuffix("lidarseg.json")
        root = version.rstrip("/").removesuffix(names.base(version.rstrip("/")))
        with suppress(Damage, Unreadable, *MALFORMED):  # their own check reports that
            files = {row["sample_data_token"]: root + row["filename"] for row in _rows(survey, table)}
            for row in _rows(survey, f"{version}sample_data.json"):
                if (labels := survey.files.get(files.get(row["token"], ""))) and not survey.selection.excludes(
                    labels.name
                ):
                    yield labels, root + row["filename"], 1


def _rows(survey: Survey, table: str) -> Iterator[Any]:
    if survey.files[table].kind == "file":
        with open_stream(survey.tree, survey.files[table], lambda _: survey.progress(0)) as stream:
            yield from JsonStream(content_of(stream)).items()
