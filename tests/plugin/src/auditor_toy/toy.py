"""A .toy file is `TOY1`, then for each record: its length, a label and a text, and a checksum."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from auditor.plugin import Code, Damage, File, Format


@dataclass(frozen=True)
class Options:
    toy_charset: Literal["utf-8", "latin-1"] = "utf-8"


class Toy(Format):
    name = "toy"
    record = "a label and a text"
    extensions = ("toy",)
    signature = b"TOY1"
    options = Options

    def records(self, file: File, options: Options) -> Iterator[dict[str, Any] | Damage]:
        file.take(len(self.signature))
        while not file.at_end():
            start, header = file.tell(), file.take(4)
            payload = file.take(int.from_bytes(header, "little"))
            if file.take(4) != struct.pack("<I", zlib.crc32(header + payload)) or not payload:
                # The length may be what is damaged, so the next record cannot be found.
                raise Damage(Code.FILE_CORRUPT, f"fails its checksum at byte {start}.", offset=start)
            try:
                yield {"label": payload[0], "text": payload[1:].decode(options.toy_charset)}
            except UnicodeDecodeError:
                what = f"has a text that is not {options.toy_charset}."
                yield Damage(Code.RECORD_UNDECODABLE, what, "Write it again, or set `toy_charset`.", offset=start)
