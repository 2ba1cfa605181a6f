"""Finds the files that a label file names. Paths are only looked up in the listing, so none leads out of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import commonprefix, join, normpath
from typing import NamedTuple
from urllib.parse import unquote

from auditor.core import names
from auditor.readers.codecs.kinds import medium_of_file

_NOT_THE_PICTURES = re.compile(r"mask|label|annot|thumb|panoptic|segm|depth|preview", re.I)
_OF_MEDIA = re.compile(r"(jpeg)?images?|imgs?|wavs?|clips|audios?|videos?", re.I)
Parts = tuple[str, ...]


class Located(NamedTuple):
    name: str  # of an absent file, the likeliest one
    present: bool


def _parts(folder: str) -> Parts:
    return tuple(part for part in folder.split("/") if part not in ("", ".", ".."))


def split_of(path: str) -> str | None:
    """The canonical name of the split that a path names, also in camel case such as trainLabels.csv."""
    return names.meaning_of(names.split_of(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", path), ()))


def _lies_among_its_files(source: str) -> bool:
    """Whether a label file lies in its split's folder, as train/metadata.csv does."""
    return bool(split_of(names.base(names.folder(source)))) and not split_of(names.base(source))


def _may_lie_beside(folder: str, usual: str) -> bool:
    """Whether a folder may hold files too, when most are in `usual`. Namesakes in rejected/ or predictions do not."""
    if folder.count("/") != usual.count("/") or bool(split_of(folder)) != bool(split_of(usual)):
        return False
    return not _OF_MEDIA.fullmatch(names.base(usual)) or bool(_OF_MEDIA.search(folder))


def as_path(written: str) -> str:
    """A written path with forward slashes, and without a URL's query."""
    path = written.strip().replace("\\", "/")
    if path[-2:-1] == "#" and path[-1].isdigit():  # Flickr8k numbers its captions so
        return path[:-2]
    if "/?d=" in path:  # Label Studio's local files
        return unquote(path.partition("/?d=")[2])
    return unquote(path.partition("?")[0]) if "://" in path else path


