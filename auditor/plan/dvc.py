"""The hashes that DVC keeps: in .dvc files and dvc.lock, and in its cache's listings of directories."""

import configparser
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from posixpath import join, normpath
from typing import Any, NamedTuple

import yaml

from auditor.core import names
from auditor.core.errors import Unreadable
from auditor.core.plan import OwnChecksum, Plan
from auditor.core.text import plural
from auditor.core.vocabulary import Code, Severity
from auditor.plan.survey import MALFORMED, Survey
from auditor.storage.digests import DVC_TEXT
from auditor.storage.locations import tree_at
from auditor.storage.stream import read_metadata
from auditor.storage.tree import Tree

_LOCK, _STAGES, _OWN_FOLDER = "dvc.lock", "dvc.yaml", ".dvc"
_ADVICE = "Run `dvc pull` or, if it was removed on purpose, `dvc commit`."


class _Output(NamedTuple):
    """A file or directory that DVC tracks."""

    path: str
    keys: Mapping[str, Any]
    folder: str  # of the file that records it


def _bytes_of(tree: Tree, name: str) -> bytes | None:
    return read_metadata(tree, entry)[0] if (entry := tree.stat(name)).kind == "file" else None


def _outputs_in(tree: Tree, name: str) -> list[tuple[str, Mapping[str, Any]]]:
    """What a record lists, by paths from its folder."""
    if not (data := _bytes_of(tree, name)):
        return []
    record = yaml.load(data, yaml.CBaseLoader)
    if names.base(name) != _LOCK:
        return [(join(record.get("wdir", ""), each["path"]), each) for each in record.get("outs") or ()]
    stages = yaml.load(_bytes_of(tree, join(names.folder(name), _STAGES)) or b"{}", yaml.CBaseLoader).get("stages", {})
    outputs = []
    for stage, made in record.get("stages", {}).items():  # it keeps stages that were renamed or removed
        keys = stages.get(stage.partition("@")[0])
        if keys and "${" not in (start := keys.get("do", keys).get("wdir", "")):
            outputs += [(join(start, each["path"]), each) for each in made.get("outs") or ()]
    return outputs


def _repository_of(folder: str) -> Path | None:
    return next((each for each in (Path(folder), *Path(folder).parents) if os.path.isdir(each / _OWN_FOLDER)), None)


def _cache_of(folder: str) -> Tree | None:
    if not (repository := _repository_of(folder)):
        return None
    settings = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error, UnicodeError):
        settings.read(repository / _OWN_FOLDER / each for each in ("config", "config.local"))
    return tree_at(str(repository / _OWN_FOLDER / settings.get("cache", "dir", fallback="cache").strip("'\"")))


