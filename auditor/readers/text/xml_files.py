"""Whether an XML file is whole. Nothing is fetched, and no entity in its text is expanded."""

from contextlib import suppress
from xml.parsers import expat

from auditor.core.vocabulary import Code
from auditor.readers.compression import Content, unpacked
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.readers.text.lines import without_holes
from auditor.storage.stream import Stream

_STEP = 1 << 20
_LONGEST_TAG = 16 << 20  # expat starts again at its first byte with each step
_MOST_OPEN_TAGS = 2_000_000
_TOO_SOON = "before the end of its XML"
_AT_A_CUT = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
)


def check_file(reading: Reading, stream: Stream) -> None:
    with unpacked(stream) as content:
        if b"xmlns" not in (head := content.peek(HEAD_BYTES)) and (damage := impostor(head)):
            raise damage
        content.skip(len(head) - len(head.lstrip(b" \t\r\n")) if b"\0" not in head else 0)
        try:
            if _is_parsed(content):
                return
            why = None
        except expat.ExpatError as error:
            if (why := expat.errors.messages[error.code]) in _AT_A_CUT:
                raise content.cut_short(_TOO_SOON, None, content.tell()) from None
    stream.seek(0)
    with unpacked(stream) as content:
        if not without_holes(content).rstrip(b" \t\r\n\x1a\0").endswith(b">"):
            raise content.cut_short(_TOO_SOON, None, content.tell())
    if why and why != expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:  # corpora often have many roots
        reading.report(Code.ODDITY, content.name, "is not well-formed XML.", advice="Strict parsers reject it.")
    reading.unparsed.append(content.name)


def _is_parsed(content: Content) -> bool:
    """False where expat lacks the encoding, or would take time or memory without measure. Raises ExpatError."""
    parser, open_tags = expat.ParserCreate(), 0

    def keep_entities(*_: object) -> None:
        parser.DefaultHandler = lambda _: None

    parser.EntityDeclHandler = keep_entities
    with suppress(ValueError, LookupError):
        while piece := content.take(_STEP):
            parser.Parse(piece)
            if content.codec:  # or else the size of the file is a bound
                open_tags += piece.count(b"<") - 2 * piece.count(b"</") - piece.count(b"/>")
            if open_tags > _MOST_OPEN_TAGS or content.tell() - parser.CurrentByteIndex > _LONGEST_TAG:
                return False
        parser.Parse(b"", True)
        return True
    return False