class Locator:
    """Finds listed files. Paths of one folder are resolved together, or a lost cat/7.jpg would match dog/7.jpg."""

    def __init__(self, files: Iterable[str], *, by_stem: bool = False) -> None:
        self._files: dict[str, dict[str, str]] = defaultdict(dict)  # folder, base name, whole name
        for name in files:
            folder, _, base = name.rpartition("/")
            self._files[folder].setdefault(names.stem(base) if by_stem else base, name)
        self._by_end: dict[Parts, list[str]] = defaultdict(list)
        for folder in self._files:
            parts = _parts(folder)
            for start in range(len(parts) + 1):
                self._by_end[parts[start:]].append(folder)
        self._holders: dict[str, list[str]] = defaultdict(list)
        self._listed: dict[str, set[str]] = defaultdict(set)  # in a split's folder, by that split's own label files

    @cached_property
    def _folders_of_splits(self) -> dict[str | None, list[str]]:
        folders = defaultdict[str | None, list[str]](list)
        for folder, files in self._files.items():
            if (split := split_of(folder)) and any(map(medium_of_file, files.values())):
                folders[split].append(folder)
        return folders

    def has_folder_for(self, source: str) -> bool:
        """Whether a label file's split has a media folder. Locate these first: the others get only what is left."""
        return split_of(source) in self._folders_of_splits

    def holders(self, base: str) -> Sequence[str]:
        """The folders that have a file of this name."""
        if not self._holders:
            for folder, files in self._files.items():
                for each in files:
                    self._holders[each].append(folder)
        return self._holders.get(base, ())

    def locate(self, written: Sequence[str], source: str, hint: str | None = None) -> list[Located]:
        """`source` is the label file. Among folders that fit alike, one whose name has the `hint` is taken."""
        paths = [as_path(each).rpartition("/") for each in written]
        bases = defaultdict(list)
        for folder, _, base in paths:
            bases[folder].append(base)
        ends = {folder: self._longest_end(folder) for folder in bases}
        usual = Counter(len(ends[folder]) for folder, _, _ in paths).most_common(1)
        homes = {
            folder: self._homes(folder, own, ends[folder], usual[0][0], source, hint) for folder, own in bases.items()
        }
        split = split_of(source)
        for folder, own in bases.items() if split else ():
            for home in (each for each in homes[folder] if split_of(each) == split):
                self._listed[home].update(own if len(homes[folder]) == 1 else self._files[home].keys() & own)
        if split and homes.get("") == {}:  # only so that an absent file has a likely name
            likely = [names.folder(source)] if _lies_among_its_files(source) else self._folders_of_splits.get(split, [])
            homes[""] = dict.fromkeys(likely if len(likely) == 1 else [])
        return [self._located(folder, base, homes[folder]) for folder, _, base in paths]

    def _located(self, folder: str, base: str, homes: dict[str, None]) -> Located:
        for home in homes if len(homes) < 4 else filter(homes.__contains__, self.holders(base)):
            if name := self._files.get(home, {}).get(base):
                return Located(name, True)
        return Located(join(next(iter(homes)) if len(homes) == 1 else folder.removeprefix("./"), base), False)

    def _longest_end(self, folder: str) -> Parts:
        parts = _parts(folder)
        return next((parts[start:] for start in range(len(parts)) if parts[start:] in self._by_end), ())

    def _homes(
        self, folder: str, bases: Sequence[str], end: Parts, usual: int, source: str, hint: str | None
    ) -> dict[str, None]:
        near = names.folder(source)
        beside = normpath(join(near, folder)).removesuffix(".").rstrip("/")
        if 2 * sum(base in self._files.get(beside, ()) for base in bases) > len(bases):
            if folder or all(base in self._files[beside] or not self.holders(base) for base in bases):
                return {beside: None}
        if folder and (exact := next((each for each in (beside, normpath(folder)) if each in self._files), None)):
            return {exact: None}
        pool = self._by_end.get(end, [])
        if len(end) < min(usual, len(_parts(folder))):  # the folder is lost, unless all of ours matches
            pool = ["/".join(end)] if end and "/".join(end) in self._files else []
        if split := names.meaning_of(names.split_of("/".join(_parts(folder)[-len(end) - 1 :]), ())):
            pool = [each for each in pool if names.meaning_of(names.split_of(each, ())) in (None, split)]
        if end and len(pool) == 1:
            return {pool[0]: None}
        return self._by_votes(set(pool), bases, source, hint)

    def _is_anothers(self, folder: str, bases: set[str], source: str) -> bool:
        """Whether a folder is another split's. val.json may pick from train/, but not what train.json lists."""
        own, other = split_of(source), split_of(folder)
        if not (own and other) or own == other:
            return False
        if _lies_among_its_files(source) or (own, other) == ("train", "test"):
            return True
        return 2 * len(bases & self._listed[folder]) > len(bases)

    def _by_votes(self, pool: set[str], bases: Sequence[str], source: str, hint: str | None) -> dict[str, None]:
        """Picks the folders that hold these names, such as classes. Skips one that repeats a better one's names."""
        held: dict[str, set[str]] = defaultdict(set)
        for base in bases:
            for folder in pool.intersection(self.holders(base)):
                held[folder].add(base)
        held = {folder: own for folder, own in held.items() if not self._is_anothers(folder, own, source)}
        split, near = split_of(source), f"{names.folder(source)}/"

        def fit(folder: str) -> tuple[object, ...]:
            return (
                not _NOT_THE_PICTURES.search(folder) or bool(hint and _NOT_THE_PICTURES.search(hint)),
                bool(hint and hint.lower() in folder.lower()),
                f"{folder}/".startswith(near),
                len(commonprefix([_parts(folder), _parts(near)])),
                bool(split and split_of(folder) == split),
                len(held[folder]),
            )

        homes, taken, repeats = dict[str, None](), set[str](), len(set(bases)) < len(bases) / 2
        ranked = sorted(sorted(held), key=fit, reverse=True)
        if ranked and 2 * len(held[ranked[0]]) > len(set(bases)):
            ranked = [each for each in ranked if _may_lie_beside(each, ranked[0])]
        for folder in ranked:
            if taken.isdisjoint(held[folder]) or (repeats and fit(folder)[:-1] == fit(next(iter(homes)))[:-1]):
                homes[folder] = None
                taken |= held[folder]
        return homes
