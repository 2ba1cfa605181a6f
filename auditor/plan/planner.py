"""From a registry entry to a plan."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

from auditor.core import names
from auditor.core.coverage import Coverage, Level, Tally
from auditor.core.errors import Unavailable, Unreadable
from auditor.core.file_selection import FileSelection
from auditor.core.finding import fact_of, finding
from auditor.core.listing import Entries, Listing
from auditor.core.plan import Entry, LastPass, Plan, Shard, SplitPlan
from auditor.core.side_files import SYSTEM_FOLDERS
from auditor.core.spec import DatasetSpec
from auditor.core.text import plural, sentences, some, with_query_apart
from auditor.core.vocabulary import BYTES_ONLY, FACTORY, LISTINGS, Code, Severity
from auditor.plan import (
    accounting,
    dvc,
    feeds,
    hub_cache,
    hub_card,
    img2dataset,
    links,
    listings,
    llama_factory,
    manifests,
    partners,
    placement,
    sweeps,
)
from auditor.plan.claims import Claims, claims_on, is_sure, sure_layout
from auditor.plan.detection import sorting_of
from auditor.plan.known_formats import KnownFormats
from auditor.plan.layout import Layout
from auditor.plan.survey import NoPlan, Survey
from auditor.readers.file_types import FileType
from auditor.storage.locations import below, tree_at
from auditor.storage.tree import Progress


def plan(spec: DatasetSpec, formats: KnownFormats, progress: Progress, last_pass: LastPass | None = None) -> Plan:
    try:
        listing = tree_at(spec.path).list(progress)
        if spec.ignore_ctime:
            listing = replace(listing, entries=Entries.of(each._replace(ctime_ns=0) for each in listing.entries))
        if spec.factory:
            return _of_factory(spec, listing)
        _require_files(spec, formats, listing, progress)
        if snapshot := hub_cache.chosen_snapshot(spec, listing):
            return _of_snapshot(spec, formats, listing, progress, last_pass, snapshot)
        return _of_files(spec, formats, listing, progress, last_pass)
    except NoPlan as refusal:
        return Plan(findings=(refusal.finding,), passed_over=_tallied(listing.entries, Level.LISTED))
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


def _tallied(entries: Iterable[Entry], level: Level, start: Coverage | None = None) -> Coverage:
    tally = Tally(start)
    for entry in entries:
        tally.add(level, entry.size)
    return tally.coverage


def _of_snapshot(
    spec: DatasetSpec,
    formats: KnownFormats,
    listing: Listing,
    progress: Progress,
    last_pass: LastPass | None,
    folder: str,
) -> Plan:
    """Plans a hub snapshot. Names are relative to it, so that a baseline holds from one revision to the next."""
    inner = replace(spec, path=below(spec.path, folder))
    if all(FileSelection.of(spec).is_side_file(each.name) for each in listing.inside(folder).entries):
        raise hub_cache.without_data(listing, folder)
    made = _of_files(inner, formats, listing.inside(folder), progress, last_pass)
    outside = (entry for entry in listing.entries if not entry.name.startswith(f"{folder}/"))
    return replace(
        made,
        passed_over=_tallied(outside, Level.IGNORED, made.passed_over),
        skipped=(*made.skipped, names.folder(folder)),
        detection=sentences(made.detection, f"Its files are named from {folder}."),
    )


def _is_the_systems(name: str) -> bool:
    return any(part in (*SYSTEM_FOLDERS, ".git") for part in name.split("/"))


def _of_factory(spec: DatasetSpec, listing: Listing) -> Plan:
    """Plans a factory dataset. Its folder may be empty; the files are listed only for the gate."""
    code = [tree_at("/").stat(spec.factory.module)] if spec.factory and spec.factory.module.endswith(".py") else []
    inputs = [each._replace(ctime_ns=0) if spec.ignore_ctime else each for each in code]
    selection, tally = FileSelection.of(spec), Tally()
    for entry in listing.entries:
        if selection.excludes(entry.name) or _is_the_systems(entry.name):
            tally.add(Level.IGNORED, entry.size)
        else:
            tally.add(Level.LISTED, entry.size)
            inputs.append(entry)
    splits = tuple(SplitPlan(name) for name in spec.declared_splits() or ("train",))
    return Plan(splits, FACTORY, FACTORY, spec.path, inputs=tuple(inputs), passed_over=tally.coverage)


def _require_files(spec: DatasetSpec, formats: KnownFormats, listing: Listing, progress: Progress) -> None:
    """Raises Unavailable for a folder without files, unless a layout recognises it, as an unfinished write."""
    files = (entry.name for entry in listing.entries if not names.base(entry.name).startswith("."))
    if all(_is_the_systems(name) for name in chain(files, listing.unreadable)):
        survey = Survey(
            replace(spec, format=None), tree_at(spec.path), listing, progress, formats.file_types(spec.format)
        )
        if not is_sure(claims_on(survey, formats.layouts(spec.format))):
            raise Unavailable("the folder holds no files, as when a mount is down")


def _of_files(
    spec: DatasetSpec, formats: KnownFormats, listing: Listing, progress: Progress, last_pass: LastPass | None
) -> Plan:
    path, query = with_query_apart(spec.path)
    root = (names.folder(path) or "/") + query if listing.single_file else spec.path
    selection = FileSelection.of(spec)
    types = formats.file_types(spec.format)
    survey = Survey(spec, tree_at(root), _within(selection, listing), progress, types, selection)
    survey.last_pass, survey.may_be_partial = last_pass, hub_cache.is_in_snapshot(spec)
    survey.unreadable = tuple(listing.unreadable)
    try:
        made = _planned(survey, formats, root)
    except NoPlan as refusal:
        survey.findings.append(refusal.finding)
        return accounting.unplanned(survey)
    if (fitted := spec.for_format(made.format)) != spec:
        return _of_files(fitted, formats, listing, progress, last_pass)
    return made


def _within(selection: FileSelection, listing: Listing) -> Listing:
    """Drops the unreadable paths that are outside the file selection."""
    files = set(filter(listing.entries.named, listing.unreadable))
    unreadable = {
        name: why
        for name, why in listing.unreadable.items()
        if (selection.may_take_from(name) and not (name in files and selection.ignores(name)))
        or (name in files and selection.takes(name, as_data=True))
    }
    return replace(listing, unreadable=unreadable)


def _outranks_a_card(survey: Survey, claims: Claims) -> bool:
    all_placed = bool(survey.spec.splits) and all(split.files for split in survey.spec.splits)
    return survey.listing.single_file or all_placed or is_sure(claims)


def _as_trainers_see_it(survey: Survey, candidates: Sequence[Layout]) -> Survey:
    if not (listing := links.under_label_names(survey.listing)):
        return survey
    renamed = replace(survey, listing=listing)
    meant = (each for each in candidates if each.follows_label_links)
    return renamed if is_sure(claims_on(renamed, list(meant))) else survey


def _planned(survey: Survey, formats: KnownFormats, root: str) -> Plan:
    originals: dict[str, str] = {}
    candidates = formats.layouts(survey.spec.format)
    survey = _as_trainers_see_it(survey, candidates)
    claims = claims_on(survey, candidates)
    card = survey.card = {} if _outranks_a_card(survey, claims) else hub_card.card_splits(survey)
    if survey.listing.links or survey.listing.upward:
        patterns = [*survey.selection.patterns, *(each for split in card.values() for each in split.files)]
        listing, originals = links.unfolded(survey, patterns)
        survey = replace(survey, listing=listing)
        claims = claims_on(survey, candidates)
    for name, why in survey.listing.unreadable.items():
        if name not in survey.files:
            message = f"The folder {name} cannot be listed: {why}."
            advice = "Check its permissions, or list it under `ignore`."
            survey.report(Code.UNREADABLE, message, advice, file=name)
    laid_out = replace(_laid_out(survey, formats, claims), root=root)
    if survey.spec.manifest:
        laid_out = manifests.with_checksums(survey, laid_out)
    elif manifests.BAG in survey.files:
        message = "This is a bag, but its checksums were not compared."
        advice = f"Set `manifest: {manifests.BAG}`."
        survey.report(Code.ODDITY, message, advice, file=manifests.BAG)
    img2dataset.note_losses(survey)
    llama_factory.check(survey)
    sweeps.check(survey)
    hub_cache.skip_blobs(survey)
    hub_cache.note_hashes(survey, laid_out)
    dvc.note_hashes(survey, laid_out)
    own = {name: (*laid_out.checksums.get(name, ()), each) for name, each in survey.checksums.items()}
    laid_out = replace(laid_out, checksums={**laid_out.checksums, **own})
    splits = {name: SplitPlan(name) for name in survey.spec.declared_splits()}
    splits |= {split.name: split for split in laid_out.splits}
    if survey.spec.feed and laid_out.main_traits.files_are_records:
        splits = {name: feeds.with_buckets_cut(split, survey.spec.feed) for name, split in splits.items()}
    _report_missing_splits(survey, splits)
    survey.selection = replace(survey.selection, scratch_as_data=accounting.scratch_as_data(survey))
    whole = accounting.accounted(survey, replace(laid_out, splits=tuple(splits.values())), originals)
    whole = listings.with_tables(survey, whole, formats.named(LISTINGS).traits)
    whole = partners.with_links(survey, whole)
    accounting.warn_of_empty_files(survey, whole)
    name = str(whole.format)
    return replace(
        whole,
        findings=tuple(survey.findings),
        metadata=tuple(survey.metadata),
        unreadable=tuple(survey.listing.unreadable),
        skipped=(*survey.skipped, *survey.listing.upward, *survey.listing.links),
        counters=accounting.counters(survey, whole, formats.layout(name), is_plugin=formats.named(name).is_plugin),
        scratch_as_data=survey.selection.scratch_as_data,
    )


def _usable(formats: KnownFormats, name: str) -> FileType:
    found = formats.named(name)
    if problem := found.problem():
        raise NoPlan(problem.code, fact_of(problem), str(problem.advice))
    return found


def _by_types(survey: Survey) -> tuple[list[str], str]:
    """The types of the record files, main one first, and the reason. Used when no layout claims the folder."""
    survey.shares = placement.shares_of(survey)
    counts = {kind: len(rest) + sum(map(len, placed.values())) for kind, (placed, rest) in survey.shares.items()}
    if (main := next(iter(counts))).traits.opaque:
        if survey.listing.unreadable and not counts[main]:
            fact = "The format cannot be told, since part of the path cannot be read."
            raise NoPlan(Code.UNREADABLE, fact, "Check its permissions.")
        return [main.name], "no known format of records is here, so each file counts as one record"
    found = " and ".join(plural(count, f"{kind.name} file") for kind, count in counts.items())
    return [kind.name for kind in counts], f"it has {found}"


def _with_readers(survey: Survey, formats: KnownFormats, name: str) -> Plan:
    _usable(formats, name)
    plan = formats.layout(name).plan(survey)
    reader = plan.reader or name

    def filled(shards: tuple[Shard, ...], usual: str = reader) -> tuple[Shard, ...]:
        return tuple(replace(shard, reader=shard.reader or usual) for shard in shards)

    splits = tuple(replace(split, shards=filled(split.shards)) for split in plan.splits)
    return replace(
        plan, reader=reader, splits=splits, strays=filled(plan.strays), supporting=filled(plan.supporting, name)
    )


def _with_store(survey: Survey, formats: KnownFormats, name: str, plan: Plan) -> Plan:
    """Adds stores that lie beside the records, to be checked by their own reader, but not counted."""
    aside = replace(survey, findings=[], strays={}, metadata=[])
    with aside.parsing(name):
        own = _with_readers(aside, formats, name).shards()
        survey.stray((each.files[0] for each in own[:1]), f"is of a store ({name}) beside other data")
        plan = replace(plan, strays=(*plan.strays, *own))
    # A cache may hold only the shards that were asked for, and its library need not be installed.
    damage = (each for each in aside.findings if each.severity is Severity.ERROR and each.code is not Code.FILE_MISSING)
    survey.findings += (replace(each, split=None) for each in damage)
    return plan


def _laid_out(survey: Survey, formats: KnownFormats, claims: Claims) -> Plan:
    stores: dict[str, tuple[str, ...]] = {}  # the roots of those that lie beside the records, by format
    if survey.spec.format:
        chosen, why = [survey.spec.format], None
    elif claimed := sure_layout(claims):
        chosen, why = [claimed[0]], claimed[1]
    else:
        stores = {each.name: claim.beside for each, claim in claims.items() if claim.beside}
        survey.stores_beside = tuple(root for roots in stores.values() for root in roots)
        chosen, why = _by_types(survey)
    name, *others = (formats.layout(each).stands_for(survey) for each in chosen)
    plan = _with_readers(survey, formats, name)
    splits = {split.name: split for split in plan.splits}
    for other in others:
        own = _with_readers(survey, formats, other).splits
        splits |= {each.name: each for each in own if not splits.get(each.name, SplitPlan("")).shards}
    if others:  # strays are read as the main type is
        main = sorting_of(survey).kinds.get(formats.named(chosen[0]), ())
        theirs = set(survey.strays).difference(each.name for each in main)
        survey.foreign |= {name: survey.strays.pop(name) for name in theirs}
    for store in stores:
        plan = _with_store(survey, formats, store, plan)
    unasked = (f"The plug-in {each.name} had no say: {claim.why}." for each, claim in claims.items() if claim.failed)
    detection = why and sentences(f"Read as {name}: {why}.", *unasked)
    involved = (name, str(plan.reader), *others, BYTES_ONLY, *(shard.reader for shard in plan.strays))
    traits = {each: _usable(formats, each).traits for each in dict.fromkeys(involved)}
    return replace(plan, format=name, splits=tuple(splits.values()), traits=traits, detection=detection)


def _report_missing_splits(survey: Survey, splits: dict[str, SplitPlan]) -> None:
    if survey.listing.unreadable or any(each.code is Code.INCOMPLETE for each in survey.findings):
        return
    present = [name for name, split in splits.items() if split.shards]
    if not splits:
        survey.report(
            Code.SPLIT_MISSING,
            f"The path holds no {(survey.spec.format != BYTES_ONLY and survey.spec.format) or 'data'} files.",
            "Restore them, or correct `format`.",
        )
    for name, declared in survey.spec.declared_splits().items():
        if name not in present and 0 not in (declared.size, declared.min_size, splits[name].promised):
            why = f"No file matches {some(declared.files)}" if declared.files else "The split has no files"
            others = f" There are files for: {some(present)}." if present else ""
            survey.report(Code.SPLIT_MISSING, f"{why}.{others} Restore them, or correct `splits`.", split=name)
