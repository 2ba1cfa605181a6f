"""What the samples of all splits say of the fields by which records are compared."""

from collections.abc import Iterable, Mapping
from itertools import combinations

from auditor.core.options import Settings
from auditor.core.plan import Decoding
from auditor.core.read_options import SideFields
from auditor.core.spec import DuplicatesSpec
from auditor.core.text import some


def side_fields(samples: Mapping[str, Decoding], rules: DuplicatesSpec | None) -> SideFields:
    if not rules or not rules.near or rules.by:
        return SideFields()
    names = {name for sample in samples.values() for name in sample.names}
    unshared = (name for name in names if any(name not in each.names for each in samples.values()))
    constant = {name for sample in samples.values() for name in sample.constant}
    return SideFields(tuple(sorted(unshared)), tuple(sorted(constant)))


def _compared(sample: Decoding, by: Iterable[str]) -> set[str]:
    wanted = tuple(f"{each}/" for each in by)
    return {name for name in sample.names if not wanted or f"{name}/".startswith(wanted)}


def _listed(names: Iterable[str]) -> str:
    return some(f"`{name}`" for name in sorted(names))


def unlike_fields(samples: Mapping[str, Decoding], rules: DuplicatesSpec) -> str | None:
    """Why a record that two splits share might not match. Near copies are sought by the fields that both have."""
    for (one, first), (other, second) in combinations(samples.items(), 2):
        ours, theirs = _compared(first, rules.by), _compared(second, rules.by)
        sides = ((one, ours - theirs), (other, theirs - ours))
        own = [f"only {split} has {_listed(names)}" for split, names in sides if names]
        if ours and theirs and len(own) > (rules.near and not rules.by):
            return ", and ".join(own)
        types = {each.name: each.type for each in first.features if each.name in ours and not rules.near}
        if unlike := [each.name for each in second.features if types.get(each.name, each.type) != each.type]:
            return f"{one} and {other} have other types in {_listed(unlike)}"
    return None


def unlike_dialects(dialects: Mapping[str, Settings], rules: DuplicatesSpec) -> str | None:
    """CSV spells out the numbers that other types store. Several non-UTF encodings are likely a wrong guess."""
    spelled = [split for split, dialect in dialects.items() if dialect]
    if not rules.near and 0 < len(spelled) < len(dialects):
        return f"numbers are text in {some(spelled)} alone"
    older = {name for each in dialects.values() if (name := each.get("encoding")) and not name.startswith("utf")}
    return f"they were read as {some(sorted(older))}, of which `encoding` can choose one" if len(older) > 1 else None
