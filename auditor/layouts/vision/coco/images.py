"""The list of images in a COCO file."""

from typing import Any, NamedTuple


class Image(NamedTuple):
    id: int | float | str
    path: str
    sides: tuple[int, int] | None  # width and height


def image_of(item: Any) -> Image | None:
    """Parses an item of `images`, or returns None if no loader could use it. LVIS gives a URL in place of the name."""
    if not isinstance(item, dict):
        return None
    identifier, path = item.get("id"), item.get("file_name") or item.get("coco_url")
    if not (isinstance(identifier, int | float | str) and isinstance(path, str)):
        return None
    try:
        sides = int(float(item["width"])), int(float(item["height"]))
    except (KeyError, TypeError, ValueError, OverflowError):
        return Image(identifier, path, None)
    return Image(identifier, path, sides)
