"""Image folders: one record for each file."""

from auditor.core.labels import MASKS
from auditor.core.vocabulary import Code
from auditor.readers.codecs import images, measuring
from auditor.readers.codecs.description import CMYK, Picture, outcome_of
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.media import media_files
from auditor.readers.reading import Reading


def look(reading: Reading, name: str, content: media_files.Content) -> media_files.Seen:
    data = media_files.whole(content, "an image")
    if not (kind := images.image_type(data)):
        raise media_files.not_a(reading, "an image", data[:HEAD_BYTES])
    outcome = outcome_of(images.describe, data, kind) if reading.options.examine else None
    picture = outcome if isinstance(outcome, Picture) else images.outline(data, kind)
    if reading.options.measure and (measure := measuring.of_image(data, kind, picture)):
        is_a_mask = reading.options.examine and reading.shard.context == MASKS
        reading.measures[name] = measuring.with_values(measure, data, kind) if is_a_mask else measure
    if picture.inks == CMYK:
        reading.report(Code.ODDITY, name, "is a CMYK JPEG, which some loaders get wrong.")
    extension = name.rpartition(".")[2]
    if images.EXTENSIONS.get(extension.lower(), kind) != kind:
        reading.report(
            Code.ODDITY, name, f"is a {kind} image named .{extension}.", advice="Loaders that trust the name will fail."
        )
    return data if reading.options.contents else None, outcome
