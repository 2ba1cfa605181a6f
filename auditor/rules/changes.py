"""How two snapshots differ, and how a baseline grows."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, pairwise, starmap
from operator import itemgetter, lt
from typing import NamedTuple

from blake3 import blake3

from auditor.core.packed import FIELDS, WITH_DIGEST, WITHOUT_TIME, Packed, column, unmatched
from auditor.core.snapshot import FileState, Snapshot, SplitSnapshot, place_of
from auditor.core.text import raw

_composed = partial(unicodedata.normalize, "NFC")


@dataclass
class Changes:
    """The differences between two lists of files. Pairs are (before, after)."""

    changed: list[tuple[FileState, FileState]] = field(default_factory=list)
    renamed: list[tuple[FileState, FileState]] = field(default_factory=list)
    lost: list[FileState] = field(default_factory=list)
    added: list[FileState] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.changed or self.renamed or self.lost or self.added)


def is_silent(before: FileState, after: FileState) -> bool:
    """True for silent corruption: other bytes with the same size and time, which no normal write leaves."""
    return before[:3] == after[:3] and _differs(before, after)


def silent_changes(baseline: Snapshot, read: Snapshot) -> list[str]:
    before, after = unmatched(baseline.groups(), read.groups(), WITH_DIGEST)
    known = {state.name: state for state in (*baseline.excluded.records, *baseline.excluded.supporting, *before)}
    return sorted({state.name for state in after if is_silent(known.get(state.name, state), state)})


def _differs(before: FileState, after: FileState) -> bool:
    return before.size != after.size or bool(before.digest and after.digest and before.digest != after.digest)


def differing(before: Sequence[FileState], read: Sequence[FileState]) -> tuple[Sequence[FileState], ...]:
    """Returns both lists. If `read` is packed with digests, files equal in both are left out, to save memory."""
    has_digests = isinstance(read, Packed) and type(read) is not Packed
    return unmatched([before], [read], WITH_DIGEST) if has_digests else (before, read)


def changes(before: Iterable[FileState], after: Iterable[FileState], *, by_content: bool = True) -> Changes:
    """Compares file lists. A rename is a new Unicode form or, `by_content`, equal bytes in the same (class) folder."""
    if isinstance(before, Sequence) and type(after) is Packed:  # only a listing, so sizes are all that can differ
        before, after = unmatched([before], [after], WITHOUT_TIME)
    elif isinstance(before, Sequence) and isinstance(after, Sequence):
        before, after = differing(before, after)
    found, old = Changes(), {state.name: state for state in before}
    new = []
    for state in after:
        if (previous := old.pop(state.name, None)) is None:
            new.append(state)
        elif _differs(previous, state):
            found.changed.append((previous, state))
    by_name = {_composed(name): state for name, state in old.items()}
    contents: dict[tuple[str, int, str | int | None], list[FileState]] = defaultdict(list)
    if by_content:
        for state in old.values():
            for mark in (state.digest, state.mtime_ns):
                contents[os.path.dirname(_composed(state.name)), state.size, mark].append(state)
    for state in new:
        twins = contents.get((os.path.dirname(_composed(state.name)), state.size, state.digest or state.mtime_ns), [])
        while twins and twins[-1].name not in old:
            twins.pop()
        previous = by_name.get(_composed(state.name)) or (twins[-1] if twins else None)
        if previous and old.pop(previous.name, None):
            (found.changed if _differs(previous, state) else found.renamed).append((previous, state))
        else:
            found.added.append(state)
    found.lost = list(old.values())
    return found


def class_changes(before: SplitSnapshot, after: SplitSnapshot) -> tuple[list[str], list[str]]:
    """Returns the lost classes and the added classes."""
    old, new = ({_composed(name) for name in side.classes} for side in (before, after))
    return sorted(old - new), sorted(new - old)


def fingerprint(states: Sequence[FileState]) -> str | None:
    """A digest of names and contents. The files' common folder is left out, so the mount point does not matter."""
    if not states or None in column(states, "digest"):
        return None
    shared = os.path.commonprefix([min(column(states, "name")), max(column(states, "name"))]).rfind("/") + 1

    def names() -> Iterator[str]:
        return map(_composed, map(itemgetter(slice(shared, None)), column(states, "name")))

    pairs = zip(names(), column(states, "digest"), strict=True)
    return _digest_of(pairs) if all(starmap(lt, pairwise(names()))) else combined(pairs)  # sorting needs memory


def whole_fingerprint(splits: Iterable[tuple[str, str | None]], snapshot: Snapshot) -> str | None:
    """A digest of the splits' fingerprints, and of every other guarded file that could be read."""
    if not (named := dict(splits)) or not all(named.values()):
        return None
    if others := fingerprint([state for state in snapshot.outside() if state.digest]):
        named[""] = others
    return combined((name, str(each)) for name, each in named.items())


def fingerprint_of(snapshot: Snapshot) -> str | None:
    splits = ((name, fingerprint(split.files)) for name, split in snapshot.splits.items() if split.files)
    return whole_fingerprint(splits, snapshot)


def combined(named: Iterable[tuple[str, str]]) -> str:
    return _digest_of(sorted(named))


def _digest_of(named: Iterable[tuple[str, str]]) -> str:
    digest, parts = blake3(), chain.from_iterable(named)
    while some := list(islice(parts, 2048)):
        digest.update(raw("\0".join(some)) + b"\0")
    return digest.hexdigest()


class ListingChanges(NamedTuple):
    changed: list[str]  # the names whose presence, size or time differs, and the class folders that came or went
    touched: list[str]  # the names for which only the inode's change time differs

    def __bool__(self) -> bool:
        return bool(self.changed or self.touched)


def listing_changes(before: Snapshot, after: Snapshot) -> ListingChanges:
    """Compares a snapshot with a later listing. New supporting files are ignored, unless they hold labels."""
    old, new = ({each.name: each for each in side} for side in unmatched(before.groups(), after.groups(), FIELDS))
    alike = [(old[name], state) for name, state in new.items() if name in old and old[name][:3] == state[:3]]
    harmless = {state.name for state, _ in alike}
    if added := new.keys() - old.keys():
        labels = set(after.label_places)
        harmless |= {each.name for each in after.supporting if each.name in added and place_of(each.name) not in labels}
    return ListingChanges(
        sorted({*(old.keys() | new.keys()) - harmless, *_class_changes(before, after)}),
        [now.name for then, now in alike if then.ctime_ns and now.ctime_ns],
    )


def _class_changes(before: Snapshot, after: Snapshot) -> list[str]:
    old, new = (
        {f"{name}: {label}/" for name, split in side.splits.items() for label in split.classes}
        for side in (before, after)
    )
    return sorted(old ^ new)
