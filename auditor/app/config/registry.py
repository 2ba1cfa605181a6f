"""Loads a registry file or folder, and reports every error at once."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from auditor.app.config import format_keys, yaml_file
from auditor.app.config.schema import Entry, Root, keys_at
from auditor.app.config.specs import contradictions, spec_of
from auditor.app.config.yaml_file import Document, Problem, Where
from auditor.core.address import distinct
from auditor.core.errors import UsageError
from auditor.core.spec import DatasetSpec, RootSpec
from auditor.core.text import printable, squeezed, suggestion
from auditor.core.vocabulary import ENTRY_KEYS
from auditor.storage.locations import absolute

DISCOVERED = "discovered.yaml"
_SECTIONS = ("defaults", "datasets", "roots")
_NAME = re.compile(r"(?![/. ])(?!.*://)(?!.*/\.{0,2}(/|$)).{1,200}(?<! )")
_WORDING = {
    "dict_type": "must be a mapping, such as {key: value}.",
    "model_type": "must be a mapping, such as {key: value}.",
    "string_type": "must be a single value.",
    "bool_parsing": "must be true or false.",
    "bool_type": "must be true or false.",
    "missing": "is required.",
}
Options = tuple[tuple[str, Any], ...]
Origin = tuple[Document, Where]


class RegistryError(UsageError):
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(printable(str(problem)) for problem in self.problems))


def files_of(location: Path) -> list[Path]:
    if not location.is_dir():
        return [location]

    def refuse(error: OSError) -> None:
        raise UsageError(f"cannot list {error.filename}: {error.strerror}")

    found = []
    for folder, folders, names in os.walk(location, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if re.fullmatch(r"[^.].*\.ya?ml", name, re.I)]
    return sorted(found)


class Registry(NamedTuple):
    datasets: Mapping[str, DatasetSpec]
    roots: Sequence[RootSpec]


def load(location: Path) -> Mapping[str, DatasetSpec]:
    return read(location).datasets


def read(location: Path) -> Registry:
    if not location.exists():
        advice = "Name one with --registry, or write one with `auditor discover ROOT > registry.yaml`."
        raise UsageError(f"there is no registry at {location}. {advice}")
    documents = [yaml_file.read(path) for path in files_of(location)]
    if not documents:
        raise UsageError(f"the registry folder {location} holds no .yaml files.")
    sections = [(document, _section(document, "defaults"), _section(document, "datasets")) for document in documents]
    shared: dict[str, tuple[Any, Origin]] = {}
    for document, defaults, datasets in sections:
        _check_top_level(document)
        _validated(_keyed(defaults, (document, ("defaults",))))
        for key, value in ({} if datasets else _keyed(defaults, (document, ("defaults",)))).items():
            if shared.setdefault(key, value) is not value:
                document.complain(("defaults", key), f"the default `{key}` is also set in {shared[key][1][0].path}")
    specs, homes, roots = {}, dict[str, str](), list[RootSpec]()
    holdout_keys: dict[str, Origin] = {}
    for document, defaults, datasets in sections:
        inherited = shared | _keyed(defaults, (document, ("defaults",)))
        # In a folder, entries would take a file's defaults away from the other files.
        file = location / DISCOVERED if location.is_dir() and not datasets else document.path
        roots += _roots(document, inherited.get("notify", (None,))[0], file)
        for name, entry in datasets.items():
            where = ("datasets", name)
            if name in homes:
                document.complain(where, f"duplicate dataset `{name}`; it is also at {homes[name]}")
            homes[name] = f"{document.path}:{document.line_of(where)}"
            if spec := _dataset(name, entry, inherited, document):
                specs[name] = spec
                is_own = isinstance(entry, dict) and "holdout" in entry
                holdout_keys[name] = inherited["holdout"][1] if spec.holdouts and not is_own else (document, where)
    specs = {name: _with_holdouts(spec, specs, homes, holdout_keys[name]) for name, spec in specs.items()}
    if problems := [problem for document in documents for problem in document.problems]:
        raise RegistryError(problems)
    if not any(document.data for document in documents):
        raise RegistryError([Problem(str(location), 1, "the registry is empty. It needs `datasets:`")])
    return Registry(_among_each_other(specs, os.path.abspath(location)), roots)


def _with_holdouts(
    spec: DatasetSpec, specs: Mapping[str, DatasetSpec], names: Collection[str], origin: Origin
) -> DatasetSpec:
    """Gives each holdout its entry. A default does not apply to the datasets that it names."""
    (document, where), held = origin, []
    if where == ("defaults",) and any(each.dataset == spec.name and not each.split for each in spec.holdouts):
        return replace(spec, holdouts=())
    for each in spec.holdouts:
        entry, problem = specs.get(each.dataset), None
        if each.dataset not in names:
            problem = f"is not in the registry.{suggestion(each.dataset, names)}"
        elif entry and entry.factory:
            problem = "is a factory. Register its files, and name those."
        elif entry is spec and not each.split:
            problem = "is this dataset. Name its `split` too."
        if problem:
            document.complain((*where, "holdout"), f"{where[-1]}: the holdout `{each.dataset}` {problem}")
        held.append(replace(each, entry=entry))
    return replace(spec, holdouts=tuple(held)) if held else spec


def _roots(document: Document, default_notify: Any, file: Path) -> Iterator[RootSpec]:
    listed = document.data.get("roots") if isinstance(document.data, dict) else None
    for at, given in enumerate(listed if isinstance(listed, list) else filter(None, [listed])):
        keys = given if isinstance(given, dict) else {"path": given}
        try:
            root = Root.model_validate(keys | {"notify": keys.get("notify") or default_notify})
        except ValidationError as failure:
            for place, message in _explained(failure, ("roots",)):
                if keys.get("notify") or place[1] != "notify":  # a wrong default has its own message
                    document.complain(("roots", at, *place[1:]), message)
            continue
        written = () if default_notify else keys.get("notify") or ()
        yield RootSpec(
            absolute(root.path, str(document.path.absolute().parent)),
            tuple(root.exclude),
            tuple(distinct(root.notify)),
            (written,) if isinstance(written, str) else tuple(written),
            str(file),
        )


def _among_each_other(specs: dict[str, DatasetSpec], registry: str) -> dict[str, DatasetSpec]:
    entries, by_path = frozenset(specs), defaultdict(set)
    for name, spec in specs.items():
        by_path[spec.shown_path].add(name)
    twins = {path: frozenset(names) for path, names in by_path.items()}
    return {
        name: replace(spec, registry=registry, entries=entries, twins=twins[spec.shown_path])
        for name, spec in specs.items()
    }


def name_problem(name: str) -> str | None:
    if not _NAME.fullmatch(name) or printable(name) != name:
        return f"`{name}` cannot be a dataset's name: it looks like a path, or has odd characters"
    return None


def _check_top_level(document: Document) -> None:
    if document.data is not None and not isinstance(document.data, dict):
        document.complain((), "a registry is a mapping with `datasets:` and, if you like, `defaults:` and `roots:`")
        return
    for key in document.data or ():
        if key not in _SECTIONS and not key.startswith("x-"):
            hint = suggestion(key, _SECTIONS) or " Entries belong under `datasets:`."
            document.complain((key,), f"unknown key `{key}`.{hint}")


def _section(document: Document, name: str) -> dict[str, Any]:
    section = document.data.get(name) if isinstance(document.data, dict) else None
    if section is not None and not isinstance(section, dict):
        document.complain((name,), f"`{name}` {_WORDING['dict_type']}")
    return section if isinstance(section, dict) else {}


def _keyed(section: dict[str, Any], origin: Origin) -> dict[str, tuple[Any, Origin]]:
    return {key: (value, origin) for key, value in section.items()}


def _unfit_defaults(own: dict[str, Any], defaults: dict[str, Any]) -> Iterator[str]:
    """Yields the default keys that conflict with the entry's own keys."""
    if own.get("factory"):
        yield from ("format", "manifest", "duplicates", "holdout", "feed", "max_drift")
    if own.get("feed") and squeezed(defaults.get("changes")) == "forbid":
        yield "changes"
    if squeezed(own.get("changes")) == "forbid":
        yield "feed"
    if squeezed(own.get("changes")) == "allow" and not (own.get("feed") or defaults.get("feed")):
        yield "max_drift"


