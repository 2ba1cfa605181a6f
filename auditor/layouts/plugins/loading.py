"""Finds plug-ins by their entry points, and refuses those that could not work."""

import dataclasses
import re
import sys
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from functools import cached_property
from pathlib import Path
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin, get_type_hints

from auditor import plugin
from auditor.core.finding import Finding, finding
from auditor.core.options import keys_of
from auditor.core.text import squeezed
from auditor.core.vocabulary import ENTRY_KEYS, FACTORY, LISTINGS, Code
from auditor.layouts.plugins.adapter import Adapter
from auditor.layouts.plugins.failures import PLUGIN_FAILURES, described_failure
from auditor.plan.layout import Claim, Format
from auditor.plan.reader_versions import digest_of_code
from auditor.plan.survey import Survey
from auditor.readers.file_types import FileType
from auditor.readers.impostors import HEAD_BYTES

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "auditor.formats"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_EXTENSION = re.compile(r"\w+(\.\w+)*")


class _Broken(Format):
    """A placeholder for a plug-in that cannot be loaded, so that a registry which names it still loads."""

    record = "unknown"
    loaded = False

    def __init__(self, name: str, source: str, fact: str, advice: str) -> None:
        self.name, self.source, self._problem = name, source, finding(Code.READER_FAILED, fact, advice)

    def problem(self) -> Finding:
        return self._problem

    def claim(self, survey: Survey) -> Claim:
        return Claim(False, "it cannot be loaded, and `auditor formats` says why", failed=True)


class InstalledPlugins:
    def __init__(self, built_in: Sequence[FileType]) -> None:
        self._taken = {squeezed(word) for each in built_in for word in (each.name, *each.aliases, FACTORY, LISTINGS)}
        self._loaded: dict[str, Format] = {}

    @cached_property
    def _entry_points(self) -> dict[str, list["EntryPoint"]]:
        from importlib.metadata import entry_points  # slow to import

        found = defaultdict(list)
        for each in entry_points(group=_GROUP):
            found[each.name].append(each)
        return dict(sorted(found.items()))

    def names(self) -> Collection[str]:
        return [name for name in self._entry_points if squeezed(name) not in self._taken]

    def every(self) -> Sequence[Format]:
        return [self.named(name) for name in self._entry_points]

    def named(self, name: str) -> Format:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> Format:
        if not (points := self._entry_points.get(name)):
            advice = "Install it wherever dataset-auditor and its workers run, or correct the name."
            return _Broken(name, "unknown", f"No plug-in for the format {name} is installed.", advice)
        source = " and ".join(each.dist.name if each.dist else each.value for each in points)
        if len(points) > 1:
            return _Broken(name, source, f"{source} all offer the format {name}.", "Uninstall all but one.")
        try:
            _require(squeezed(name) not in self._taken, "a built-in format has that name")
            with redirect_stdout(sys.stderr):  # or a stray print would spoil --json
                made = points[0].load()()
            _check(made, name)
            return Adapter(made, source, _version(points[0], made))
        except PLUGIN_FAILURES as error:
            fact = f"The plug-in {name} cannot be loaded: {described_failure(error)}."
            lacks_a_module = isinstance(error, ModuleNotFoundError)
            advice = (
                f"Install what {source} needs, or uninstall it."
                if lacks_a_module
                else f"Upgrade or uninstall {source}."
            )
            return _Broken(name, source, fact, advice)


def _version(point: "EntryPoint", made: plugin.Format) -> str:
    """A digest of the plug-in's version and module source, which changes under one version during development."""
    module = Path(getattr(sys.modules.get(type(made).__module__), "__file__", None) or "")
    return digest_of_code(point.dist.version if point.dist else "", [module] if module.is_file() else [])


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _are_words(value: object) -> bool:
    return isinstance(value, tuple | list) and all(isinstance(each, str) for each in value)


def _check(made: Any, name: str) -> None:
    _require(isinstance(made, plugin.Format), "its entry point must name a subclass of auditor.plugin.Format")
    _require(_NAME.fullmatch(name), "a format's name has only lower-case letters, digits, `_` and `-`")
    _require(getattr(made, "name", None) == name, f"its `name` must be `{name}`, as in its entry point")
    _require(isinstance(getattr(made, "record", None), str), "its `record` must say what a record is")
    plain = _are_words(made.extensions) and all(map(_EXTENSION.fullmatch, made.extensions))
    _require(plain, 'its `extensions` must be a tuple of endings without the first dot, such as ("toy",)')
    _require(_are_words(made.requires) and all(made.requires), 'its `requires` must be a tuple, such as ("h5py",)')
    fits = isinstance(made.signature, bytes) and len(made.signature) <= HEAD_BYTES
    _require(fits, f"its `signature` must be bytes, {HEAD_BYTES} at the most")
    if made.options is not None:
        _check_options(made.options)


def _check_options(options: Any) -> None:
    _require(isinstance(options, type) and dataclasses.is_dataclass(options), "its `options` must be a dataclass")
    hints = get_type_hints(options)
    for key, declared in keys_of(options).items():
        _require(key not in ENTRY_KEYS, f"its option `{key}` is a key that every entry has")
        _require(declared.default is not dataclasses.MISSING, f"its option `{key}` needs a plain default")
        _require(_is_plain(hints[key]), f"its option `{key}` must be a bool, int, float, str, Literal or tuple of them")
    options()


def _is_plain(hint: Any) -> bool:
    """Whether an option's type is plain JSON. Values are stored so, and sent to workers that may lack the plug-in."""
    if get_origin(hint) is Literal:
        return all(type(each) is str for each in get_args(hint))
    if get_origin(hint) is tuple:
        return get_args(hint)[1:] == (...,) and _is_plain(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        others = [each for each in get_args(hint) if each is not type(None)]
        return len(others) == 1 and _is_plain(others[0])
    return hint in (bool, int, float, str)
