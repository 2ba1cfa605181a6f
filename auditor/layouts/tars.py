"""Whether a tar is a WebDataset, or an archive of files."""

import io
from collections import defaultdict
from contextlib import suppress

from auditor.core import names
from auditor.core.errors import Unreadable
from auditor.core.plan import Entry, Plan
from auditor.plan import detection, img2dataset, placement
from auditor.plan.layout import Claim, Layout
from auditor.plan.survey import Survey
from auditor.readers.archives import members
from auditor.readers.compression import content_of
from auditor.storage.stream import open_stream

SAMPLES, FILES = "webdataset", "tar"
_MOST_MEMBERS = 100
_MOST_BYTES = 64 << 20
_MOST_VIEWS = 8  # members of one kind in a sample that has no other


def tars_of(survey: Survey) -> list[Entry]:
    matched, _, kinds = detection.sorting_of(survey)
    return [*(each for entries in matched.values() for each in entries), *kinds.get(survey.types.named(SAMPLES), ())]


def _first_names(survey: Survey, entry: Entry) -> list[str]:
    import tarfile

    found = list[str]()
    with (
        suppress(Unreadable, tarfile.TarError, OSError, ValueError, OverflowError, RecursionError),
        open_stream(survey.tree, entry, lambda _: survey.progress(0)) as stream,
        tarfile.open(fileobj=io.BufferedReader(content_of(stream)), mode="r|") as archive,
    ):
        for member in archive:
            found += [member.name] if member.isreg() and not members.is_litter(member.name) else []
            if len(found) == _MOST_MEMBERS or member.offset_data + member.size > _MOST_BYTES:
                break
    return found


def forms_samples(survey: Survey, entry: Entry, *, of_one_member: bool = True) -> bool | None:
    """Whether a tar holds WebDataset samples, or None if unclear. `of_one_member` accepts single files of one type."""
    if {each.name for each in survey.spec.features} - {each.name for each in members.FEATURES}:
        return True
    samples = defaultdict[str, set[str]](set)
    for name in _first_names(survey, entry) if entry.kind == "file" else ():
        stem, _, extension = names.base(name).partition(".")
        if not name.startswith("__") and stem:
            samples[f"{names.folder(name)}/{stem}"] |= {extension.lower()} - {""}
    if not samples:
        return None
    if any(len(own) > _MOST_VIEWS and len({each.rpartition(".")[2] for each in own}) == 1 for own in samples.values()):
        return False  # the dots are part of their names, as in cat.12.jpg
    if 2 * sum(len(own) > 1 for own in samples.values()) >= len(samples):
        return True
    endings = {names.extension(f"a.{each}") for own in samples.values() for each in own or ("",)}
    return of_one_member and len(endings) == 1 and "" not in endings


class WebDatasetLayout(Layout):
    name = "webdataset"

    def claim(self, survey: Survey) -> Claim | None:
        return img2dataset.claim(survey)

    def stands_for(self, survey: Survey) -> str:
        found = [] if survey.spec.format or img2dataset.stems(survey) else tars_of(survey)
        return FILES if len(found) == 1 and forms_samples(survey, found[0]) is False else self.name

    def plan(self, survey: Survey) -> Plan:
        return img2dataset.with_promises(survey, super().plan(survey))


class TarLayout(Layout):
    name = FILES

    def stands_for(self, survey: Survey) -> str:
        """Switches to WebDataset if the members form samples, since people call that `tar` too."""
        found = tars_of(survey)
        answers = (forms_samples(survey, each, of_one_member=len(found) > 1) for each in found[:3])
        return SAMPLES if any(answers) else self.name

    def plan(self, survey: Survey) -> Plan:
        own = survey.types.named(SAMPLES) or self.file_type(survey)
        return placement.layout_of(survey, placement.plain_splits(survey, own, *placement.own_files(survey, own)))
