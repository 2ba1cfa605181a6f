"""What a name says of a file of plain text: its form, and which side of a parallel corpus it is."""

import re
from functools import cache

from auditor.core import names

_CONLL = ("conll", "conllu", "conllx", "iob", "iob2", "bio", "bmes")
WITH_ROWS = ("arff", "ts", *_CONLL)
EXTENSIONS = ("txt", "text", "md", "rst", *WITH_ROWS)
_ROLE = re.compile(
    r"(?<![^\W_])(src|source|tgt|trg|target|text|sent(ence)?s|words|labels?|tags|in|out|inputs?|outputs?|questions?"
    r"|answers?|ref|complex|simple|seq\.(in|out)|[xy]|subject|article|title|document|summary)(?![^\W_])",
    re.I,
)
_SHORT_CODE = re.compile(r"([a-z]{2})([-_][A-Z][A-Za-z]{1,3})?")
_LONG_CODE = re.compile(
    r"[a-z]{3}_[A-Z][a-z]{3}|ara|ben|ces|cmn|deu|eng|fin|fra|hin|ita|jpn|kor|nld|pol|por|ron|rus|spa|swe|tur|ukr|vie|zho"
)
_MONOLINGUAL = re.compile(r"(?<![a-z])mono(lingual)?(?![a-z])", re.I)
_WORD_LIST = re.compile(r"(?<![a-z])(dict|merges|codes|mapping|stop_?words|urls|ids|requirements)(?![a-z])", re.I)


@cache
def _short_codes() -> frozenset[str]:
    """Two-letter language codes. Not `aa`, which ends the first piece from `split`, nor `in`, as in seq.in."""
    from locale import locale_alias

    return frozenset(name[:2] for name in locale_alias if re.match(r"[a-z]{2}(_|$)", name)) - {"aa", "in"}


def _is_language(part: str) -> bool:
    if part in EXTENSIONS:  # such as .ts, which is also Tsonga
        return False
    return code[1] in _short_codes() if (code := _SHORT_CODE.fullmatch(part)) else bool(_LONG_CODE.fullmatch(part))


def side_of(name: str) -> tuple[str, str]:
    """The name that parallel files share, and this one's side, such as `de` or `labels`. That may be empty."""
    rest, side = names.uncompressed(names.base(name)).removesuffix(".txt"), ""
    parts = rest.split(".")
    if len(parts) > 1 and (places := [at for at, each in enumerate(parts) if _is_language(each)]):  # not en.txt
        side = parts.pop(places[-1])
        rest = ".".join(parts)
    elif roles := list(_ROLE.finditer(rest)):
        rest, side = rest[: roles[-1].start()] + rest[roles[-1].end() :], roles[-1][0]
    return f"{names.folder(name)}/{'.'.join(filter(None, re.split(r'[-_. ]', rest)))}", side


def may_be_parallel(name: str) -> bool:
    return may_be_text(name) and not _MONOLINGUAL.search(name)


def is_conll(name: str) -> bool:
    return names.extension(name) in _CONLL or name.endswith("_conll")


def ends_with_a_side(name: str) -> bool:
    stem, _, ending = names.uncompressed(names.base(name)).rpartition(".")
    return bool(stem) and ending not in EXTENSIONS and side_of(name)[1].rpartition(".")[2] == ending


def is_surely_text(name: str) -> bool:
    """Whether the ending says so, whatever commas and tabs its lines have."""
    return names.extension(name) in EXTENSIONS or ends_with_a_side(name)


def may_be_text(name: str) -> bool:
    """Other endings may be of formats whose lines mean nothing by themselves, such as .obj and .svg."""
    return not names.extension(name) or is_surely_text(name) or names.split_of(names.base(name), ()) is not None


def is_a_word_list(name: str) -> bool:
    return bool(_WORD_LIST.search(names.base(name)))
