"""From a registry entry to a plan."""

from collections.abc import Iterator
from dataclasses import replace

from auditor.layouts import generic, huggingface, manifests, names, tfds
from auditor.layouts.survey import NoPlan, Survey
from auditor.model.finding import Finding, finding
from auditor.model.plan import Listing, Plan, Shard, SplitPlan
from auditor.model.spec import DatasetSpec
from auditor.model.text import some
from auditor.model.vocabulary import Code, Format
from auditor.storage.tree import Progress, Unavailable, Unreadable, is_remote, tree_at


def plan(spec: DatasetSpec, progress: Progress) -> Plan:
    try:
        if spec.factory:
            return _of_factory(spec, progress)
        listing = tree_at(spec.path).list(progress)
        return plan_listed(spec, listing, progress)
    except Unavailable as error:
        problem = finding(
            Code.PATH_UNAVAILABLE,
            f"The path is unavailable: {error}. Check that {spec.shown_path} is right, "
            "and that its storage is mounted.",
        )
    except Unreadable as error:
        problem = finding(
            Code.UNREADABLE, f"{spec.shown_path} cannot be listed: {error}. Check permissions and the storage."
        )
    return Plan(findings=(problem,))


def _of_factory(spec: DatasetSpec, progress: Progress) -> Plan:
    """An empty folder is in order here, as the pipeline may need no files. The listing serves the gate."""
    code = [tree_at("/").stat(spec.factory.module)] if spec.factory and spec.factory.module.endswith(".py") else []
    files = tree_at(spec.path).list(progress).entries
    splits = tuple(SplitPlan(name) for name in spec.declared_splits() or ("train",))
    return Plan(spec.path, Format.FACTORY, Format.FACTORY, splits, listed_only=(*code, *files))


def plan_listed(spec: DatasetSpec, listing: Listing, progress: Progress) -> Plan:
    path, mark, query = spec.path.partition("?") if is_remote(spec.path) else (spec.path, "", "")
    root = (names.folder(path) or "/") + mark + query if listing.single_file else spec.path
    survey = Survey(spec, tree_at(root), listing, progress)
    visible = any(not names.base(entry.name).startswith(".") for entry in listing.entries)
    if not (
        visible or listing.unreadable or any(tfds.INCOMPLETE.fullmatch(names.base(each)) for each in listing.folders)
    ):
        raise Unavailable("the folder holds no files, as when a mount is down")
    unentered = [name for name in listing.unreadable if name not in survey.by_name]
    for name in unentered:
        message = f"The folder {name} cannot be listed: {listing.unreadable[name]}. Check its permissions."
        survey.report(Code.UNREADABLE, message, file=name)
    try:
        laid_out = replace(_laid_out(survey), root=root)
    except NoPlan as refusal:
        return Plan(findings=(*survey.findings, refusal.finding))
    if spec.manifest:
        laid_out = manifests.with_checksums(survey, laid_out)
    splits = {name: SplitPlan(name) for name in spec.declared_splits()} | {
        split.name: split for split in laid_out.splits
    }
    survey.findings += _missing_splits(survey, splits)
    readable = tuple(replace(split, shards=tuple(_readable(survey, split))) for split in splits.values())
    return replace(
        laid_out,
        splits=readable,
        findings=tuple(survey.findings),
        metadata=tuple(survey.metadata),
        unreadable=tuple(listing.unreadable),
    )


def _laid_out(survey: Survey) -> Plan:
    if not survey.listing.single_file:
        if tfds.recognises(survey):
            return tfds.plan(survey)
        if huggingface.is_saved(survey):
            return huggingface.plan_saved(survey)
        all_placed = survey.spec.splits and all(split.files for split in survey.spec.splits)
        if not all_placed and (promised := huggingface.card_splits(survey)):
            return huggingface.plan_repository(survey, promised)
    if survey.spec.format is Format.TFDS:
        raise NoPlan(Code.AMBIGUOUS, "A TFDS dataset is a folder, but `path` names a file. Set `path` to its folder.")
    return generic.plan(survey, survey.spec.declared_splits())


def _missing_splits(survey: Survey, splits: dict[str, SplitPlan]) -> Iterator[Finding]:
    if survey.listing.unreadable or any(each.code is Code.INCOMPLETE for each in survey.findings):
        return
    present = [name for name, split in splits.items() if split.shards]
    if not splits:
        yield finding(
            Code.SPLIT_MISSING,
            f"The path holds no {survey.spec.format or 'data'} files. Restore them, or correct `format`.",
        )
    for name, declared in survey.spec.declared_splits().items():
        if name not in present and 0 not in (declared.size, declared.min_size, splits[name].promised):
            why = f"No file matches {some(declared.files)}" if declared.files else "The split has no files"
            others = f" There are files for: {some(present)}." if present else ""
            yield finding(Code.SPLIT_MISSING, f"{why}.{others} Restore them, or correct `splits`.", split=name)


def _readable(survey: Survey, split: SplitPlan) -> Iterator[Shard]:
    """Reports what is no regular file, and keeps it from the readers: a named pipe would hang them."""
    for shard in split.shards:
        for entry in (each for each in shard.files if each.kind != "file"):
            code, what = {
                "dangling": (Code.FILE_MISSING, "is a link to nothing. Restore its target."),
                "special": (Code.NOT_DATA, "is not a regular file, but a pipe, a socket or a device. Restore it."),
                "unreadable": (Code.UNREADABLE, f"cannot be looked at: {survey.listing.unreadable.get(entry.name)}."),
            }[entry.kind]
            survey.report(code, f"{entry.name} {what}", split=split.name, file=entry.name)
        if files := tuple(each for each in shard.files if each.kind == "file"):
            kept = {each.name for each in files} if shard.arrays else ()
            yield replace(shard, files=files, arrays=tuple(array for array in shard.arrays if array.file in kept))
