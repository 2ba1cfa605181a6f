"""How bytes become text."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass

from auditor.core.options import option

UTF8, WESTERN = "utf-8", "cp1252"  # the latter is what Windows and most tools mean by Latin-1
# Among all that it knows, the library takes most Western text for something else.
_CANDIDATES = [WESTERN, "cp1251", "cp932", "gb18030", "cp949", "cp950", "utf_16_le", "utf_16_be"]
_IN_PAIRS = re.compile(rb"(?:[\0-\x7f]++|[\xa1-\xfe]{2})*+")  # GB 2312 and EUC, where many a pair is UTF-8 by chance
_MOST_BY_CHANCE = 4  # such pairs for each stray byte. With more, it is UTF-8
_LEAST_DISTINCT_CHARACTERS = 8  # with fewer, Cyrillic or East Asian text may be valid UTF-8 by chance
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _encoding(value: object) -> str:
    try:
        "a".encode(str(value))  # unlike `lookup`, it refuses codecs such as zip and hex
        return codecs.lookup(str(value)).name
    except (LookupError, ValueError):
        raise ValueError(f"`{value}` is not an encoding, such as utf-8, utf-16, latin-1 or shift_jis.") from None


@dataclass(frozen=True)
class EncodingOption:
    encoding: str | None = option(None, "Of CSV and text files, such as utf-8 or latin-1.", _encoding)


def can_be_cut_at_lines(encoding: str) -> bool:
    """Whether a line feed is one byte, and no state outlasts it."""
    return encoding.startswith(("utf-8", "cp125", "iso8859", "ascii", "shift_jis", "gb", "cp9", "big5", "euc"))


def by_mark(head: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    return next((name for mark, name in _MARKS if head.startswith(mark)), None)


def sound_and_stray(sample: bytes | bytearray) -> tuple[int, int]:
    """Read as UTF-8: how many characters lie beyond ASCII, and how many bytes are part of none."""
    text = sample.decode(UTF8, "ignore")
    sound, stray = len(text) - len(text.encode("ascii", "ignore")), len(sample) - len(text.encode())
    is_by_chance = 0 < sound <= _MOST_BY_CHANCE * stray and _IN_PAIRS.fullmatch(sample)
    return 0 if is_by_chance else sound, stray


def _is_utf8(sample: bytes) -> bool:
    """Whether the sample is UTF-8, even damaged: a few stray bytes must be reported, not read as another encoding."""
    sound, stray = sound_and_stray(sample)
    return sound >= stray and b"\0" not in sample[:64]


def would_garble(encoding: str, chunks: Iterable[bytes]) -> bool:
    """Whether a file is UTF-8 from end to end, with characters that this older encoding reads as others."""
    least = 1 if encoding == WESTERN else _LEAST_DISTINCT_CHARACTERS
    seen = set[str]()
    try:
        for text in codecs.iterdecode(chunks, UTF8):
            if len(seen) < least and not text.isascii():
                seen.update(each for each in set(text) if not each.isascii())
    except UnicodeDecodeError:
        return False
    return len(seen) >= least


def of_table(sample: bytes) -> str:
    """Guesses the encoding of a sample that ends on a whole character. The fallback, Latin-1, loses no byte."""
    if _is_utf8(sample):
        return UTF8
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_CANDIDATES, threshold=1.0, preemptive_behaviour=False).best()
    return codecs.lookup(best.encoding if best else "latin-1").name
