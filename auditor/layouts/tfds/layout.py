"""Directories that TensorFlow Datasets prepared. The metadata is read here, since TFDS cannot open older ones."""

import json
from collections import Counter
from dataclasses import replace
from posixpath import join
from types import MappingProxyType
from typing import Any

from auditor.core import names
from auditor.core.limits import MAX_CLASSES
from auditor.core.plan import (
    ClassNames,
    Entry,
    Examples,
    OwnFeatures,
    Plan,
    PromisedBytes,
    Shard,
    SplitPlan,
    feature_key,
)
from auditor.core.text import brief, some
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code
from auditor.layouts import catalog
from auditor.layouts.tfds import versions
from auditor.layouts.tfds.versions import INFO, NAME, SHARD, newest, unfinished_folders, version_folders
from auditor.plan import numbering, stores
from auditor.plan.layout import Claim, Format, OwnDecoder
from auditor.plan.survey import MALFORMED, NoPlan, Survey, invalid

_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_FEATURES = "features.json"
_LABELS = ".labels.txt"
_LONGEST_CLASS_NAME = 200
_USUAL = "tfrecord"
_FRAMING_BYTES = 16  # of each record in the usual format
_CONTAINERS = (_USUAL, "array_record", "parquet")
_MOST_SHARDS = 1_000_000


def _named_as(survey: Survey, entry: Entry) -> str | None:
    named = survey.types.by_name(entry.name)
    return named.name if named else None


def _config(survey: Survey, folder: str, info: dict[str, Any] | None) -> str | None:
    """The config's name, from the folders, since older metadata does not state it."""
    parts = f"{survey.spec.shown_path}/{folder}".rstrip("/").split("/")
    if not info or len(parts) < 3:
        return None
    dataset, config = parts[-3:-1]
    return config if dataset == info.get("name") and config != dataset else None


def _class_names(survey: Survey, files: list[Entry]) -> dict[str, ClassNames]:
    """The class names of each feature, without blank lines, as TFDS reads them."""
    found = {}
    for entry in (each for each in files if each.name.endswith(_LABELS)):
        if (data := survey.read(entry.name)) is not None:
            lines = data.decode("utf-8-sig", "replace").split("\n", 2 * MAX_CLASSES)
            labels = tuple(line.strip()[:_LONGEST_CLASS_NAME] for line in lines if line.strip())
            found[feature_key(names.base(entry.name).removesuffix(_LABELS))] = ClassNames(entry.name, labels)
    return found


def _features(survey: Survey, folder: str) -> str | None:
    name = join(folder, _FEATURES)
    if name not in survey.files or (data := survey.read(name)) is None:
        return None
    with survey.parsing(name):
        described = json.loads(data)
        if not isinstance(described, dict) or not {"pythonClassName", "python_class_name", "type"} & set(described):
            raise invalid(name, "does not describe TFDS features")
        return json.dumps(described)
    return None


def _info(survey: Survey, name: str) -> dict[str, Any] | None:
    if name not in survey.files:
        if not survey.listing.hides(name):
            survey.invalid(name, "is absent; the shards were counted without it")
        return None
    data = survey.read(name)
    if data is not None and not data.strip():
        raise ValueError("it is empty")
    return None if data is None else dict(json.loads(data))


def _container(files: list[Entry]) -> str:
    seen = Counter(match["format"] for entry in files if (match := SHARD.fullmatch(names.base(entry.name))))
    return seen.most_common(1)[0][0] if seen else _USUAL


def _unlisted(survey: Survey, files: list[Entry]) -> tuple[str, list[SplitPlan]]:
    container, splits = _container(files), dict[str, list[Entry]]()
    for entry in files:
        if (match := SHARD.fullmatch(names.base(entry.name))) and match["format"] == container:
            splits.setdefault(match["split"], []).append(entry)
    for name, entries in splits.items():
        numbering.check(survey, survey.spec.split(name), entries)
    return container, [SplitPlan(name, tuple(Shard((each,)) for each in entries)) for name, entries in splits.items()]


def _count(value: Any) -> int:
    if not 0 <= (count := int(value)) < 1 << 62:
        raise ValueError(f"{value} is no count")
    return count


def _promises(split: dict[str, Any], info: dict[str, Any], folder: str, container: str) -> dict[str, int | None]:
    lengths: list[int | None] = [_count(length) for length in list.copy(split.get("shardLengths", []))]
    lengths = lengths or [None] * min(_MOST_SHARDS, _count(split.get("numShards", 0)))
    width, promised = max(5, len(str(len(lengths)))), {}
    for index, length in enumerate(lengths):
        fields = {
            "DATASET": info["name"], "SPLIT": split["name"], "FILEFORMAT": container,
            "SHARD_INDEX": f"{index:0{width}d}", "NUM_SHARDS": f"{len(lengths):0{width}d}",
            "SHARD_X_OF_Y": f"{index:0{width}d}-of-{len(lengths):0{width}d}",
        }  # fmt: skip
        name = split.get("filepathTemplate") or _TEMPLATE
        for key, value in fields.items():
            name = name.replace(f"{{{key}}}", value)
        promised[join(folder, name)] = length
    return promised


