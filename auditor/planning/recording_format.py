"""What folders of sound and folders of video share."""

from collections.abc import Iterator

from auditor.media import recordings
from auditor.model.plan import Layout
from auditor.planning import class_folders, placement, recording_folders
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading import media_files
from auditor.reading.recordings import look
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class RecordingFormat(Format):
    options = class_folders.ClassOptions
    compressible = False
    has_weak_signature = True

    def starts_like(self, head: bytes) -> bool:
        return recordings.medium_of(head) == self.traits.medium

    def describe(self, head: bytes) -> str:
        return self.record

    def plan(self, survey: Survey) -> Layout:
        matched, rest = placement.own_files(survey, self)
        return placement.layout_of(survey, recording_folders.splits_of(survey, matched, rest))

    def read(self, reading: Reading) -> Iterator[Block]:
        return media_files.read(reading, look)
