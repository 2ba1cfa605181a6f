"""How two snapshots differ, and how a baseline grows."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from blake3 import blake3

from auditor.model.packed import FIELDS, WITHOUT_TIME, Packed, unmatched
from auditor.model.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.model.text import raw


@dataclass
class Changes:
    """Pairs are (before, after)."""

    changed: list[tuple[FileState, FileState]] = field(default_factory=list)
    renamed: list[tuple[FileState, FileState]] = field(default_factory=list)
    lost: list[FileState] = field(default_factory=list)
    added: list[FileState] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.changed or self.renamed or self.lost or self.added)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _differs(before: FileState, after: FileState) -> bool:
    return before.size != after.size or bool(before.digest and after.digest and before.digest != after.digest)


def changes(before: Iterable[FileState], after: Iterable[FileState], *, by_content: bool = True) -> Changes:
    """A rename is another Unicode form or, `by_content`, the same bytes in the same folder, which is a label."""
    if isinstance(before, Sequence) and type(after) is Packed:  # only a listing, so sizes are all that can differ
        before, after = unmatched([before], [after], WITHOUT_TIME)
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
    """(lost, added)"""
    old, new = ({_composed(name) for name in side.classes} for side in (before, after))
    return sorted(old - new), sorted(new - old)


def fingerprint(states: Sequence[FileState]) -> str | None:
    """Of names and contents. The folder that all files share is left out, so the mount point does not matter."""
    if not states or any(state.digest is None for state in states):
        return None
    shared = os.path.commonprefix([state.name for state in states]).rfind("/") + 1
    return combined((_composed(state.name[shared:]), str(state.digest)) for state in states)


def combined(named: Iterable[tuple[str, str]]) -> str:
    digest = blake3()
    for name, value in sorted(named):
        digest.update(b"%b\0%b\0" % (raw(name), value.encode()))
    return digest.hexdigest()


def listing_changes(before: Snapshot, after: Snapshot, *, growing: bool) -> list[str]:
    """The names whose presence, size or time differs, and the class folders that came or went.

    `after` is only a listing. Its new supporting files are left out and, if the data is `growing`, so are changed
    ones, apart from the metadata, which has digests since planning reads it.
    """
    old, new = ({state.name for state in side} for side in unmatched(before.groups(), after.groups(), FIELDS))
    if not (old or new):
        return _class_changes(before, after)
    unknown_then = after.outside() if before.reach is None else after.supporting
    harmless = {state.name for state in unknown_then if state.name not in old}
    if growing:
        free = {state.name for state in after.supporting if state.size and not state.digest}
        harmless |= free.intersection(state.name for state in before.supporting)
    if before.reach is None and (skipped := tuple(f"{each}/" for each in after.skipped)):
        harmless |= {name for name in old if name.startswith(skipped) and name not in new}
    return sorted({*(old | new) - harmless, *_class_changes(before, after)})


def _class_changes(before: Snapshot, after: Snapshot) -> list[str]:
    old, new = (
        {f"{name}: {label}/" for name, split in side.splits.items() for label in split.classes}
        for side in (before, after)
    )
    return sorted(old ^ new)