def _listed(survey: Survey, folder: str, info: dict[str, Any], files: list[Entry]) -> tuple[str, list[SplitPlan]]:
    further = info.get("alternativeFileFormats", [])
    stored = info.get("fileFormat") or _container([each for each in files if _named_as(survey, each) not in further])
    if stored not in _CONTAINERS:
        raise NoPlan(
            Code.UNREADABLE,
            f"TFDS's file format `{stored}` is not supported.",
            "Set `format: files` to guard the bytes alone.",
        )
    if not info.get("splits"):
        raise ValueError("it lists no splits")
    container, splits = str(stored), []
    promises = [(split, _promises(split, info, folder, container)) for split in info["splits"]]
    for split, promised in promises:
        name = str(split["name"])
        shards = stores.promised_shards(survey, promised, INFO, name)
        numbering.check_count(survey, survey.spec.split(name), promised)
        known = [length for length in promised.values() if length is not None]
        total = sum(known) if known or not promised else split.get("statistics", {}).get("numExamples")
        size = _count(split.get("numBytes", 0)) if len(shards) == len(promised) else 0
        records = None if total is None else _count(total)
        # numBytes is the size of the payloads, or of the files.
        sizes = PromisedBytes(size, size + _FRAMING_BYTES * (records or 0)) if size and container == _USUAL else None
        splits.append(SplitPlan(name, shards, records, sizes))
    return container, splits


def _alternatives(survey: Survey, folder: str, info: dict[str, Any], main: str) -> tuple[Shard, ...]:
    """The shards that hold the same records in other file formats. A copy may omit a whole format."""
    found: list[Shard] = []
    for container in dict.fromkeys(each for each in info.get("alternativeFileFormats", []) if each in _CONTAINERS):
        pairs = (pair for split in info["splits"] for pair in _promises(split, info, folder, container).items())
        promised = {name: length for name, length in pairs if container != main and not survey.selection.excludes(name)}
        if any(name in survey.files for name in promised):
            found += (replace(each, reader=container) for each in stores.promised_shards(survey, promised, INFO, None))
        elif promised:
            survey.report(Code.ODDITY, f"{INFO} also lists the file format {container}, of which there are no files.")
    return tuple(found)


class Tfds(Format):
    name = NAME
    record = "one of a TFRecord, ArrayRecord or Parquet shard"
    traits = Traits(serialized=True, counts_in_metadata=True, title="TFDS")
    counters = ("dataset_info.json",)
    caches = MappingProxyType({"downloads": "TFDS's download cache"})

    def claim(self, survey: Survey) -> Claim:
        return versions.claim(survey)

    def own_decoder(self, description: str) -> OwnDecoder:
        from auditor.layouts.tfds.features import TfdsFeatures

        return TfdsFeatures(description)

    def plan(self, survey: Survey) -> Plan:
        if survey.listing.single_file:
            raise NoPlan(
                Code.AMBIGUOUS, "A TFDS dataset is a folder, but `path` names a file.", "Set `path` to its folder."
            )
        prepared, unfinished = version_folders(survey), unfinished_folders(survey)
        if unfinished and (not prepared or "." in unfinished):
            message = f"The preparation in {some(unfinished)} never finished."
            advice = "Run `download_and_prepare` again."
            survey.report(Code.INCOMPLETE, message, advice, file=unfinished[0])
            return Plan(reader=_USUAL)
        for folder in unfinished:
            survey.report(
                Code.ODDITY, f"{folder} is a preparation that has not finished.", "It was not audited.", file=folder
            )
        filled = {names.folder(name) for name in survey.files} | set(survey.listing.unreadable)
        for folder in (each for each in prepared if each and each not in filled):
            survey.report(Code.ODDITY, f"The version folder {folder} is empty.", file=folder)
        folder = newest(survey, [each for each in prepared if each in filled] or prepared) if prepared else ""
        files = [entry for entry in survey.candidates if names.folder(entry.name) == folder]
        class_names, features = _class_names(survey, files), _features(survey, folder)
        try:
            info = _info(survey, join(folder, INFO))
            container, splits = _listed(survey, folder, info, files) if info is not None else _unlisted(survey, files)
            alternatives = _alternatives(survey, folder, info, container) if info is not None else ()
        except MALFORMED as error:
            survey.invalid(
                join(folder, INFO), f"cannot be understood ({brief(error, 100)}); the shards were counted without it"
            )
            info, alternatives, (container, splits) = None, (), _unlisted(survey, files)
        if info and "fileFormat" in info and join(folder, _FEATURES) not in survey.files:
            message = "features.json is absent, although the TFDS that prepared this writes one."
            survey.report(
                Code.ODDITY, message, "Restore it. Without it, TFDS loads the dataset only through its builder's code."
            )
        for entry in files:  # the marks are ignored for files that are in the plan
            if (kind := _named_as(survey, entry)) == container:
                survey.stray([entry], f"is not listed in {INFO}")
            elif kind in _CONTAINERS:
                survey.foreign[entry.name] = f"is not listed in {INFO}"
        key = "/".join(
            str(part)
            for part in ((info or {}).get("name"), (info or {}).get("configName") or _config(survey, folder, info))
            if part
        )
        published = catalog.entries().get(key)
        same = published if published and info and published.version == info.get("version") else None
        examples = Examples("data", OwnFeatures(NAME, "TFDS", _FEATURES, features) if features else None)
        return Plan(
            tuple(splits),
            container,
            strays=alternatives,
            examples=examples,
            version=folder,
            published=same,
            class_names=class_names,
        )
