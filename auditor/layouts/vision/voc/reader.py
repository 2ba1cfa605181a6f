"""XML annotations. A file that declares an entity is refused, so none is expanded or fetched."""

import codecs
from collections import Counter
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from auditor.core.damage import RESTORE
from auditor.core.labels import StatedSize
from auditor.core.text import brief, quoted
from auditor.core.vocabulary import Code
from auditor.layouts.label_report import LabelDamage, LabelReport
from auditor.layouts.vision.boxes import REPEATED, flaw_of
from auditor.layouts.vision.labelled_images import ClassList
from auditor.readers.reading import Reading

_CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read(reading: Reading) -> None:
    report, (listed, images) = LabelReport(reading), reading.shard.context
    report.labels.counts["boxes"], report.labels.labelled = Counter(dict.fromkeys(listed.classes, 0)), 0
    for entry in reading.shard.files:
        data = report.whole(entry)
        if not entry.size:
            reading.report(Code.FILE_EMPTY, entry.name, "is empty.", advice=RESTORE)
        elif data and (document := _parsed(report, entry.name, data)) is not None:
            report.labels.labelled += _check(report, listed, entry.name, images[entry.name], document)


def _parsed(report: LabelReport, name: str, data: bytes) -> Element | None:
    try:
        document: Element = ElementTree.fromstring(data.removeprefix(codecs.BOM_UTF8).lstrip())
    except DefusedXmlException:
        report.invalid(name, "its DOCTYPE", "it declares an entity, and those are never expanded")
    except (ParseError, ValueError, LookupError) as error:
        report.reading.report(Code.FILE_CORRUPT, name, f"is not XML: {quoted(error, 100)}.", advice=RESTORE)
    else:
        if document.tag == "annotation":
            return document
        report.invalid(name, "its root", f"it is {quoted(document.tag, 40)}, not <annotation>")
    return None


def _check(report: LabelReport, listed: ClassList, name: str, image: str, document: Element) -> bool:
    """Returns whether it has an object."""
    sides, seen = None, set()
    stated = [(document.findtext(f"size/{each}") or "").strip() for each in ("width", "height")]
    try:
        sides = (int(float(stated[0])), int(float(stated[1]))) if any(stated) else None
    except (ValueError, OverflowError):
        report.invalid(name, f"<size>, for {image}", "it is not two numbers")
    if sides:
        report.labels.sizes.append(StatedSize(name, "<size>", image, report.reading.shard.split, *sides))
    objects = document.findall("object")
    for number, item in enumerate(objects, 1):
        label, box = brief(item.findtext("name") or "", 200), _box(item)
        damage = _of_label(label, listed) or _of_box(box, sides) or (REPEATED if (label, box) in seen else None)
        seen.add((label, box))
        if damage:
            report.add(name, f"object {number}, for {image}", damage)
        if not (damage and damage.is_error):
            report.labels.counts["boxes"][label] += 1
    return bool(objects)


def _box(item: Element) -> tuple[float, ...] | None:
    try:
        return tuple(float(item.findtext(f"bndbox/{each}") or "") for each in _CORNERS)
    except ValueError:
        return None


def _of_label(label: str, listed: ClassList) -> LabelDamage | None:
    if not label:
        return LabelDamage("it has no <name>", True)
    if listed.classes and label not in listed.classes:
        return LabelDamage(f"the class {quoted(label)} is not in {listed.file}", True)
    return None


def _of_box(box: tuple[float, ...] | None, sides: tuple[int, int] | None) -> LabelDamage | None:
    if not box:
        return LabelDamage("it has no <bndbox> of four numbers", True)
    if all(0 <= each <= 1 for each in box) and any(each % 1 for each in box):
        return LabelDamage("its corners are fractions of the image, where pixels are meant", True)
    left, top, right, bottom = box
    return flaw_of(left, top, right - left, bottom - top, sides if sides and all(sides) else None)