class _Tracking:
    """Paths are whole and real where the data is local. Of remote data, only the records inside it are seen."""

    def __init__(self, survey: Survey, plan: Plan) -> None:
        self._survey, self._plan, local = survey, plan, survey.tree.local_path("")
        self._is_local, self._root = bool(local), os.path.realpath(local) if local else "/remote"
        self._cache_of, self._skipped = cache(_cache_of), tuple(f"{each}/" for each in survey.skipped)

    def _records(self) -> Iterator[tuple[Tree, str, str]]:
        """Each file that may be a record: its tree, that tree's path, and its name there."""
        survey = self._survey
        inside = [each for each in survey.ending_in(".dvc", _LOCK) if not survey.selection.excludes(each)]
        if survey.listing.single_file:
            inside = [f"{survey.listing.entries[0].name}.dvc", _LOCK]
        yield from ((survey.tree, self._root, name) for name in inside)
        for place in (Path(self._root), *Path(self._root).parents[:-1]) if self._is_local else ():
            if os.path.isdir(place / _OWN_FOLDER):
                return
            yield from ((tree_at(str(place.parent)), str(place.parent), name) for name in (f"{place.name}.dvc", _LOCK))

    def outputs(self) -> Iterator[_Output]:
        for tree, start, name in self._records():
            self._survey.progress(0)
            folder = join(start, names.folder(name))
            try:
                listed = [(normpath(join(folder, path)), keys) for path, keys in _outputs_in(tree, name)]
                yield from [
                    _Output(path, keys, folder) for path, keys in listed if isinstance(keys.get("md5", ""), str)
                ]
            except (Unreadable, yaml.YAMLError, *MALFORMED):
                fact = f"{name} cannot be read as DVC's record, as after a merge conflict."
                self._survey.report(Code.ODDITY, fact, "Its hashes were not compared.")

    def _name_of(self, path: str) -> str | None:
        """Its name in the dataset, if the entry takes it in."""
        survey, name = self._survey, f"{path}/".removeprefix(f"{self._root.rstrip('/')}/").rstrip("/")
        if name.startswith("/") or name in survey.outdated or f"{name}/".startswith(self._skipped):
            return None
        if survey.listing.single_file:
            return name if name in survey.files else None
        return name if not name or survey.selection.takes(name, as_data=True) else None

    def _listing(self, output: _Output) -> list[tuple[str, str]] | None:
        """The name and hash of each file in a directory, or None if DVC's cache has no whole listing."""
        digest, held = output.keys.get("md5", ""), self._cache_of(output.folder) if self._is_local else None
        with suppress(Unreadable, *MALFORMED):
            if "files" in output.keys:
                return [(each["relpath"], each["md5"]) for each in output.keys["files"]]
            data = held and _bytes_of(held, f"{'files/md5/' * ('hash' in output.keys)}{digest[:2]}/{digest[2:]}")
            if data and f"{hashlib.md5(data, usedforsecurity=False).hexdigest()}.dir" == digest:
                return [(each["relpath"], each["md5"]) for each in json.loads(data)]
        return None

    def _report(self, fact: str, name: str, *, is_needed: bool) -> None:
        """Once a run has passed, the baseline says what is lost, and DVC's record may lag behind."""
        severity = Severity.ERROR if is_needed and not self._survey.last_pass else Severity.WARNING
        self._survey.report(Code.FILE_MISSING, fact, _ADVICE, file=name or None, severity=severity)

    def _compare_totals(self, output: _Output) -> None:
        survey, stated = self._survey, [str(output.keys.get(each)) for each in ("nfiles", "size")]
        if (name := self._name_of(output.path)) is None or survey.unreadable or not all(map(str.isdecimal, stated)):
            return
        sizes = list((survey.inside(name) if name else survey.listing.entries).column("size"))
        if len(sizes) < int(stated[0]) or sum(sizes) < int(stated[1]):
            found = f"{plural(len(sizes), 'file')} of {sum(sizes)} bytes"
            fact = f"{name or 'The path'} has {found}, where DVC recorded {stated[0]} of {stated[1]}."
            self._report(f"{fact} Something was lost or cut." if sizes else fact, name, is_needed=bool(sizes))

    def note(self, output: _Output, said: set[str | None]) -> None:
        survey, digest = self._survey, output.keys.get("md5", "")
        is_directory = "files" in output.keys or digest.endswith(".dir")
        algorithm = "md5" if "hash" in output.keys else DVC_TEXT
        if not (names.lies_in(output.path, self._root) or names.lies_in(self._root, output.path)):
            return
        if not is_directory:
            listed = [(output.path, digest)] if digest else []
        elif self._is_absent(output) or (inside := self._listing(output)) is None:
            self._compare_totals(output)
            return
        else:
            listed = [(join(output.path, name), value) for name, value in inside]
        for name, value in ((self._name_of(path), value) for path, value in listed):
            if name and name in survey.files and survey.files[name].kind == "file":
                survey.checksums.setdefault(name, OwnChecksum(algorithm, value, "DVC recorded", may_lag=True))
            elif name and name not in survey.files and name not in said and not self._is_hidden(name):
                is_needed = is_directory or survey.types.by_name(name) is survey.types.named(self._plan.reader)
                self._report(f"{name} is tracked by DVC, but is not there.", name, is_needed=is_needed)

    def _is_absent(self, output: _Output) -> bool:
        name = self._name_of(output.path)
        return bool(name and not self._survey.inside(name))

    def _is_hidden(self, name: str) -> bool:
        listing = self._survey.listing
        return listing.hides(name) or names.lies_in(name, *listing.links, *listing.upward)


def note_hashes(survey: Survey, plan: Plan) -> None:
    tracking, said = _Tracking(survey, plan), {each.file for each in survey.findings}
    for output in tracking.outputs():
        tracking.note(output, said)
