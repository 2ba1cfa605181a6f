"""How bytes become text."""

import codecs

UTF8, WESTERN = "utf-8", "cp1252"  # the latter is what Windows and most tools mean by Latin-1
# Among all that it knows, the library takes most Western text for something else.
_CANDIDATES = [WESTERN, "cp1251", "cp932", "gb18030", "cp949", "cp950", "utf_16_le", "utf_16_be"]
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def can_be_cut_at_lines(encoding: str) -> bool:
    """Whether a line feed is one byte, and no state outlasts it."""
    return encoding.startswith(("utf-8", "cp125", "iso8859", "ascii", "shift_jis", "gb", "cp9", "big5", "euc"))


def by_mark(head: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    return next((name for mark, name in _MARKS if head.startswith(mark)), None)


def sound_and_stray(sample: bytes | bytearray) -> tuple[int, int]:
    """Read as UTF-8: how many characters lie beyond ASCII, and how many bytes are part of none."""
    text = sample.decode(UTF8, "ignore")
    return len(text) - len(text.encode("ascii", "ignore")), len(sample) - len(text.encode())


def _is_utf8(sample: bytes) -> bool:
    """Whether the sample is UTF-8, even damaged: a few stray bytes must be reported, not read as another encoding."""
    sound, stray = sound_and_stray(sample)
    return sound >= stray and b"\0" not in sample[:64]


def of_table(sample: bytes) -> str:
    """Guesses the encoding of a sample that ends on a whole character. The fallback, Latin-1, loses no byte."""
    if _is_utf8(sample):
        return UTF8
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=1.0, preemptive_behaviour=False).best()
    return codecs.lookup(best.encoding if best else "latin-1").name
