"""TIFF of any band count and depth, which Pillow does not open."""

import io
import logging
import struct
import zlib
from collections.abc import Iterator

import tifffile

from auditor.core.damage import Damage, library_errors
from auditor.core.limits import MAX_PIXELS, MAX_PIXELS_OF_ALL_FRAMES, MAX_RECORD_BYTES
from auditor.core.vocabulary import Code
from auditor.readers.codecs.description import (
    NOT_FINITE,
    VARIED,
    Picture,
    Undecoded,
    content_of,
    too_many_frames,
    too_many_pixels,
)

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def describe(encoded: bytes) -> Picture:
    """Decodes every page. Raises Damage or Undecoded."""
    errors = (struct.error, zlib.error, IndexError)
    with (
        library_errors("its TIFF structure", Code.RECORD_UNDECODABLE, also=errors),
        tifffile.TiffFile(io.BytesIO(encoded)) as file,
    ):
        pixels, lacking, contents = 0, None, set[int]()
        for page in _pages(file, encoded):
            if pixels <= MAX_PIXELS_OF_ALL_FRAMES:
                lacking = _try_decoding(page, contents) or lacking
            pixels += page.imagelength * page.imagewidth
        content = NOT_FINITE if NOT_FINITE in contents else min(contents, default=VARIED)
        first = Picture(file.pages.first.imagelength, file.pages.first.imagewidth, content=content)
    if lacking:
        raise Undecoded(f"a TIFF whose {lacking} coding needs the `imagecodecs` package")
    if pixels > MAX_PIXELS_OF_ALL_FRAMES:
        raise too_many_frames()
    return first


def _pages(file: tifffile.TiffFile, encoded: bytes) -> Iterator[tifffile.TiffPage]:
    """Yields the pages. Raises Damage at an unreachable one or a ring, where tifffile stops quietly or loops."""
    cut = Damage(Code.RECORD_UNDECODABLE, f"ends at byte {len(encoded)}, before the end of the TIFF image.")
    ring = Damage(Code.RECORD_UNDECODABLE, "has TIFF pages that form a ring.")
    seen = set()
    for page in (each.aspage() for each in file.pages):
        if page.offset in seen:
            raise ring
        seen.add(page.offset)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(encoded):
            raise cut
        yield page
    if not seen:
        raise cut
    if following := struct.unpack_from(file.tiff.offsetformat, encoded, file.pages.next_page_offset or 0)[0]:
        raise ring if following in seen else cut


def _try_decoding(page: tifffile.TiffPage, contents: set[int]) -> str | None:
    """Decodes the page and adds its content, or returns the name of the codec that is missing."""
    if page.imagelength * page.imagewidth > MAX_PIXELS or page.nbytes > 2 * MAX_RECORD_BYTES:
        raise too_many_pixels(page.size)
    if lacking := _lacking_codec(page):
        return lacking
    try:
        contents.add(content_of(page.asarray(maxworkers=1).reshape(-1, page.shaped[-1])))
    except (NotImplementedError, ImportError):
        return "packed"
    return None


def _lacking_codec(page: tifffile.TiffPage) -> str | None:
    """The name of a codec that the page needs and we lack. An unnamed codec number is damage, and gives None."""
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        return getattr(page.compression, "name", None)
    return None if page.predictor in tifffile.TIFF.UNPREDICTORS else getattr(page.predictor, "name", None)
