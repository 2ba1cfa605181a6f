"""How bytes become text."""

import codecs

UTF8, WESTERN = "utf-8", "cp1252"  # the latter is what Windows and most tools mean by Latin-1
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def by_mark(head: bytes) -> str | None:
    """The encoding that a byte order mark names."""
    return next((name for mark, name in _MARKS if head.startswith(mark)), None)


def _is_mostly_utf8(sample: bytes) -> bool:
    """Whether it has at least as many sound UTF-8 characters beyond ASCII as stray bytes."""
    text = sample.decode(UTF8, "ignore")
    return len(text) - len(text.encode("ascii", "ignore")) >= len(sample) - len(text.encode())


def of_table(sample: bytes) -> str:
    """Stray bytes in UTF-8 are damage, and must not make another encoding of it."""
    from charset_normalizer import from_bytes

    plain = ["utf_8"] if _is_mostly_utf8(sample) else ["cp1252"]
    wide = ["utf_16_le", "utf_16_be"] if b"\0" in sample[:64] else []
    best = from_bytes(sample, cp_isolation=plain + wide, threshold=1.0, preemptive_behaviour=False).best()
    return codecs.lookup(best.encoding if best else plain[0]).name
