"""Symlinked folders. A listing has each folder once; if a link puts files into a split, they get a second name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from auditor.core import names
from auditor.core.globs import fixed_start
from auditor.core.listing import Entries, Listing, span_of
from auditor.core.plan import Entry
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code
from auditor.plan.survey import NoPlan, Survey

_MOST_SECOND_NAMES = 100_000
_OR_FOR_EACH_FILE = 10
_OF_A_ROLE = re.compile(r"(^|/)((jpeg)?images|labels|annotations|masks)(/|$)", re.I)


def _within(name: str, folder: str) -> bool:
    return not folder or f"{name}/".startswith(f"{folder}/")


class _Unfolding:
    def __init__(self, survey: Survey, patterns: Sequence[str]) -> None:
        self._survey, self._listing = survey, survey.listing
        self._starts = [fixed_start(each) for each in patterns]
        self._links = list(self._listing.links)
        self.entries: list[Entry] = []
        self.folders: list[str] = []
        self.unreadable: dict[str, str] = {}
        self.originals: dict[str, str] = {}

    def _inner_links(self, folder: str) -> Sequence[str]:
        return self._links[span_of(folder, self._links)]

    def matters(self, link: str, target: str) -> bool:
        selection, declared = self._survey.selection, self._survey.selection.splits
        if not selection.may_take_from(link) or _within(link, target):
            return False
        if any(_within(link, self._listing.links[each]) for each in self._inner_links(target)):  # they form a circle
            return False
        return (
            not selection.may_take_from(target)
            or any(_within(start, link) for start in self._starts)
            or names.split_of(link, declared) not in (None, names.split_of(target, declared))
        )

    def unfold(self, link: str, target: str, *, nested: bool = False) -> None:
        def renamed(name: str) -> str:
            return link + name[len(target) :]

        for entry in self._listing.entries.inside(target):
            self.entries.append(entry._replace(name=renamed(entry.name)))
            self.originals[renamed(entry.name)] = entry.name
        self.folders += [link, *map(renamed, self._listing.folders[span_of(target, self._listing.folders)])]
        self.unreadable |= {
            renamed(name): why for name, why in self._listing.unreadable.items() if _within(name, target)
        }
        most = max(_MOST_SECOND_NAMES, _OR_FOR_EACH_FILE * len(self._listing.entries))
        if len(self.entries) + len(self.folders) > most:
            message = f"Links such as {link} give each file over {_OR_FOR_EACH_FILE} names."
            raise NoPlan(Code.LIMIT_EXCEEDED, message, "List them under `ignore`.")
        if nested:
            return
        for inner in self._inner_links(target):
            if self.matters(renamed(inner), further := self._listing.links[inner]) and not _within(inner, further):
                self.unfold(renamed(inner), further, nested=True)


def under_label_names(listing: Listing) -> Listing | None:
    """Renames files under links such as `labels -> labels_v2` to the link's name, as trainers see them; else None."""
    moves: dict[str, str] = {}
    for link, target in listing.links.items():
        has_a_role = _OF_A_ROLE.search(target) and (link, target) != ("images", "JPEGImages")  # VOC, converted to YOLO
        is_better = _OF_A_ROLE.search(link) and (not has_a_role or target.count("/") > link.count("/"))
        if is_better and not any(_within(each, target) or _within(target, each) for each in (link, *moves)):
            moves[target] = link
    if not moves:
        return None

    def moved(name: str) -> str:
        return next((link + name[len(target) :] for target, link in moves.items() if _within(name, target)), name)

    return replace(
        listing,
        entries=Entries.of(entry._replace(name=moved(entry.name)) for entry in listing.entries),
        folders=tuple(sorted(map(moved, listing.folders))),
        unreadable={moved(name): why for name, why in listing.unreadable.items()},
        links=dict(
            sorted((moved(link), moved(to)) for link, to in listing.links.items() if link not in moves.values())
        ),
    )


def unfolded(survey: Survey, patterns: Sequence[str]) -> tuple[Listing, dict[str, str]]:
    """The listing with linked names added, and the real name of each. Reports the links that were not followed."""
    listing, unfolding, left = survey.listing, _Unfolding(survey, patterns), []
    for link, target in listing.links.items():
        survey.progress(0)
        if unfolding.matters(link, target):
            unfolding.unfold(link, target)
        else:
            left.append(link)
    for links, where in ((left, "to a folder that is counted already"), (listing.upward, "out to a parent folder")):
        if links := [each for each in links if survey.selection.may_take_from(each)]:
            message = f"{plural(len(links), 'link')} {where} not followed: {some(links, 3)}."
            survey.report(Code.ODDITY, message, "Some loaders follow links.", file=links[0])
    if not unfolding.folders:
        return listing, {}
    entries = Entries.of((*listing.entries, *unfolding.entries))
    folders = tuple(sorted((*listing.folders, *unfolding.folders)))
    unreadable = {**listing.unreadable, **unfolding.unreadable}
    return replace(listing, entries=entries, folders=folders, unreadable=unreadable), unfolding.originals