def _dataset(name: str, entry: Any, inherited: dict[str, tuple[Any, Origin]], document: Document) -> DatasetSpec | None:
    where = ("datasets", name)
    if problem := name_problem(name):
        document.complain(where, problem)
    own = entry if isinstance(entry, dict) else {"path": entry}
    unfit = set(_unfit_defaults(own, {key: value for key, (value, _) in inherited.items()}))
    keys = {key: value for key, value in inherited.items() if key not in unfit} | _keyed(own, (document, where))
    if keys.get("path", (None,))[0] is None:
        document.complain(where, f"{name}: `path` is required.")
    valid, options = _validated(keys) or (None, ())
    if valid is None or valid.path is None:
        return None
    conflicts = list(contradictions(valid))
    for key, message in conflicts:
        document.complain((*where, key), f"{name}: {message}")
    homes = {key: origin[0].path.absolute().parent for key, (_, origin) in keys.items()}
    return None if conflicts else replace(spec_of(name, valid, homes), options=options)


def _validated(keys: dict[str, tuple[Any, Origin]]) -> tuple[Entry, Options] | None:
    entry = options = None
    with _complaining(keys):
        entry = Entry.model_validate({key: value for key, (value, _) in keys.items() if key in ENTRY_KEYS})
    with _complaining(keys):
        options = _options({key: value for key, (value, _) in keys.items()})
    return None if entry is None or options is None else (entry, options)


def _options(given: dict[str, Any]) -> Options | None:
    try:
        stated = None if given.get("format") is None else format_keys.format_name(given["format"])
    except ValueError:
        return None  # the entry's own check reports that
    return format_keys.validated({key: value for key, value in given.items() if key not in ENTRY_KEYS}, stated)


@contextmanager
def _complaining(keys: dict[str, tuple[Any, Origin]]) -> Iterator[None]:
    problems: Iterable[tuple[Where, str]] = ()
    try:
        yield
    except ValidationError as failure:
        problems = _explained(failure)
    except ValueError as error:
        problems = [(("format",), str(error))]
    for place, message in problems:
        document, where = keys[str(place[0])][1]
        document.complain((*where, *place), f"{where[-1]}: {message}")


def _explained(failure: ValidationError, start: Where = ()) -> Iterator[tuple[Where, str]]:
    for error in failure.errors():
        place = (*start, *(part for part in error["loc"] if part != "[key]"))
        dotted = ".".join(map(str, place))
        if error["type"] == "extra_forbidden" and len(place) == 1 and (owner := format_keys.plugin_with(dotted)):
            yield place, f"`{dotted}` is a key of the format {owner}. Set `format: {owner}` beside it."
        elif error["type"] == "extra_forbidden":
            yield place, f"unknown key `{dotted}`.{suggestion(str(place[-1]), keys_at(place[:-1]))}"
        else:
            yield place, f"{dotted}: {_WORDING.get(error['type'], error['msg'].removeprefix('Value error, '))}"
