"""Whether values that nobody declared are images, sound or video."""

from collections import Counter
from collections.abc import Iterable

from auditor.core.spec import Medium
from auditor.readers.codecs import images, recordings

_BY_EXTENSION: dict[str, Medium] = {
    **dict.fromkeys(images.EXTENSIONS, "image"),
    **dict.fromkeys(recordings.SOUND_EXTENSIONS, "audio"),
    **dict.fromkeys(recordings.VIDEO_EXTENSIONS, "video"),
}
ENDINGS = tuple(_BY_EXTENSION)


def medium_by_name(feature: str) -> Medium | None:
    """The members of a tar become features that are named by their extensions."""
    return _BY_EXTENSION.get(feature.rpartition(".")[2])


def medium_of_file(name: str) -> Medium | None:
    _, dot, extension = name.rpartition(".")
    return _BY_EXTENSION.get(extension.lower()) if dot else None


def are_mostly_images(values: Iterable[bytes]) -> bool:
    kinds = [images.image_type(value) for value in values if value]
    return bool(kinds) and 2 * kinds.count(None) <= len(kinds)


def medium_of_recordings(values: Iterable[bytes]) -> Medium | None:
    """Whether the values are mainly "audio" or "video". None unless at least half are one or the other."""
    media = Counter(recordings.medium_of(value) for value in values if value)
    if not media or 2 * media[None] > media.total():
        return None
    return "video" if media["video"] >= media["audio"] else "audio"
