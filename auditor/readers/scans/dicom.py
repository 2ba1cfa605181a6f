"""A DICOM file: its elements, its pixels, and its place in a stack of slices.

pydicom's warnings and errors quote the values of tags, so none of their text is passed on.
"""

import io
import math
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from blake3 import blake3
from pydicom import encaps, filereader, uid
from pydicom.dataelem import RawDataElement
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import as_pixel_options, get_expected_length

from auditor.core.damage import Damage, too_large
from auditor.core.errors import Unreadable
from auditor.core.labels import Measure
from auditor.core.limits import MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.codecs import images
from auditor.readers.codecs.description import Undecoded, check_pixels, cut_short, undecodable
from auditor.readers.compression import Content, unpacked
from auditor.readers.reading import Reading
from auditor.storage.stream import Stream

_LONGEST_TAG = 1 << 16  # longer values are left in the file
_PIXEL_TAGS = (0x7FE00010, 0x7FE00008, 0x7FE00009)
_PLACE_TAGS = (0x0020000E, 0x00200037, 0x00200032)  # the series, and the orientation and position of the image
_NO_LENGTH = 0xFFFFFFFF
_META_START, _META_BYTES = 144, 1 << 10
_DEFLATED = uid.DeflatedExplicitVRLittleEndian.encode()
# With the marker that starts a frame. pydicom passes over holes in JPEG, and fails on some wrappers of JPEG 2000.
_OWN_CODECS = {
    uid.JPEGBaseline8Bit: ("JPEG", b"\xff\xd8"),
    **dict.fromkeys((uid.JPEG2000, uid.JPEG2000Lossless), ("JPEG2000", b"\xff\x4f\xff\x51")),
}
_FRAME_END, _HOLE = b"\xff\xd9", bytes(256)
_WAY_TO_DECODE = "With pylibjpeg[all] or python-gdcm installed, pydicom decodes more."


@contextmanager
def _rejections(damage: Damage) -> Iterator[None]:
    """pydicom meets bad input with errors of every kind."""
    try:
        yield
    except (Damage, Unreadable, Undecoded, ImportError):
        raise
    except Exception:
        raise damage from None


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content, warnings.catch_warnings(action="ignore"):
        file, size = _opened(content, stream)
        with _rejections(Damage(Code.FILE_CORRUPT, "has an element that is cut or malformed.")):
            dataset = _elements(file, size)
            element = next(filter(None, (dataset.get_item(tag, keep_deferred=True) for tag in _PIXEL_TAGS)), None)
            if element:
                _check_pixels(reading, dataset, element, dataset.buffer or file)
            elif "Image Storage" in uid.UID(dataset.get("SOPClassUID") or "").name:
                reading.report(Code.ODDITY, content.name, "is an image without pixels.")
        with suppress(Damage), _rejections(undecodable("")):  # a slice with odd tags is in no stack
            width, height = (int(dataset.get(each) or 1) if element else 0 for each in ("Columns", "Rows"))
            if reading.options.measure:
                reading.measures[content.name] = Measure(width, height)
            series, position = _place(dataset)
            reading.measures[content.name] = Measure(width, height, series=series, position=position)


class _Buffered(io.BufferedReader):
    name = ""  # pydicom asks for it, to open the file again


def _opened(content: Content, stream: Stream) -> tuple[Any, int]:
    """The file, and the size of what pydicom will read: it inflates a deflated one whole."""
    is_deflated = _DEFLATED in (content.peek(_META_BYTES) if content.codec else stream.head(_META_BYTES))
    if not (content.codec or is_deflated):
        stream.seek(0)
        return _Buffered(stream), stream.size
    size = len(data := content.take(MAX_RECORD_BYTES + 1))
    if is_deflated:
        start = _META_START + int.from_bytes(data[_META_START - 4 : _META_START], "little")
        with suppress(zlib.error):
            size = len(zlib.decompressobj(-zlib.MAX_WBITS).decompress(data[start:], MAX_RECORD_BYTES + 1))
    if size > MAX_RECORD_BYTES:
        raise too_large("compressed content", MAX_RECORD_BYTES)
    return io.BytesIO(data), size


