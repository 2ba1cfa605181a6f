"""The registry keys of CSV."""

from dataclasses import dataclass

from auditor.core.options import option
from auditor.readers.text.encodings import EncodingOption


def _delimiter(value: object) -> str:
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
    text = names.get(str(value).lower(), str(value))
    if len(text) != 1 or text in '"\r\n':
        raise ValueError(f"`{value}` is not a single character, nor one of: {', '.join(names)}.")
    return text


@dataclass(frozen=True)
class Dialect(EncodingOption):
    """How a CSV file is written. None means that the option is detected from the files."""

    delimiter: str | None = option(None, "What separates the fields of a CSV file.", _delimiter)
    quoting: bool | None = option(None, "false takes quotation marks in CSV as plain text.")
    header: bool | None = option(None, "Whether a CSV file's first row names its columns.")
