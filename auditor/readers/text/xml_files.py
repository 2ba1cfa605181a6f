"""Whether an XML file is whole. Nothing is fetched, and no entity in its text is expanded."""

from xml.parsers import expat

from auditor.core.vocabulary import Code
from auditor.readers.compression import unpacked
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.reading import Reading
from auditor.readers.text.lines import without_holes
from auditor.storage.stream import Stream

_STEP = 1 << 20
_AT_A_CUT = (
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_PARTIAL_CHAR,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
)


def check_file(reading: Reading, stream: Stream) -> None:
    parser = expat.ParserCreate()

    def keep_entities(*_: object) -> None:
        parser.DefaultHandler = lambda _: None

    parser.EntityDeclHandler = keep_entities
    with unpacked(stream) as content:
        if b"xmlns" not in (head := content.peek(HEAD_BYTES)) and (damage := impostor(head)):
            raise damage
        content.skip(len(head) - len(head.lstrip(b" \t\r\n")) if b"\0" not in head else 0)
        try:
            while piece := content.take(_STEP):
                parser.Parse(piece)
            parser.Parse(b"", True)
        except (ValueError, LookupError):  # expat lacks its encoding
            pass
        except expat.ExpatError as error:
            if (why := expat.errors.messages[error.code]) in _AT_A_CUT:
                raise content.cut_short("before the end of its XML", None, content.tell()) from None
            if why != expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT:  # corpora often have many roots
                reading.report(Code.ODDITY, content.name, "is not well-formed XML.", advice="Strict parsers reject it.")
        else:
            return
    stream.seek(0)
    with unpacked(stream) as content:
        if not without_holes(content).rstrip(b" \t\r\n\x1a\0").endswith(b">"):
            raise content.cut_short("before the end of its XML", None, content.tell())
    reading.unparsed.append(content.name)
