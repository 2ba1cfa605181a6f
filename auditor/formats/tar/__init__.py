"""A tar archive whose members do not form samples."""

from collections.abc import Iterator

from auditor.model.plan import Layout
from auditor.model.traits import Traits
from auditor.planning import placement, tars
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading import members
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class Tar(Format):
    """Detection finds every tar as WebDataset's, and the first members then decide between the two."""

    name = tars.FILES
    record = "a member file"
    traits = Traits(features=members.FEATURES)

    def stands_for(self, survey: Survey) -> str:
        """People say `tar` for a WebDataset too."""
        found = tars.tars_of(survey)
        answers = (tars.forms_samples(survey, each, of_one_member=len(found) > 1) for each in found[:3])
        return tars.SAMPLES if any(answers) else self.name

    def plan(self, survey: Survey) -> Layout:
        own = survey.types.named(tars.SAMPLES) or self
        return placement.layout_of(survey, placement.plain_splits(survey, own, *placement.own_files(survey, own)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.tar import reader

        return reader.read(reading)
