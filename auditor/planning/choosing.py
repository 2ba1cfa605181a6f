"""Which format a dataset has, and why. Metadata outranks files."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from auditor.model.text import plural, some
from auditor.model.vocabulary import BYTES_ONLY, Code
from auditor.planning import detection, names
from auditor.planning.file_types import FileType, Kinds
from auditor.planning.format import Claim, Format
from auditor.planning.survey import NoPlan, Survey

_OUTNUMBERED = 10
_RICHER = ("image", "audio", "video", None)  # among equal numbers, the earlier are covers or tracks of the later
_SET_FORMAT = "Set `format`, or register each dataset by itself."
_SET_ANY_FORMAT = f"Set `format`. `format: {BYTES_ONLY}` takes any tree, but guards bytes only: it looks into no file."

Claims = dict[Format, Claim]


class Choice(NamedTuple):
    format: str
    why: str


def claims_on(survey: Survey, formats: Iterable[Format]) -> Claims:
    """Where a format is stated, no other is asked."""
    asked = [each for each in formats if survey.spec.format in (None, each.name)]
    if survey.listing.single_file:
        asked = [each for each in asked if each.claims_files]
    return {each: claim for each in asked if (claim := each.claim(survey)) is not None}


def is_sure(claims: Claims) -> bool:
    return any(claim.sure for claim in claims.values())


def choose(survey: Survey, claims: Claims) -> Choice:
    """Raises NoPlan with what each candidate lacked."""
    first = min((claim.rank for claim in claims.values() if claim.sure), default=0)
    sure = [Choice(each.name, claim.why) for each, claim in claims.items() if claim.sure and claim.rank == first]
    if len(sure) > 1:
        reasons = "; ".join(f"{each.format}, since {each.why}" for each in sure)
        raise NoPlan(Code.AMBIGUOUS, f"The path fits several formats: {reasons}.", _SET_FORMAT)
    if sure:
        others = some(each.name for each, claim in claims.items() if claim.sure and claim.rank > first)
        also = f". It also has labels for {others}, which are checked only with that `format`" if others else ""
        return Choice(sure[0].format, sure[0].why + also)
    matched, _, kinds = detection.sorting_of(survey)
    if taken := sorted({entry for entries in matched.values() for entry in entries}):
        telling = [each for each in taken if not names.base(each.name).startswith("metadata.")]
        kinds = detection.kinds_of(survey, telling or taken)
    if choice := by_files(kinds):
        return choice
    raise _refusal(survey, kinds, claims)


def _counts(kinds: Kinds) -> dict[FileType, int]:
    """The most frequent first."""
    counts = {kind: len(entries) for kind, entries in kinds.items() if kind and entries}
    return dict(sorted(counts.items(), key=lambda pair: -pair[1]))


def _unknown(kinds: Kinds) -> int:
    return sum(not names.is_document(entry.name) for entry in kinds.get(None, ()))


def _contenders(kinds: Kinds) -> dict[FileType, int]:
    """A plug-in's file may be the data or a cache beside it, so it displaces no built-in format."""
    built_in = {kind: entries for kind, entries in kinds.items() if not (kind and kind.is_plugin)}
    plugged = {kind: count for kind, count in _counts(kinds).items() if kind.is_plugin}
    return dict(sorted((_built_in_contenders(built_in) | plugged).items(), key=lambda pair: -pair[1]))


def _built_in_contenders(kinds: Kinds) -> dict[FileType, int]:
    """A table of labels often lies beside images, and a preview or an archive beside other data."""
    counts = _counts(kinds)
    loose = {kind: count for kind, count in counts.items() if kind.traits.files_are_records}
    text = {kind: count for kind, count in counts.items() if kind.traits.text}
    packed = {kind: count for kind, count in counts.items() if kind not in loose and kind not in text}
    if loose and sum(loose.values()) >= max(_OUTNUMBERED * sum(packed.values()), sum(text.values())):
        most = max(loose, key=lambda kind: (loose[kind], _RICHER.index(kind.traits.medium)))
        return {most: loose[most]}
    return packed or (text if _unknown(kinds) <= _OUTNUMBERED * sum(text.values()) else {})


def _listed(counts: Mapping[FileType, int]) -> str:
    return ", ".join(plural(count, f"{kind.name} file") for kind, count in counts.items())


def by_files(kinds: Kinds) -> Choice | None:
    contenders = _contenders(kinds)
    if not contenders:
        return None
    (first, most), *rivals = contenders.items()
    if rivals and most < _OUTNUMBERED * rivals[0][1]:
        return None
    others = _listed({kind: count for kind, count in _counts(kinds).items() if kind is not first})
    fitting = "1 file has its name or content" if most == 1 else f"{most} files have its name or content"
    return Choice(first.name, f"{fitting}, beside {others}" if others else fitting)


def _refusal(survey: Survey, kinds: Kinds, claims: Claims) -> NoPlan:
    contenders = _contenders(kinds)
    if not contenders and survey.listing.unreadable:
        fact = "The format cannot be told, since part of the path cannot be read."
        return NoPlan(Code.UNREADABLE, fact, "Check its permissions.")
    lacks = " ".join(_lacks(kinds, claims))
    if contenders:
        return NoPlan(Code.AMBIGUOUS, f"The path holds {_listed(contenders)}.", f"{_SET_FORMAT} {lacks}")
    seen = some(entry.name for entries in kinds.values() for entry in entries) or "only side files"
    fact = f"The format cannot be told from what is there ({seen})."
    return NoPlan(Code.AMBIGUOUS, fact, f"{_SET_ANY_FORMAT} {lacks}")


def _lacks(kinds: Kinds, claims: Claims) -> Iterator[str]:
    counts, contenders = _counts(kinds), _contenders(kinds)
    for kind, count in counts.items():
        if kind in contenders:
            rival = next(each for each in contenders if each is not kind)
            lack = f"it would need {_OUTNUMBERED} times as many files as {rival.name}"
        elif contenders:
            lack = f"its {plural(count, 'file')} would be taken for labels or previews"
        else:
            lack = f"its {plural(count, 'file')} would leave too many others unexplained"
        yield f"Not {kind.name}: {lack}."
    yield from (f"Not {each.name}: {claim.why}." for each, claim in claims.items() if each not in counts)
    yield f"No file has the name or content of {'another' if counts else 'a'} format that `auditor formats` lists."
