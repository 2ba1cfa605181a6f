"""A file of the Point Cloud Library holds what its header promises."""

import re
import struct

from auditor.core.damage import Damage
from auditor.core.vocabulary import Code
from auditor.readers.compression import unpacked
from auditor.readers.reading import Reading
from auditor.readers.sensors import point_rows
from auditor.storage.stream import Stream

_LAST_LINE = re.compile(rb"\n[ \t]{0,8}DATA[ \t]+\w+[ \t\r]*\n")
_MOST_VALUES = 1 << 20  # in one point


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        header = {key: words for key, *words in point_rows.header(content, _LAST_LINE)}
        try:
            points, values, size = _promises(header)
        except (ValueError, LookupError):
            raise point_rows.bad_header() from None
        form, where = header["DATA"][0].lower(), f"inside the {points} points that its header promises"
        if form == "ascii":
            point_rows.check_text(reading, content, points, [False] * values)
            return
        if form == "binary":
            content.pass_over(points * size, where)
        elif form != "binary_compressed":
            raise point_rows.bad_header()
        elif points:
            packed, whole = struct.unpack("<II", content.exactly(8, where))
            if whole != points * size:
                raise Damage(
                    Code.FILE_CORRUPT, f"has {whole} bytes of points, but its header promises {points * size}."
                )
            content.pass_over(packed, where)
        point_rows.check_end(content)


def _promises(header: dict[str, list[str]]) -> tuple[int, int, int]:
    """The number of points, and the values and the bytes of each. Old versions leave out most lines."""
    fields = header.get("FIELDS") or header["COLUMNS"]
    counts, sizes = (
        list(map(int, header.get(key, [usual] * len(fields)))) for key, usual in (("COUNT", "1"), ("SIZE", "4"))
    )
    grid = int(header["WIDTH"][0]) * int(header.get("HEIGHT", "1")[0]) if "WIDTH" in header else None
    points = int(header["POINTS"][0]) if grid is None or "POINTS" in header else grid
    if min(points, *counts, *sizes) < 0 or grid not in (None, points) or sum(counts) > _MOST_VALUES:
        raise ValueError
    values = sum(count for field, count in zip(fields, counts, strict=True) if field != "_")  # that is padding
    return points, values, sum(count * size for count, size in zip(counts, sizes, strict=True))
