"""Images, in a folder for each class or in none."""

from collections.abc import Iterator

from auditor.media.images import EXTENSIONS, image_type
from auditor.model.plan import Layout
from auditor.model.spec import FeatureSpec
from auditor.model.traits import Traits
from auditor.planning import class_folders, placement
from auditor.planning.format import Format
from auditor.planning.survey import Survey
from auditor.reading.shard import Reading
from auditor.records.blocks import Block


class ImageFolder(Format):
    name = "imagefolder"
    record = "an image file"
    aliases = ("images",)
    traits = Traits(files_are_records=True, medium="image", features=(FeatureSpec("image", "image"),))
    options = class_folders.ClassOptions
    ending = rf"\.({'|'.join(EXTENSIONS)})"
    compressible = False
    has_weak_signature = True

    def starts_like(self, head: bytes) -> bool:
        return image_type(head) is not None

    def describe(self, head: bytes) -> str:
        return f"a {image_type(head)} image"

    def plan(self, survey: Survey) -> Layout:
        return placement.layout_of(survey, class_folders.splits_of(survey, *placement.own_files(survey, self)))

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.formats.imagefolder import reader

        return reader.read(reading)
