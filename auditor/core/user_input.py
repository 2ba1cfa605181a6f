"""Numbers, durations and rates as people type them. Each parser raises ValueError with the cause."""

import calendar
import math
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal

_LOWEST_HERTZ = 200  # below it, kHz were meant
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:([,_ '\u2019\xa0\u202f])\d{3})(?:\1\d{3})*(?:\.\d+)?")
_SECONDS = {
    name: seconds
    for seconds, names in (
        (0.001, "ms"),
        (1, "s sec secs second seconds"),
        (60, "m min mins minute minutes"),
        (3600, "h hr hrs hour hours"),
        (86400, "d day days"),
        (604800, "w week weeks"),
        (31536000, "y year years"),
    )
    for name in names.split()
}
_LONGEST = 100 * _SECONDS["y"]
_MONTHS = {
    name.lower(): number for names in (calendar.month_name, calendar.month_abbr) for number, name in enumerate(names)
}


def number(value: object) -> int | float:
    text = str(value).strip().replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    for kind in (int, float):
        try:
            if math.isfinite(parsed := kind(text)):
                return parsed
        except (ValueError, OverflowError):
            continue
    hint = " Write decimals with a point, and thousands in groups of three." if "," in text else ""
    raise ValueError(f"`{value}` is not a number.{hint}")


def whole_number(value: object) -> int:
    text = str(value).strip()
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3}){2,}", text):
        text = text.replace(".", "")
    if re.fullmatch(r"\d{1,3}\.\d{3}", text):
        raise ValueError(
            f"`{text}` is ambiguous: the point may mark thousands or decimals. Write {text.replace('.', '')}."
        )
    if re.fullmatch(r"[\d.]+\s*[kKmM]", text):
        raise ValueError(f"`{text}` is a rounded number. Write the exact count.")
    if (parsed := number(text)) != int(parsed):
        raise ValueError(f"`{text}` is not a whole number.")
    return int(parsed)


def count(value: object) -> int:
    if not 0 <= (parsed := whole_number(value)) < 1 << 63:
        raise ValueError(f"`{str(value).strip()}` is not a whole number from 0 up.")
    return parsed


def fraction(value: object) -> float:
    text = str(value).strip()
    if text.startswith("0,"):
        raise ValueError(f"`{text}` has a decimal comma. Write {text.replace(',', '.')}.")
    parsed = float(Decimal(str(number(text[:-1]))) / 100) if text.endswith("%") else number(text)
    if not 0 <= parsed <= 1:
        raise ValueError(f"`{text}` is not a fraction from 0 to 1. For a percentage, write {text}%.")
    return float(parsed)


def seconds(value: object) -> float:
    text = str(value).strip().lower()
    parts = re.findall(r"(\d+(?:\.\d+)?)\s*([a-z]+)", text)
    if re.search(r"month|\d\s*mo\b", text):
        raise ValueError(f"`{value}` is ambiguous: months differ in length. Write days, as in 30d.")
    if not re.fullmatch(r"(\d+(\.\d+)?\s*[a-z]+\s*)+", text) or any(unit not in _SECONDS for _, unit in parts):
        raise ValueError(f"`{value}` is not a duration. Give a unit, as in 30s, 10m, 6h or 7d.")
    total = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if not 0 < total <= _LONGEST:
        raise ValueError(f"`{value}` must be more than zero, and 100 years at the most.")
    return total


def moment(value: str) -> datetime:
    try:
        if value.strip()[10:11] in ("+", "-"):  # Python would take the zone for a time of day
            raise ValueError
        parsed = datetime.fromisoformat(value.strip().removesuffix("UTC").strip())
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("write a time such as 2026-12-03 or 2026-12-03T14:00+01:00. UTC is assumed.") from None


