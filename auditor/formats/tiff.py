"""TIFF of any band count and depth, which Pillow does not open."""

import io
import logging
import struct
import zlib

import tifffile

from auditor.formats.images import Undecoded, too_many_pixels
from auditor.formats.reading import Damage, library_errors
from auditor.model.limits import MAX_PIXELS, MAX_RECORD_BYTES
from auditor.model.vocabulary import Code

logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def decoded_size(encoded: bytes) -> tuple[int, int]:
    """Decodes the first image, and returns its height and width. Raises Damage or Undecoded."""
    errors = (struct.error, zlib.error, IndexError)
    with (
        library_errors("its TIFF structure", Code.RECORD_UNDECODABLE, also=errors),
        tifffile.TiffFile(io.BytesIO(encoded)) as file,
    ):
        page = file.pages.first
        ends = (start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > len(encoded):
            raise Damage(Code.RECORD_UNDECODABLE, f"ends at byte {len(encoded)}, before the end of the TIFF image")
        if page.imagelength * page.imagewidth > MAX_PIXELS or page.nbytes > 2 * MAX_RECORD_BYTES:
            raise too_many_pixels(page.size)
        lacking = _lacking_codec(page)
        if not lacking:
            try:
                page.asarray(maxworkers=1)
                return page.imagelength, page.imagewidth
            except (NotImplementedError, ImportError):
                lacking = "packed"
    raise Undecoded(f"a TIFF whose {lacking} coding needs the `imagecodecs` package")


def _lacking_codec(page: tifffile.TiffPage) -> str | None:
    """A codec's number that has no name is damage."""
    if page.compression not in tifffile.TIFF.DECOMPRESSORS:
        return getattr(page.compression, "name", None)
    return None if page.predictor in tifffile.TIFF.UNPREDICTORS else getattr(page.predictor, "name", None)
