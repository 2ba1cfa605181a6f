"""Images, sound and video. Each file is one record."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from auditor.core.options import option
from auditor.core.spec import FeatureSpec
from auditor.core.traits import Traits
from auditor.readers.codecs import recordings
from auditor.readers.codecs.images import EXTENSIONS, image_type
from auditor.readers.file_types import FileType
from auditor.readers.media import image_files, media_files, recording_files
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


@dataclass(frozen=True)
class ClassOptions:
    classes: Literal["shared", "independent"] = option("shared", "Whether the splits must have the same classes.")


class ImageFolder(FileType):
    name = "imagefolder"
    record = "an image file"
    aliases = ("images",)
    traits = Traits(files_are_records=True, medium="image", features=(FeatureSpec("image", "image"),))
    options = ClassOptions
    ending = rf"\.({'|'.join(EXTENSIONS)})"
    compressible = False
    has_weak_signature = True

    def starts_like(self, head: bytes) -> bool:
        return image_type(head) is not None

    def describe(self, head: bytes) -> str:
        return f"a {image_type(head)} image"

    def read(self, reading: Reading) -> Iterator[Block]:
        return media_files.read(reading, image_files.look)


class _Recordings(FileType):
    options = ClassOptions
    compressible = False
    has_weak_signature = True

    def starts_like(self, head: bytes) -> bool:
        return recordings.medium_of(head) == self.traits.medium

    def fits_its_name(self, head: bytes) -> bool:
        """An MP3 without a tag shows only in several frames, which need not start at once."""
        return self.starts_as_one(head) or recordings.medium_of(head, expected=True) == self.traits.medium

    def read(self, reading: Reading) -> Iterator[Block]:
        return media_files.read(reading, recording_files.look)


class AudioFolder(_Recordings):
    name = "audiofolder"
    record = called = "a sound file"
    traits = Traits(files_are_records=True, medium="audio", features=(FeatureSpec("audio", "audio"),))
    ending = rf"\.({'|'.join(recordings.SOUND_EXTENSIONS)})"


class VideoFolder(_Recordings):
    name = "videofolder"
    record = called = "a video file"
    traits = Traits(files_are_records=True, medium="video", features=(FeatureSpec("video", "video"),))
    ending = rf"\.({'|'.join(recordings.VIDEO_EXTENSIONS)})"