def period(value: object) -> float:
    """Parses a feed's period, and returns seconds."""
    text = str(value).strip().lower().removeprefix("every ")
    words = {"hourly": "1h", "hour": "1h", "daily": "1d", "day": "1d", "weekly": "7d", "week": "7d"}
    hours = seconds(words.get(text, text)) / _SECONDS["h"]
    if hours not in (1, 2, 3, 4, 6, 8, 12, *range(24, 7 * 24 + 1, 24)):
        raise ValueError(f"`{value}` is no period of a feed. Write hours that divide a day, as in 1h, or 1d to 7d.")
    return hours * _SECONDS["h"]


def delay(value: object) -> float:
    return 0.0 if re.fullmatch(r"0+\s*[a-z]*", str(value).strip().lower()) else seconds(value)


def rate(value: object) -> float:
    match = re.fullmatch(r"([\d.,_]+)\s*([kKmMgGtT]?)(i?)([Bb])(?:/s|ps)?", str(value).strip())
    if not match or number(match[1]) <= 0:
        raise ValueError(f"`{value}` is not a rate. Write one such as 200MB/s or 1.5GiB/s.")
    if match[4] == "b":
        raise ValueError(f"`{value}` is ambiguous: a small b may mean bits. Write bytes, as in 200MB/s.")
    return float(number(match[1]) * (1024 if match[3] else 1000) ** " KMGT".index(match[2].upper() or " "))


def hertz(value: object) -> int:
    match = re.fullmatch(r"(.*?)\s*(k?)(hz)?", str(value).strip(), re.I)
    assert match
    rate = round(number(match[1]) * 1000) if match[2] else whole_number(match[1])
    if rate < _LOWEST_HERTZ:
        raise ValueError(f"`{value}` is too low for a sample rate. Write one such as 16000 or 16 kHz.")
    return rate


def frame_rate(value: object) -> float:
    frames, _, seconds = re.sub(r"\s*(fps|hz)$", "", str(value).strip(), flags=re.I).partition("/")
    if min(parts := (number(frames), number(seconds or 1))) <= 0:
        raise ValueError(f"`{value}` is not a frame rate. Write one such as 25, 29.97 or 30000/1001.")
    return parts[0] / parts[1]


def window(value: object) -> tuple[time, time]:
    match = re.fullmatch(r"([01]?\d|2[0-4]):([0-5]\d)\s*[-\u2013]\s*([01]?\d|2[0-4]):([0-5]\d)", str(value).strip())
    if not match:
        raise ValueError(f"`{value}` is not a window. Write one such as 22:00-06:00.")
    start, end = (time(int(match[at]) % 24, int(match[at + 1])) for at in (1, 3))
    if start == end:
        raise ValueError(f"`{value}` starts when it ends. Leave `window` out to allow the whole day.")
    return start, end


def day(value: object) -> date:
    text = re.sub(r"[T ]00:00(:00)?(Z|\+00:00)?$", "", str(value).strip())
    readings = set()
    for year, month, number in _day_parts(text):
        with suppress(ValueError):
            readings.add(date(int(year), _MONTHS.get(month.lower()) or int(month), int(number)))
    if len(readings) > 1:
        options = " or ".join(map(str, sorted(readings)))
        raise ValueError(f"`{value}` is ambiguous: the day or the month may come first. Write {options}.")
    if not readings:
        raise ValueError(f"`{value}` is not a date. Write year, month and day, as in 2027-06-30.")
    return readings.pop()


def _day_parts(text: str) -> list[tuple[str, str, str]]:
    """Each way to read the text as (year, month, day)."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return [(compact[1], compact[2], compact[3])]
    parts = re.split(r"[-./, ]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    if len(parts) != 3:
        return []
    first, second, third = parts
    if re.fullmatch(r"\d{4}", first):
        return [(first, second, third)]
    return [(third, first, second), (third, second, first)] if re.fullmatch(r"\d{4}", third) else []


def expanded(value: object) -> str:
    """Expands `~` and `${VAR}` in the value."""

    def variable(match: re.Match[str]) -> str:
        if not (found := os.environ.get(match[1]) or match[2]):
            raise ValueError(f"the environment variable {match[1]} is not set.")
        return found

    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("must be text that is not empty.")
    return os.path.expanduser(re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", variable, value.strip()))
