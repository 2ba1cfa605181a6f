"""JSON Lines: one value on each line that is not blank."""

from collections.abc import Iterator

from auditor.model.damage import RESTORE, Damage
from auditor.model.text import brief
from auditor.model.vocabulary import Code
from auditor.reading import encodings, json_values
from auditor.reading.compression import content_of
from auditor.reading.lines import Lines
from auditor.reading.shard import Reading
from auditor.records.blocks import Block, Position, Rows, flat_row

_ONE_DOCUMENT = ("is one JSON document, not JSON Lines.", "Write one object on each line.")


def read(reading: Reading) -> Iterator[Block]:
    rows = Rows(reading.options.batch_size)
    with reading.opened(reading.shard.files[0]) as stream:
        if stream:
            content = content_of(stream)
            lines = Lines(reading, content, "JSON Lines", encodings.UTF8, "save it as UTF-8")
            filled = (line for each in lines if (line := each.strip(" \t\r\n\ufeff\x1a")))
            for number, line in enumerate(filled):
                try:
                    value = json_values.parse(line)
                except json_values.TooLarge as error:
                    what = f"{error} in line {lines.number}."
                    reading.fault(Code.LIMIT_EXCEEDED, content.name, what, number, advice="Write simpler records.")
                except ValueError as error:
                    if number == 0 and line in ("[", "{", "[{") and not lines.ended_mid_line:
                        raise Damage(Code.NOT_DATA, *_ONE_DOCUMENT) from None
                    if lines.ended_mid_line and line[0] in "{[":
                        raise content.cut_short(f"inside line {lines.number}", number, content.tell()) from None
                    what = f"is not JSON in line {lines.number}: {brief(getattr(error, 'msg', error), 100)}."
                    reading.fault(Code.RECORD_UNDECODABLE, content.name, what, number, advice=RESTORE)
                else:
                    reading.records += 1
                    position = Position(content.name, number, None)
                    if reading.options.records and rows.add(flat_row(value), position, json_values.weight(line)):
                        yield from rows.flush()
            content.check_end()
            if reading.records == 1 and isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict):
                raise Damage(Code.NOT_DATA, *_ONE_DOCUMENT)
    yield from rows.flush()
