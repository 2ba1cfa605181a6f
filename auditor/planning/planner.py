"""From a registry entry to a plan."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

from auditor.formats.tfds import layout
from auditor.model.coverage import Level, Tally
from auditor.model.errors import Unavailable, Unreadable
from auditor.model.finding import Finding, finding
from auditor.model.plan import Listing, Plan, Precedent, SplitPlan
from auditor.model.reach import Reach
from auditor.model.side_files import SYSTEM_FOLDERS
from auditor.model.spec import DatasetSpec, SplitSpec
from auditor.model.text import some
from auditor.model.vocabulary import Code, Format, Rules
from auditor.planning import accounting, hub_card, links, manifests, names, placement, precedents
from auditor.planning.survey import NoPlan, Survey
from auditor.storage.locations import is_remote, tree_at
from auditor.storage.tree import Progress


def plan(spec: DatasetSpec, progress: Progress, precedent: Precedent | None = None) -> Plan:
    try:
        listing = tree_at(spec.path).list(progress)
        if spec.factory:
            return _of_factory(spec, listing)
        _require_files(listing)
        planner = partial(_of_files, spec, listing, progress)
        if precedent:
            return precedents.followed(precedent, listing, spec.format, planner)
        return planner(spec.format, None)
    except Unavailable as error:
        problem = finding(
            Code.PATH_UNAVAILABLE,
            f"The path is unavailable: {error}.",
            f"Check that {spec.shown_path} is right, and that its storage is mounted.",
        )
    except Unreadable as error:
        problem = finding(
            Code.UNREADABLE, f"{spec.shown_path} cannot be listed: {error}.", "Check permissions and the storage."
        )
    return Plan(findings=(problem,))


def _is_the_systems(name: str) -> bool:
    return any(part in (*SYSTEM_FOLDERS, ".git") for part in name.split("/"))


def _of_factory(spec: DatasetSpec, listing: Listing) -> Plan:
    """An empty folder is in order here, as the pipeline may need no files. The listing serves the gate."""
    inputs = [tree_at("/").stat(spec.factory.module)] if spec.factory and spec.factory.module.endswith(".py") else []
    reach, tally = Reach.of(spec), Tally()
    for entry in listing.entries:
        if reach.excludes(entry.name) or _is_the_systems(entry.name):
            tally.add(Level.IGNORED, entry.size)
        else:
            tally.add(Level.LISTED, entry.size)
            inputs.append(entry)
    splits = tuple(SplitPlan(name) for name in spec.declared_splits() or ("train",))
    return Plan(spec.path, Format.FACTORY, Format.FACTORY, splits, inputs=tuple(inputs), passed_over=tally.coverage)


def _require_files(listing: Listing) -> None:
    files = (entry.name for entry in listing.entries if not names.base(entry.name).startswith("."))
    unfinished = (each for each in listing.folders if layout.INCOMPLETE.fullmatch(names.base(each)))
    if all(_is_the_systems(name) for name in chain(files, listing.unreadable, unfinished)):
        raise Unavailable("the folder holds no files, as when a mount is down")


def _of_files(
    spec: DatasetSpec, listing: Listing, progress: Progress, read_as: Format | None, first: Precedent | None = None
) -> Plan:
    """With `first`, under the first rules."""
    path, mark, query = spec.path.partition("?") if is_remote(spec.path) else (spec.path, "", "")
    root = (names.folder(path) or "/") + mark + query if listing.single_file else spec.path
    reach = Reach.of(spec)
    survey = Survey(replace(spec, format=read_as), tree_at(root), _within(reach, listing), progress, reach)
    if first:
        survey.rules, survey.once_data = Rules.FIRST, {name for files in first.splits.values() for name in files}
    try:
        made = _planned(survey, root)
    except NoPlan as refusal:
        survey.findings.append(refusal.finding)
        return accounting.unplanned(survey)
    if (fitted := spec.for_format(made.format)) != spec:
        return _of_files(fitted, listing, progress, read_as, first)
    return made


def _within(reach: Reach, listing: Listing) -> Listing:
    """Forgets the places that cannot be looked into, but would not have been read."""
    files = {entry.name for entry in listing.entries if entry.kind == "unreadable"}
    unreadable = {
        name: why
        for name, why in listing.unreadable.items()
        if (reach.may_take_from(name) and not (name in files and reach.ignores(name)))
        or (name in files and reach.takes(name, as_data=True))
    }
    return replace(listing, unreadable=unreadable)


def _has_own_layout(survey: Survey) -> bool:
    """Whether something outranks a Hugging Face card."""
    all_placed = bool(survey.spec.splits) and all(split.files for split in survey.spec.splits)
    return survey.listing.single_file or all_placed or layout.recognises(survey) or hub_card.is_saved(survey)


def _planned(survey: Survey, root: str) -> Plan:
    originals: dict[str, str] = {}
    card = {} if hub_card.CARD not in survey.files or _has_own_layout(survey) else hub_card.card_splits(survey)
    if survey.listing.links or survey.listing.upward:
        patterns = [*survey.reach.patterns, *(each for split in card.values() for each in split.files)]
        listing, originals = links.unfolded(survey, patterns)
        survey = replace(survey, listing=listing)
    for name, why in survey.listing.unreadable.items():
        if name not in survey.files:
            message = f"The folder {name} cannot be listed: {why}."
            advice = "Check its permissions, or list it under `ignore`."
            survey.report(Code.UNREADABLE, message, advice, file=name)
    laid_out = replace(_laid_out(survey, card), root=root)
    if survey.spec.manifest:
        laid_out = manifests.with_checksums(survey, laid_out)
    elif manifests.BAG in survey.files:
        message = "This is a bag, but its checksums were not compared."
        advice = f"Set `manifest: {manifests.BAG}`."
        survey.report(Code.ODDITY, message, advice, file=manifests.BAG)
    splits = {name: SplitPlan(name) for name in survey.spec.declared_splits()}
    splits |= {split.name: split for split in laid_out.splits}
    survey.findings += _missing_splits(survey, splits)
    whole = accounting.accounted(survey, replace(laid_out, splits=tuple(splits.values())), originals)
    return replace(
        whole,
        findings=tuple(survey.findings),
        metadata=tuple(survey.metadata),
        unreadable=tuple(survey.listing.unreadable),
        skipped=(*survey.skipped, *survey.listing.upward, *survey.listing.links),
        rules=survey.rules,
    )


def _laid_out(survey: Survey, card: dict[str, SplitSpec]) -> Plan:
    if not survey.listing.single_file:
        if layout.recognises(survey):
            return layout.plan(survey)
        if hub_card.is_saved(survey):
            return hub_card.plan_saved(survey)
        if card:
            return hub_card.plan_repository(survey, card)
    if survey.spec.format is Format.TFDS:
        raise NoPlan(
            Code.AMBIGUOUS, "A TFDS dataset is a folder, but `path` names a file.", "Set `path` to its folder."
        )
    published = survey.spec.catalog.splits if survey.spec.catalog else ()
    return placement.plan(survey, survey.spec.declared_splits(), [split.name for split in published])


def _missing_splits(survey: Survey, splits: dict[str, SplitPlan]) -> Iterator[Finding]:
    if survey.listing.unreadable or any(each.code is Code.INCOMPLETE for each in survey.findings):
        return
    present = [name for name, split in splits.items() if split.shards]
    if not splits:
        yield finding(
            Code.SPLIT_MISSING,
            f"The path holds no {survey.spec.format or 'data'} files.",
            "Restore them, or correct `format`.",
        )
    for name, declared in survey.spec.declared_splits().items():
        if name not in present and 0 not in (declared.size, declared.min_size, splits[name].promised):
            why = f"No file matches {some(declared.files)}" if declared.files else "The split has no files"
            others = f" There are files for: {some(present)}." if present else ""
            yield finding(Code.SPLIT_MISSING, f"{why}.{others} Restore them, or correct `splits`.", split=name)
