"""Where CIFAR's batches lie, and what their metadata says of the classes."""

import re
from collections import defaultdict
from types import MappingProxyType
from typing import NamedTuple

from auditor.core import names
from auditor.core.plan import Plan, Shard
from auditor.core.text import some
from auditor.core.vocabulary import Code
from auditor.plan import stores
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import NoPlan, Survey
from auditor.readers.archives import pickles

FOLDERS = {
    "cifar10": ("cifar-10-batches-py", "cifar-10-batches-bin"),
    "cifar100": ("cifar-100-python", "cifar-100-binary"),
}
_OF_TEN = re.compile(r"(?:data_batch_(\d{1,3})|test_batch)(\.bin)?")
_OF_A_HUNDRED = re.compile(r"(train|test)(\.bin)?")
_FINE_NAMES = "fine_label_names.txt"
_PUBLISHED_BATCHES = 5
_PUBLISHED_BYTES = 30_000_000  # at least, in one batch


class Batch(NamedTuple):
    """A shard's context: which labels a batch has, and how many classes."""

    has_coarse_labels: bool
    classes: int | None


def _is_of_a_hundred(survey: Survey, root: str) -> bool:
    if (
        names.base(f"{survey.spec.shown_path}/{root}".rstrip("/")) in FOLDERS["cifar100"]
        or root + _FINE_NAMES in survey.files
    ):
        return True
    meta = survey.files.get(f"{root}meta")
    return bool(meta and meta.size < 1 << 20 and b"fine_label_names" in (survey.read(meta.name, guarded=False) or b""))


def _batches(survey: Survey) -> dict[str, list[str]]:
    """The batch files in each folder."""
    found = defaultdict[str, list[str]](list)
    for name in survey.ending_in(".bin", "batch", "train", "test", *"0123456789"):
        base, root = names.base(name), stores.root_of(name)
        is_batch = _OF_TEN.fullmatch(base) or (_OF_A_HUNDRED.fullmatch(base) and _is_of_a_hundred(survey, root))
        if is_batch and not survey.selection.ignores(name):
            found[root].append(name)
    return found


def _chosen(survey: Survey, batches: dict[str, list[str]]) -> str:
    roots = [root for root in sorted(batches) if stores.is_selected(survey, root)]
    published = FOLDERS.get(survey.spec.catalog.name, ()) if survey.spec.catalog else ()
    meant = [root for folder in published for root in roots if f"/{root}".endswith(f"/{folder}/")][:1] or roots
    if len(meant) > 1:
        fact = "The path holds several sets of CIFAR batches."
        raise NoPlan(Code.AMBIGUOUS, fact, f"Set `path` to one of: {some(each.rstrip('/') or '.' for each in meant)}.")
    return meant[0] if meant else ""


def _classes(survey: Survey, root: str) -> int | None:
    for name in (root + each for each in ("batches.meta", "meta", "batches.meta.txt", _FINE_NAMES)):
        if name not in survey.files or (data := survey.read(name)) is None:
            continue
        if name.endswith(".txt"):
            return sum(bool(line.strip()) for line in data.splitlines()) or None
        with survey.parsing(name):
            described = pickles.with_text_keys(pickles.parse(data))
            listed = described.get("label_names") or described.get("fine_label_names")
            return len(listed) if isinstance(listed, list) else None
    return None


def _due(survey: Survey, root: str, present: list[str]) -> list[str]:
    """The batches that must exist: all published ones for a set of that size, else a numbering without gaps."""
    ending = ".bin" if present[0].endswith(".bin") else ""
    is_published = max(survey.files[name].size for name in present) >= _PUBLISHED_BYTES
    if not (matches := [match for name in present if (match := _OF_TEN.fullmatch(names.base(name)))]):
        return [f"{root}{each}{ending}" for each in ("train", "test")] if is_published else []
    numbers = [int(match[1]) for match in matches if match[1]]
    is_published |= (
        len(numbers) >= _PUBLISHED_BATCHES - 1 and root + "batches.meta" + (ending and ".txt") in survey.files
    )
    last = max(*numbers, _PUBLISHED_BATCHES if is_published else 0, 0)
    return [
        f"{root}{each}{ending}"
        for each in (*(f"data_batch_{n}" for n in range(1, last + 1)), *["test_batch"] * is_published)
    ]


class Cifar(Format):
    name = "cifar"
    record = "an image"
    usual_folders = MappingProxyType(FOLDERS)
    module = "auditor.layouts.vision.cifar.reader"

    def claim(self, survey: Survey) -> Claim | None:
        roots = sorted(_batches(survey))
        found = stores.claim(survey, roots, "it has CIFAR's batches")
        rest = (each.name for each in survey.candidates if not each.name.startswith(tuple(roots)))
        is_with_its_download = len(roots) == 1 and all(re.fullmatch(r"cifar-10[-\w]+\.tar\.gz", name) for name in rest)
        return found and found._replace(
            marks_root=roots == [""] or (is_with_its_download and bool(survey.ending_in(".gz")))
        )

    def plan(self, survey: Survey) -> Plan:
        batches, planned = _batches(survey), stores.Parts(survey)
        root = _chosen(survey, batches)
        present = (
            [each.name for each in survey.listing.entries] if survey.listing.single_file else batches.get(root, [])
        )
        if not present:
            return Plan()
        context = Batch(not _OF_TEN.fullmatch(names.base(present[0])), _classes(survey, root))
        wanted = sorted({*present, *([] if survey.listing.single_file else _due(survey, root, present))})
        by_pattern = stores.splits_of(survey, wanted) if survey.selection.closed else None
        for name in wanted:
            split = by_pattern[name] if by_pattern else "test" if names.base(name).startswith("test") else "train"
            if planned.wants(split) and (entry := stores.promised(survey, name, "the set of batches beside it", split)):
                planned.add(split, [Shard((entry,), context=context)])
        return planned.layout()
