"""What a COCO file says of its images, without the ids that each export numbers anew."""

from collections.abc import Iterator

from auditor.readers.compression import Content
from auditor.readers.row_hashes import as_text, hashed
from auditor.readers.text.json_stream import JsonStream
from auditor.storage.stream import Stream

_OF_AN_IMAGE = ("file_name", "width", "height")


def rows_in(stream: Stream) -> Iterator[str]:
    """Yields a row for each image and annotation. Another rule checks the categories. Raises Damage."""
    document, files, annotations = JsonStream(Content(stream, None)), dict[str, str](), list[tuple[str, int]]()
    for key in document.keys():  # noqa: SIM118
        if key not in ("images", "annotations") or document.upcoming() != "[":
            document.skip()
            continue
        for item in (each for each in document.items() if isinstance(each, dict)):
            own_id = item.pop("id", None)
            if key == "images":
                files[as_text(own_id)] = as_text(item.get("file_name"))
                yield as_text([item.get(each) for each in _OF_AN_IMAGE])
            else:
                annotations.append((as_text(item.pop("image_id", None)), hashed(as_text(item))))
    yield from (f"{files.get(image_id)} {content}" for image_id, content in annotations)
