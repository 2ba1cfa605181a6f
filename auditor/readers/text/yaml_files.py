"""Whether a YAML file is whole, as far as that shows: most cuts leave valid YAML. No value is built."""

import yaml

from auditor.readers.compression import unpacked
from auditor.readers.reading import Reading
from auditor.readers.text import plain_text
from auditor.storage.stream import Stream


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        try:
            yaml.CBaseLoader(content).raw_parse()
        except yaml.YAMLError as error:
            problem, place = str(getattr(error, "problem", "")), getattr(error, "problem_mark", None)
        else:
            return
    stream.seek(0)
    with unpacked(stream) as content:
        feeds, is_line_open = 0, False
        for piece in plain_text.checked_pieces(content):
            feeds, is_line_open = feeds + piece.count(b"\n"), not piece.endswith(b"\n")
        # Templates and other dialects go wrong before their end.
        is_at_end = place and place.line >= feeds + is_line_open and not place.column
        if "end of stream" in problem or (is_at_end and (is_line_open or "':'" not in problem)):
            raise content.cut_short("before the end of its YAML", None, content.tell())
    reading.unparsed.append(content.name)