def _elements(file: Any, size: int) -> Any:
    """pydicom ends quietly at a cut, so the last element is held against the size."""
    dataset = filereader.read_partial(file, lambda tag, *_: not tag, _LONGEST_TAG, force=True)
    if not (tags := list(dataset.keys())):
        raise cut_short(size, "inside its elements")
    last: Any = dataset.get_item(tags[-1], keep_deferred=True)
    has_length = isinstance(last, RawDataElement) and last.length != _NO_LENGTH
    end = last.value_tell + last.length if has_length else size
    if end > size:
        raise cut_short(size, "inside its pixels" if last.tag in _PIXEL_TAGS else "inside an element")
    if end < size and not any(tag in dataset for tag in _PIXEL_TAGS):
        raise Damage(Code.FILE_CORRUPT, f"has no element at byte {end}.", offset=end)
    return dataset


def _check_pixels(reading: Reading, dataset: Any, element: Any, file: Any) -> None:
    name = reading.shard.name
    try:
        frames, needed = max(1, int(dataset.get("NumberOfFrames") or 1)), get_expected_length(dataset)
    except (AttributeError, TypeError, ValueError):
        reading.report(Code.ODDITY, name, "has pixels, but does not state their shape.")
        reading.unparsed.append(name)
        return
    if element.length != _NO_LENGTH:
        if element.length < needed:
            raise Damage(Code.FILE_TRUNCATED, f"has {element.length} bytes of pixels, but its shape needs {needed}.")
        return
    syntax = dataset.file_meta.get("TransferSyntaxUID")
    file.seek(element.value_tell)
    encaps.parse_basic_offsets(file)
    if encaps.parse_fragments(file)[0] < frames and syntax not in uid.MPEGTransferSyntaxes:
        raise Damage(Code.FILE_TRUNCATED, "has fewer frames than it states.")
    if reading.options.examine:
        check_pixels(dataset.Rows * dataset.Columns)
        file.seek(element.value_tell)
        try:
            with _rejections(undecodable("has pixels that do not decode.")):
                for _ in _decoded(dataset, syntax, file, frames):
                    reading.progress(0)
        except Undecoded:
            what = "has compressed pixels that cannot be decoded here."
            reading.report(Code.ODDITY, name, what, advice=_WAY_TO_DECODE)
            reading.unparsed.append(name)


def _decoded(dataset: Any, syntax: Any, file: Any, frames: int) -> Iterator[object]:
    if own := _OWN_CODECS.get(syntax):
        kind, start = own
        for frame in encaps.generate_frames(file, number_of_frames=frames):
            try:
                yield images.describe(frame[max(0, frame.find(start)) :], kind)
            except Damage:
                if kind == "JPEG2000" and frame.rstrip(b"\0").endswith(_FRAME_END) and _HOLE not in frame:
                    raise Undecoded from None  # OpenJPEG rejects some whole frames that GDCM reads
                raise
        return
    try:
        decoder = get_decoder(syntax or "")
    except NotImplementedError:
        raise Undecoded from None
    if not decoder.is_available or dataset.BitsAllocated == 1:
        raise Undecoded
    try:
        yield from decoder.iter_array(file, raw=True, pixel_keyword="PixelData", **as_pixel_options(dataset))
    except RuntimeError as error:
        if "support" in str(error):  # as Pillow says of 12 bits
            raise Undecoded from None
        raise


def _raw(dataset: Any, tag: int) -> bytes:
    """pydicom would take as long to convert these as to read the file."""
    element = dataset.get_item(tag)
    return (element.value or b"").strip(b" \0") if element else b""


def _place(dataset: Any) -> tuple[str, float]:
    """A digest of the slice's stack, and its position in it. Neither gives the value of a tag away."""
    series, orientation, origin = (_raw(dataset, each) for each in _PLACE_TAGS)
    if not series:
        raise ValueError
    directions = list(map(float, orientation.split(b"\\"))) if orientation else []
    if directions and origin:
        a, b, c, d, e, f = directions
        normal = (b * f - c * e, c * d - a * f, a * e - b * d)
        position = sum(one * float(other) for one, other in zip(normal, origin.split(b"\\"), strict=True))
    else:
        position = float(dataset.InstanceNumber)
    digest = blake3(b"%b %a" % (series, [round(each, 2) + 0 for each in directions])).digest()
    if not math.isfinite(position):
        raise ValueError
    return digest[:8].hex(), round(position + int.from_bytes(digest[8:12]) / 1e6, 3)
