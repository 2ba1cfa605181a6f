"""Names, sizes and times as people read them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_URL_PASSWORD = re.compile(r"(?<=://)(?:[^/@\s:]*:\S*|[^/\s]*)@")
_URL_QUERY = re.compile(r"(://[^\s?]*)\?\S*")


def _escape(match: re.Match[str]) -> str:
    point = ord(match[0])
    if 0xDC80 <= point <= 0xDCFF:  # how Python carries a byte of a name that is not UTF-8
        point -= 0xDC00
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}"


def storable(text: str) -> str:
    """Escapes NUL and invalid Unicode, which databases, mail and JSON readers reject."""
    return _UNSTORABLE.sub(_escape, text)


def printable(text: str) -> str:
    """Escapes control characters, so that the text cannot control a terminal or start a new mail header."""
    return _UNPRINTABLE.sub(_escape, text)


def raw(name: str) -> bytes:
    """A file name as the bytes that it has on disk."""
    return name.encode("utf-8", "surrogateescape")


def with_query_apart(path: str) -> tuple[str, str]:
    """A URL's query begins with its question mark. A path has none."""
    base = path.partition("?")[0] if "://" in path else path
    return base, path[len(base) :]


def without_credentials(text: str) -> str:
    """Takes the user, password and query out of every URL in the text."""
    return _URL_QUERY.sub(r"\1", _URL_PASSWORD.sub("", text))


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}{'es' if noun.endswith(('s', 'ch')) else 's'}"


def some(items: Iterable[object], most: int = 5) -> str:
    names = [str(item) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def quoted(text: object, most: int = 300) -> str:
    """Quotes text that may come from a record, such as a library's error. Mail and logs omit quoted text."""
    return repr(brief(text, most))


def field_name(name: str) -> str:
    """Formats an undeclared field's name. An odd one is quoted, since a header or a key may really be data."""
    return f"`{name}`" if re.fullmatch(r"[^\W\d][\w/.-]{0,79}", name) else quoted(name, 100)


def file_name(name: str) -> str:
    """Formats the name of a missing file that a row lists. One with spaces is quoted, as it may be record text."""
    return quoted(name) if " " in name else name


def brief(text: object, most: int = 300) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= most else line[: most - 3] + "..."


def figure(value: float) -> str:
    """Formats a number to six digits, without rounding the whole part: an id must not become 1.23457e+06."""
    if isinstance(value, int):
        return str(value)
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e16 else f"{value:g}"


def byte_size(size: float) -> str:
    for power, unit in ((15, "PB"), (12, "TB"), (9, "GB"), (6, "MB"), (3, "kB")):
        if size >= 10**power:
            return f"{size / 10**power:.1f} {unit}"
    return plural(int(size), "byte")


def duration(seconds: float) -> str:
    for length, unit in ((86400, "d"), (3600, "h"), (60, "min")):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{round(seconds, 1):g} s"


def close_duration(seconds: float) -> str:
    """Like `duration`, but with one decimal, for figures that are compared with each other."""
    length, unit = next((each for each in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= 2 * each[0]), (1, "s"))
    return f"{round(seconds / length, 1):,.12g} {unit}"


def shape_text(shape: Iterable[int | None]) -> str:
    return "[" + ", ".join("null" if length is None else str(length) for length in shape) + "]"


def moment(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if time else "never"


def now() -> datetime:
    return datetime.now(UTC)


def suggestion(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches  # needed only for an error

    close = get_close_matches(word.lower(), list(known), 1)
    return f" Did you mean `{close[0]}`?" if close else ""


def sentences(*parts: str | None) -> str:
    return " ".join(part for part in parts if part)


def squeezed(word: object) -> str:
    """Lowercases a typed word and removes spaces, dots, hyphens and underscores, for lenient matching."""
    return re.sub(r"[\s_.-]", "", str(word).lower())
