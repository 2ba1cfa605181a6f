"""Verifies every image, sound and video in a block of records, and replaces each with its description."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

import numpy as np

from auditor.core.damage import Damage
from auditor.core.spec import FeatureSpec
from auditor.core.threads import thread_pool
from auditor.core.vocabulary import Code
from auditor.readers.codecs import images, recordings
from auditor.readers.codecs.description import Outcome, Picture, Recording, Undecoded, outcome_of, undecodable
from auditor.readers.codecs.framing.source import Source
from auditor.readers.codecs.kinds import medium_by_name
from auditor.readers.impostors import HEAD_BYTES, impostor
from auditor.readers.records.columns import Decoded, Values
from auditor.storage.tree import Progress

SecondOpinion = Callable[[bytes, FeatureSpec, Outcome], Outcome]
"""Checks a value again with the decoder that training will use, which accepts less than ours."""

_BYTES_WORTH_A_THREAD = 16 << 10  # on average. Smaller values spend their time in Python, one thread at a time
_BYTES_PER_TURN = 256 << 10
_ONE = {"image": "an image", "audio": "a sound", "video": "a video"}


def unknown(encoded: bytes, medium: str) -> Damage:
    if pointer := impostor(encoded[:HEAD_BYTES]):
        return Damage(Code.RECORD_UNDECODABLE, pointer.what, pointer.advice)
    if other := "image" if images.image_type(encoded) else recordings.medium_of(encoded):
        return undecodable(f"is {_ONE[other]}, not {_ONE[medium]}.")
    return undecodable(f"is no {_ONE[medium].split()[1]} of a known type." if encoded else "is empty.")


def _describe(encoded: bytes, medium: str, progress: Progress) -> Picture | Recording:
    if medium == "image":
        if kind := images.image_type(encoded):
            return images.describe(encoded, kind)
    elif found := recordings.find(source := Source.of(encoded), expected=True):
        return recordings.outline(source, found) or recordings.decode(source, found, progress)
    raise unknown(encoded, medium)


def _outcomes(values: Sequence[bytes], medium: str, progress: Progress) -> list[Outcome]:
    progress(0)
    return [outcome_of(_describe, each, medium, progress) for each in values]


def _turns(values: Sequence[bytes], size: int) -> Iterator[Sequence[bytes]]:
    step = max(1, _BYTES_PER_TURN * len(values) // size)
    return (values[start : start + step] for start in range(0, len(values), step))


def examined(values: Sequence[bytes], spec: FeatureSpec, progress: Progress) -> list[Outcome]:
    size = sum(map(len, values))
    if len(values) < 2 or size < _BYTES_WORTH_A_THREAD * len(values):
        return _outcomes(values, spec.type, progress)
    work = partial(_outcomes, medium=spec.type, progress=progress)
    return list(chain.from_iterable(thread_pool().map(work, _turns(values, size))))


def _lack(recording: Recording, spec: FeatureSpec) -> Damage | None:
    if spec.type == "video" and not recording.frames:
        return undecodable("has sound, but no picture.")
    if spec.type == "audio" and not recording.channels:
        return undecodable("has a picture, but no sound.")
    return None


def descriptions(
    rows: Sequence[int], outcomes: Sequence[Outcome | None], spec: FeatureSpec, decoded: Decoded
) -> Values:
    """A row of numbers for each outcome, all zeros if it is absent or failed. Failures are noted in `decoded`."""
    blank = Picture() if spec.type == "image" else Recording()
    described = []
    for row, outcome in zip(rows, outcomes, strict=True):
        if spec.declared and isinstance(outcome, Recording):
            outcome = _lack(outcome, spec) or outcome
        if isinstance(outcome, Damage):
            code = Code.RECORD_UNDECODABLE if outcome.code in (Code.FILE_CORRUPT, Code.FILE_TRUNCATED) else outcome.code
            decoded.lost.setdefault(row, Damage(code, f"feature `{spec.name}` {outcome.what}", outcome.advice))
        elif isinstance(outcome, Undecoded):
            decoded.undecoded[row] = f"feature `{spec.name}` is {outcome}, so it was counted but not decoded."
        described.append(outcome if isinstance(outcome, tuple) else blank)
    numbers = np.fromiter(chain.from_iterable(described), np.int32 if spec.type == "image" else np.float64)
    return numbers.reshape(-1, len(blank))


def verified(
    rows: Sequence[int],
    values: Sequence[bytes],
    spec: FeatureSpec,
    decoded: Decoded,
    progress: Progress,
    second_opinion: SecondOpinion | None = None,
) -> Values:
    """Verifies encoded media, and returns their `descriptions`."""
    outcomes = examined(values, spec, progress)
    if second_opinion:
        outcomes = [second_opinion(value, spec, each) for value, each in zip(values, outcomes, strict=True)]
    if spec.optional and not medium_by_name(spec.name):  # an empty value is an absent one, but an empty file is not
        present = [each if value else None for value, each in zip(values, outcomes, strict=True)]
        return descriptions(rows, present, spec, decoded)
    return descriptions(rows, outcomes, spec, decoded)
