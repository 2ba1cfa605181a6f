"""The registry keys of CSV."""

import codecs
from dataclasses import dataclass

from auditor.core.options import option


def _delimiter(value: object) -> str:
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
    text = names.get(str(value).lower(), str(value))
    if len(text) != 1 or text in '"\r\n':
        raise ValueError(f"`{value}` is not a single character, nor one of: {', '.join(names)}.")
    return text


def _encoding(value: object) -> str:
    try:
        "a".encode(str(value))  # unlike `lookup`, it refuses codecs such as zip and hex
        return codecs.lookup(str(value)).name
    except (LookupError, ValueError):
        raise ValueError(f"`{value}` is not an encoding, such as utf-8, utf-16, latin-1 or shift_jis.") from None


@dataclass(frozen=True)
class Dialect:
    """How a CSV file is written. None means that the option is detected from the files."""

    encoding: str | None = option(None, "Of CSV files, such as utf-8 or latin-1.", _encoding)
    delimiter: str | None = option(None, "What separates the fields of a CSV file.", _delimiter)
    quoting: bool | None = option(None, "false takes quotation marks in CSV as plain text.")
    header: bool | None = option(None, "Whether a CSV file's first row names its columns.")
