"""What the samples of all splits say of the fields by which near copies are sought."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from auditor.model.finding import Finding, finding
from auditor.model.plan import Decoding
from auditor.model.read_options import SideFields
from auditor.model.text import some
from auditor.model.vocabulary import Code


def side_fields(samples: Mapping[str, Decoding]) -> SideFields:
    names = {name for sample in samples.values() for name in sample.names}
    unshared = (name for name in names if any(name not in each.names for each in samples.values()))
    constant = {name for sample in samples.values() for name in sample.constant}
    return SideFields(tuple(sorted(unshared)), tuple(sorted(constant)))


def under_other_names(samples: Mapping[str, Decoding]) -> Iterator[Finding]:
    """Where each of two splits has fields that the other lacks, a leak may lie in those."""
    fields = {split: set(sample.names) for split, sample in samples.items()}
    for (one, ours), (other, theirs) in combinations(fields.items(), 2):
        if ours - theirs and theirs - ours:
            own, others = (some(f"`{name}`" for name in sorted(each)) for each in (ours - theirs, theirs - ours))
            fact = f"Only {one} has {own}, and only {other} has {others}, so a leak between those cannot be seen."
            yield finding(Code.ODDITY, fact, "Give them the same names.")
            return
