"""Streams and checks one COCO file. Only an id and a hash of each annotation stay in memory."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from auditor.core import names
from auditor.core.damage import Damage
from auditor.core.finding import finding
from auditor.core.labels import StatedSize
from auditor.core.text import brief, plural, quoted
from auditor.core.vocabulary import Code, Severity
from auditor.layouts.label_report import LabelDamage, LabelReport
from auditor.layouts.locating import as_path
from auditor.layouts.vision.boxes import REPEATED
from auditor.layouts.vision.coco import shapes
from auditor.layouts.vision.coco.images import Image, image_of
from auditor.readers.compression import Content
from auditor.readers.reading import Reading
from auditor.readers.text.json_stream import JsonStream
from auditor.storage.stream import Stream

_ID = int | float | str
_BOXES_THAT_SHOW_A_SCALE = 5
_FEATURES = {"person_keypoints_": "keypoints", "stuff_": "stuff", "labels_": "labels"}  # else they are boxes
_ID_0 = LabelDamage("its id is 0, which pycocotools takes for no match")
_NO_AREA = LabelDamage("it lacks `area` or `iscrowd`, without which pycocotools cannot evaluate")
_NO_SIZES = LabelDamage("its image has no `width` and `height`, which pycocotools needs to make its mask")
_NO_OUTLINE = LabelDamage("its `segmentation` is empty or absent, unlike others, and pycocotools raises at that")


def read_file(reading: Reading, stream: Stream) -> None:
    report, reading.labels = LabelReport(reading), None  # a part of the labels would not match the images
    if not reading.shard.splits:  # no trainer of these splits opens it
        report.severity = Severity.WARNING
    _Document(report, stream).check()
    reading.labels = report.labels


class _Document:
    def __init__(self, report: LabelReport, stream: Stream) -> None:
        self._report, self._stream, self._name = report, stream, stream.entry.name
        self._images: dict[_ID, Image] = {}
        self._categories: dict[_ID, dict[str, Any]] = {}
        self._ids: set[_ID] = set()
        self._hashes: set[int] = set()
        # Categories often come last, so what depends on them waits, with the first place where it was seen.
        self._uses: dict[tuple[_ID, int], list[str]] = {}  # the images, by category and numbers for keypoints
        self._first_use: dict[tuple[_ID, int], str] = {}
        self._boxes = self._tiny_boxes = self._captions = 0
        self._without_box: dict[str, str] = {}  # by image, the first place
        self._any_has_sides = False
        self._outlines, self._without_outline = 0, list[str]()
        self._masks = {names.base(each): each for each in report.reading.shard.context or ()}
        self._feature = next((v for k, v in _FEATURES.items() if names.base(self._name).startswith(k)), "boxes")

    def check(self) -> None:
        readers = {"images": self._read_images, "categories": self._read_categories}
        document, seen, too_early = JsonStream(Content(self._stream, None)), set[str](), False
        for key in document.keys():  # noqa: SIM118
            if key in seen and key in (*readers, "annotations"):
                raise Damage(Code.METADATA_INVALID, f"has `{key}` twice, and loaders take only the last.")
            if key in readers and document.upcoming() == "[":
                readers[key](document.items())
            elif key == "annotations" and "images" in seen:
                self._read_annotations(document)
            else:
                too_early |= key == "annotations"
                document.skip()
            seen.add(key)
        document.check_end()
        if too_early:
            self._read_annotations_again()
        self._conclude()

    def _read_annotations_again(self) -> None:
        self._stream.seek(0)
        document = JsonStream(Content(self._stream, None))
        for key in document.keys():  # noqa: SIM118
            if key == "annotations":
                self._read_annotations(document)
                return
            document.skip()

    def _invalid(self, place: str, what: str, images: Collection[str] = ()) -> None:
        self._report.invalid(self._name, place, what, len(images) or 1, images)

    def _read_images(self, items: Iterable[Any]) -> None:
        paths = set()
        for at, item in enumerate(items):
            if not (image := image_of(item)):
                self._invalid(f"images[{at}]", "it needs an `id` and a `file_name`")
                continue
            place, first = f"image {_shown(image.id)} ({image.path})", self._images.setdefault(image.id, image)
            if first != image:
                self._invalid(place, f"its id is also that of {first.path}", [image.path])
            elif image.path in paths:
                self._report.add(self._name, place, LabelDamage("the image is listed twice"))
            elif not image.sides and self._any_has_sides:
                self._report.add(self._name, place, LabelDamage("it has no `width` and `height`, as the others do"))
            self._any_has_sides |= bool(image.sides)
            paths.add(image.path)

    def _read_categories(self, items: Iterable[Any]) -> None:
        for at, item in enumerate(items):
            if not (isinstance(item, dict) and isinstance(item.get("id"), _ID)):
                self._invalid(f"categories[{at}]", "it needs an `id`")
            elif (first := self._categories.setdefault(item["id"], item)).get("name") != item.get("name"):
                self._invalid(
                    f"category {_shown(item['id'])}",
                    f"it is both {quoted(first.get('name'))} and {quoted(item.get('name'))}",
                )

    def _read_annotations(self, document: JsonStream) -> None:
        if document.upcoming() != "[":
            if document.value():
                self._invalid("annotations", "they are not a list")
            return
        for at, item in enumerate(document.items()):
            if not isinstance(item, dict):
                self._invalid(f"annotations[{at}]", "it is not an object")
                continue
            image_id = item.get("image_id")
            if not (image := self._images.get(image_id) if isinstance(image_id, _ID) else None):
                self._invalid(_place(at, item, None), f"no image has the id {_shown(image_id)}")
            elif "segments_info" in item:
                self._read_panoptic(at, item, image)
            else:
                self._read_annotation(at, item, image)

    def _read_annotation(self, at: int, item: dict[str, Any], image: Image) -> None:
        if not isinstance(identifier := item.get("id"), _ID):
            self._invalid(_place(at, item, image), "it has no `id`")
        elif identifier in self._ids:
            self._invalid(_place(at, item, image), "an earlier annotation has the same id, and loaders keep only one")
        else:
            self._ids.add(identifier)
        if "caption" not in item or item.get("bbox") or item.get("segmentation"):
            self._read_object(at, item, image)
            self._as_pycocotools_does(at, item, image)
            return
        self._captions += 1
        if not isinstance(item["caption"], str):
            self._invalid(_place(at, item, image), "its caption is not text")
        elif not item["caption"].strip():
            self._report.add(self._name, _place(at, item, image), LabelDamage("the caption is empty"))

    def _as_pycocotools_does(self, at: int, item: dict[str, Any], image: Image) -> None:
        """It evaluates, and makes masks of outlines, so those who only train on boxes notice none of this."""
        if item.get("id") == 0:
            self._report.add(self._name, _place(at, item, image), _ID_0)
        if item.get("bbox") and (item.get("area") is None or item.get("iscrowd") is None):
            self._report.add(self._name, _place(at, item, image), _NO_AREA)
        if item.get("segmentation"):
            self._outlines += 1
            if not (image.sides or self._any_has_sides):  # or else the image has its warning
                self._report.add(self._name, _place(at, item, image), _NO_SIZES)
        elif not self._without_outline:
            self._without_outline.append(_place(at, item, image))

    def _read_object(self, at: int, item: dict[str, Any], image: Image) -> None:
        category, box = item.get("category_id"), item.get("bbox")
        outline, keypoints = item.get("segmentation"), item.get("keypoints")
        if not isinstance(category, _ID):
            self._invalid(_place(at, item, image), "it has no `category_id`")
            return
        if box:
            self._boxes += 1
            if damage := shapes.of_box(box, image.sides):
                self._report.add(self._name, _place(at, item, image), damage)
            if not (damage and damage.is_error):
                self._tiny_boxes += box[0] + box[2] < 2 > box[1] + box[3]
                if (mark := hash((image.id, category, *box))) in self._hashes:
                    self._report.add(self._name, _place(at, item, image), REPEATED)
                self._hashes.add(mark)
        elif image.path not in self._without_box and (box is None or not (outline or keypoints)):
            self._without_box[image.path] = _place(at, item, image)
        if type(item.get("area")) in (str, list, dict):
            self._invalid(_place(at, item, image), "its `area` is no number")
        if outline and (damage := shapes.of_outline(outline, image.sides)):
            self._report.add(self._name, _place(at, item, image), damage)
        if keypoints and (damage := shapes.of_keypoints(keypoints)):
            self._report.add(self._name, _place(at, item, image), damage)
            keypoints = None
        use = category, len(keypoints) if keypoints else 0
        if use not in self._uses:
            self._first_use[use], self._uses[use] = _place(at, item, image), []
        self._uses[use].append(image.path)

    def _read_panoptic(self, at: int, item: dict[str, Any], image: Image) -> None:
        place, segments, self._feature = f"annotations[{at}], for {image.path}", item["segments_info"], "segments"
        if not (isinstance(segments, list) and all(isinstance(each, dict) for each in segments)):
            self._invalid(place, "its `segments_info` is not a list of objects")
            return
        if len({str(each.get("id")) for each in segments}) < len(segments):
            self._invalid(place, "two of its segments have the same id")
        for segment in segments:
            self._read_object(at, segment, image)
        written = as_path(str(item.get("file_name") or f"{names.stem(image.path)}.png"))
        if not (mask := self._masks.get(names.base(written))):
            lost = f"{names.stem(self._name)}/{written}"
            message = f"{lost} is missing, although {self._name} names it in {place}."
            self._report.reading.add(
                finding(Code.FILE_MISSING, message, "Restore it.", file=lost, severity=self._report.severity)
            )
        elif image.sides:
            split = self._report.reading.shard.split
            self._report.labels.sizes.append(
                StatedSize(self._name, f"image {_shown(image.id)}", mask, split, *image.sides)
            )

    def _conclude(self) -> None:
        called = {key: brief(each.get("name", key), 200) for key, each in self._categories.items()}
        if called:
            self._report.labels.class_lists[self._name] = tuple(
                sorted(f"{_plain(key)}: {name}" for key, name in called.items())
            )
        counts = Counter(dict.fromkeys(called.values(), 0))
        for (category, numbers), images in self._uses.items():
            place, points = self._first_use[category, numbers], self._categories.get(category, {}).get("keypoints")
            if category not in called:
                self._invalid(place, f"no category has the id {_shown(category)}", images)
                continue
            counts[called[category]] += len(images)
            if numbers and isinstance(points, list) and points and numbers != 3 * len(points):
                what = f"it has {plural(numbers // 3, 'keypoint')}, but {quoted(called[category])} has {len(points)}"
                self._invalid(place, what, images)
        if self._captions:
            self._report.labels.counts["captions"] = {"": self._captions}
        if self._uses or not (self._captions or names.base(self._name).startswith(("captions_", "image_info_"))):
            self._report.labels.counts[self._feature] = counts
        if self._boxes and self._without_box:
            first, *_ = self._without_box.values()
            self._invalid(first, "it has no `bbox`, as the others do", self._without_box)
        if self._outlines and self._without_outline:
            self._report.add(self._name, self._without_outline[0], _NO_OUTLINE)
        if self._tiny_boxes == self._boxes >= _BOXES_THAT_SHOW_A_SCALE:
            self._invalid("every box", "its values are fractions of the image, where pixels are meant")


def _plain(identifier: _ID) -> _ID:
    """Turns an id such as 1.0 into 1, as loaders treat them alike."""
    return int(identifier) if isinstance(identifier, float) and identifier.is_integer() else identifier


def _shown(own_id: object) -> str:
    return str(own_id) if isinstance(own_id, int | float | None) else quoted(own_id, 60)


def _place(at: int, item: dict[str, Any], image: Image | None) -> str:
    own = f"annotation {_shown(item['id'])}" if "id" in item and "image_id" in item else f"annotations[{at}]"
    return f"{own}, for {image.path}" if image else own
