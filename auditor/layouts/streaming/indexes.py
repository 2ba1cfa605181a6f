"""Folders whose index.json lists their shards, as MDS's and LitData's does."""

import json
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from auditor.core import names
from auditor.core.plan import OwnChecksum, Plan, Shard
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.survey import Survey, invalid, parsing

INDEX = "index.json"
_HEAD_BYTES = 1 << 12


class Form(NamedTuple):
    """A file that may hold a shard."""

    name: str
    context: Any
    size: int | None = None
    checksum: tuple[str, str] | None = None


class Listed(NamedTuple):
    forms: tuple[Form, ...]  # a cache may hold it compressed, unpacked, or both
    samples: int


def _has_mark(survey: Survey, name: str, mark: re.Pattern[bytes]) -> bool:
    return bool(mark.search(survey.head(name, _HEAD_BYTES)))


def _listed(survey: Survey, root: str, parse: Callable[[Any], Iterable[Listed]]) -> list[Listed]:
    with parsing(root + INDEX):
        listed = [
            each._replace(forms=tuple(form._replace(name=posixpath.normpath(root + form.name)) for form in each.forms))
            for each in parse(json.loads(stores.required(survey, root + INDEX)))
        ]
    if len({each.forms[0].name for each in listed}) < len(listed):
        raise invalid(root + INDEX, "lists a shard twice, so its samples would be read twice")
    return listed


def _shards(survey: Survey, index: str, listed: Listed, split: str | None) -> list[Shard]:
    present = [each for each in listed.forms if each.name in survey.files]
    if not present:
        stores.promised(survey, listed.forms[0].name, index, split)
    for form in present:
        stores.promised(survey, form.name, index, split, form.size)
        if form.checksum and survey.files[form.name].kind == "file":
            survey.checksums[form.name] = OwnChecksum(*form.checksum, f"{index} lists")
    return [Shard((survey.files[each.name],), promised=listed.samples, context=each.context) for each in present]


def note_pickles(survey: Survey, columns: Iterable[str]) -> None:
    if pickled := sorted(set(columns)):
        message = f"Pickles are never loaded, since that can run code. So only bytes are read of: {some(pickled)}."
        survey.report(Code.ODDITY, message)


class Indexed(stores.Store):
    """A format whose index.json lists its shards."""

    record = "a sample"
    counters = (INDEX,)

    index_mark: re.Pattern[bytes]  # found near the start of its index, and of no other index.json
    shard_name: re.Pattern[str]
    shard_endings: tuple[str, ...]
    parse: Callable[[Any], Iterable[Listed]]  # takes the index as JSON

    def _named_like_shards(self, survey: Survey) -> list[str]:
        return list(filter(self.shard_name.fullmatch, survey.ending_in(*self.shard_endings)))

    def roots(self, survey: Survey) -> list[str]:
        """The dataset roots, found by the start of their index or, if that is damaged or lost, by their shards."""
        indexes = (name for name in survey.ending_in(INDEX) if names.base(name) == INDEX)
        marked = [name for name in indexes if _has_mark(survey, name, self.index_mark)]
        folders = set(map(stores.root_of, self._named_like_shards(survey)))
        above = {each for folder in folders for each in stores.parents_of(folder) if each + INDEX in survey.files}
        unreadable = (each for each in above if not _has_mark(survey, each + INDEX, re.compile(rb'^\s*[{\[]\s*"')))
        return stores.topmost(survey, (*map(stores.root_of, marked), *folders, *unreadable))

    def plan(self, survey: Survey) -> Plan:
        wanted = [root for root in self.roots(survey) or [""] if stores.is_selected(survey, root)]
        indexes = {root + INDEX: _listed(survey, root, self.parse) for root in wanted}
        placing = {index: [each.forms[0].name for each in own] or [index] for index, own in indexes.items()}
        homes = stores.splits_of(survey, (name for own in placing.values() for name in own))
        planned = stores.Parts(survey)
        for index, own in indexes.items():
            if not own and (homes[index] or len(indexes) == 1):
                planned.add(homes[index], (), 0)
            for listed in (each for each in own if not survey.selection.excludes(each.forms[0].name)):
                if planned.wants(split := homes[listed.forms[0].name]):
                    present = _shards(survey, index, listed, split)
                    planned.add(split, present[:1], listed.samples)
                    for copy in present[1:]:
                        planned.add_copy(replace(copy, splits=(split,) if split else ()))
        known = {form.name for own in indexes.values() for each in own for form in each.forms}
        shards = self._named_like_shards(survey)
        inside = (name for name in shards if name.startswith(tuple(wanted)) and not survey.selection.ignores(name))
        survey.foreign |= dict.fromkeys((name for name in inside if name not in known), f"is not listed in {INDEX}")
        return planned.layout()
