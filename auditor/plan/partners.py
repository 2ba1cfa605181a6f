"""Learns from a few names which files belong together, such as a.wav with a.txt, or low/a.png with high/a.png."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from posixpath import join

from auditor.core import names
from auditor.core.labels import Labels, Link
from auditor.core.listing import Entries
from auditor.core.plan import Plan
from auditor.plan.survey import Survey
from auditor.readers.codecs.kinds import medium_of_file

_LOOKS = 24
_MOST_SIBLINGS = 6  # more folders side by side are classes or scenes
_MOST_NAMESAKES = 12
_MOST_LINKS = 8
_LAST_WORD = re.compile(r"(?<=.)([-_. ][^\W\d_][^-_. ]*|x\d)$")
_ENDING = re.compile(r"(x\d)?([-_. ](?!\d\d)[^/]*|/(?![^/]*\d\d)[^/]+)")
_ARRAYS = (".npy", ".dcm")
_TEXTS = (".txt", ".csv")


def links_of(survey: Survey) -> list[Link]:
    """The commonest links between the names of media or arrays and those of other files."""
    if survey.links is None:
        files = survey.candidates
        spread = (files[len(files) * at // _LOOKS].name for at in range(_LOOKS if files else 0))
        nearby = (name for each in spread for name in (each, *files.starting_with(names.stem(each), _MOST_NAMESAKES)))
        sample = [each for each in dict.fromkeys(nearby) if medium_of_file(each) or each.endswith(_ARRAYS)]
        finder = _Finder(survey) if sample else None
        votes = Counter(link for name in sample if finder for link in finder.links(name))
        least = max(1, len(sample) // 16)
        survey.links = [link for link, count in votes.most_common(_MOST_LINKS) if count >= least]
    return survey.links


class _Finder:
    def __init__(self, survey: Survey) -> None:
        self._files, self._children = survey.candidates, defaultdict[str, list[str]](list)
        self._texts = Entries.of(each for each in survey.documents if each.name.endswith(_TEXTS))
        for folder in survey.listing.folders:
            self._children[names.folder(folder)].append(names.base(folder))

    def links(self, name: str) -> set[Link]:
        found = {link for stem in _stems(name) for link in self._of_stem(name, stem, self._files)}
        if not found and (folder := names.folder(name)) and _ENDING.fullmatch(name[len(folder) :]):
            cases = self._files.starting_with(f"{folder}/", _MOST_NAMESAKES)  # as in case7/image.png, case7/mask.png
            endings = (each[len(folder) :] for each in cases if each != name and len(cases) < _MOST_NAMESAKES)
            found = {Link((name[len(folder) :], each)) for each in endings if _ENDING.fullmatch(each)}
        found = {min(link, link.reversed(), key=_order) for link in found}
        if medium_of_file(name) == "image" and (folder := names.folder(name)):
            stems = filter(None, (folder, names.folder(folder)))
            found.update(link for stem in stems for link in self._of_stem(f"{folder}/", stem, self._texts))
        return found

    def _of_stem(self, name: str, stem: str, among: Entries) -> Iterator[Link]:
        for folders, start in self._places(stem):
            for other in among.starting_with(start, _MOST_NAMESAKES):
                if other != name and _ENDING.fullmatch(ending := other[len(start) :]):
                    is_inside = "/" in ending and not name.endswith("/")
                    if not (is_inside or names.is_leftover(ending)):
                        yield Link((name[len(stem) :], ending), folders)

    def _places(self, stem: str) -> Iterator[tuple[tuple[str, str], str]]:
        """The stem in its own folder, and in those whose paths differ in one part. Splits have namesakes by chance."""
        yield ("", ""), stem
        parts = stem.split("/")
        for at, own in enumerate(parts[:-1]):
            siblings = self._children["/".join(parts[:at])]
            for other in siblings if len(siblings) <= _MOST_SIBLINGS else ():
                is_alike = names.family(names.without_split(other)) == names.family(names.without_split(own))
                if not (is_alike or names.is_leftover(other) or names.split_of(other, ()) != names.split_of(own, ())):
                    inner = self._children[join(*parts[:at], other)]  # as DIV2K has a folder for each scale
                    for folder in (other, *(join(other, each) for each in inner if len(inner) <= _MOST_SIBLINGS)):
                        yield (own, folder), join(*parts[:at], folder, *parts[at + 1 :])


def _stems(name: str) -> Iterator[str]:
    """The stem, and then without its last words. A number is never dropped."""
    folder, stem = names.folder(name), names.stem(names.base(name))
    yield join(folder, stem)
    for _ in range(2):
        if (shorter := _LAST_WORD.sub("", stem)) != stem:
            yield join(folder, stem := shorter)


def _order(link: Link) -> tuple[object, ...]:
    return not medium_of_file(link.endings[0]), len(link.endings[0]), link


def with_links(survey: Survey, plan: Plan) -> Plan:
    """For a plan whose layout pairs no files by itself."""
    first = next((shard.name for split in plan.splits for shard in split.shards), "")
    is_plain = plan.labels in (None, Labels()) and (plan.main_traits.medium or first.endswith(_ARRAYS))
    if not (is_plain and (links := links_of(survey))):
        return plan
    return replace(plan, labels=Labels(links=links))
