"""Records that occur twice, within a split or in two."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from auditor.core.finding import Finding, finding
from auditor.core.limits import MAX_PAIRS
from auditor.core.observation import Observation, Repeats
from auditor.core.packed import column
from auditor.core.pairs import Pair, Pairs, place_text, places_of_pairs
from auditor.core.run import Overlap, Shared
from auditor.core.snapshot import FileState
from auditor.core.spec import DuplicatesSpec
from auditor.core.text import plural, some
from auditor.core.vocabulary import Code, Severity
from auditor.rules.evidence import Evidence

_EXAMPLES = 3


def _repeated_digests(evidence: Evidence) -> set[int]:
    """The hashes of digests that occur twice. Hashes take a third of the memory; a collision only costs a recheck."""
    every = (column(seen.files, "digest") for split in evidence.splits() for seen in evidence.seen(split))
    return {one for one, other in pairwise(sorted(map(hash, chain.from_iterable(every)))) if one == other}


def _of_equal_files(evidence: Evidence) -> Repeats:
    """Finds repeats from equal file digests, for when records are not compared."""
    repeats = Repeats()
    for split in evidence.splits():
        repeats.compared[split.name] = sum(seen.records for seen in evidence.seen(split))
    if evidence.plan.main_traits.equal_files:
        return repeats
    repeated, pairs = _repeated_digests(evidence), defaultdict[tuple[str, str], list[Pair]](list)
    homes: dict[str | None, list[tuple[str, str]]] = defaultdict(list)
    for split in sorted(evidence.splits(), key=lambda each: -repeats.compared[each.name]):
        loose = evidence.traits(split).files_are_records
        for seen in evidence.seen(split):
            for states in _units(seen, loose, repeated):
                digest = states[0].digest if len(states) == 1 else "".join(str(state.digest) for state in states)
                name, earlier = states[0].name, homes[digest]
                for other, file in earlier:
                    shared_archive = file == name and any(
                        array.member for shard in split.shards[:1] for array in shard.arrays
                    )
                    if (loose or other != split.name) and not shared_archive:
                        repeats.counts[other, split.name] += 1 if loose else seen.records
                        pairs[other, split.name].append(Pair(split.name, name, None, None, file, None, 1.0))
                if not earlier or all(other != split.name for other, _ in earlier):
                    earlier.append((split.name, name))
    repeats.pairs = {key: Pairs.of(own[:MAX_PAIRS], are_all=len(own) <= MAX_PAIRS) for key, own in pairs.items()}
    return repeats


def repeats_of(evidence: Evidence) -> Repeats:
    return evidence.repeats or _of_equal_files(evidence)


def summary(evidence: Evidence, repeats: Repeats) -> Overlap | None:
    if len(evidence.plan.splits) < 2:
        return None
    if evidence.only_splits or evidence.of_factory or not evidence.depth.deep:
        return Overlap()
    found = tuple(
        Shared(split, other, count, count / max(1, repeats.compared[split]))
        for (other, split), count in sorted(repeats.counts.items())
        if other != split
    )
    if not (evidence.repeats and (rules := evidence.spec.duplicates)):
        return Overlap(None if evidence.plan.main_traits.equal_files else "files", (), found)
    is_partial = evidence.unlike_fields or any(_uncompared(evidence)) or not _all_was_read(evidence)
    return Overlap(None if is_partial else "near" if rules.near else "records", rules.by, found)


def _all_was_read(evidence: Evidence) -> bool:
    return all(seen.complete for split in evidence.splits() for seen in evidence.seen(split))


def _uncompared(evidence: Evidence) -> Iterator[str]:
    """The splits that have records, none of which has a feature in `by`."""
    for split in evidence.splits():
        has_records = any(seen.records for seen in evidence.seen(split))
        if has_records and evidence.repeats and not evidence.repeats.compared[split.name]:
            yield split.name


def findings(evidence: Evidence, repeats: Repeats) -> Iterator[Finding]:
    limits = evidence.spec.duplicates or DuplicatesSpec()
    is_near = bool(evidence.repeats) and limits.near
    if limits.by and (uncompared := list(_uncompared(evidence))):
        wanted = " or ".join(f"`{name}`" for name in limits.by)
        if any(repeats.compared.values()):
            yield finding(Code.ODDITY, f"No record of {some(uncompared)} has {wanted}, so those were not compared.")
        else:
            message = f"No record has {wanted}, so none were compared."
            yield finding(Code.SCHEMA_MISMATCH, message, "Correct `duplicates.by`.")
    if evidence.unlike_fields:
        fact = f"A leak between splits may go unseen: {evidence.unlike_fields}."
        yield finding(Code.ODDITY, fact, "Write the splits alike, or choose fields with `duplicates.by`.")
    if evidence.only_splits and limits.max_overlap is not None:
        yield finding(Code.ODDITY, "`max_overlap` was not checked against the splits that were left out.")
    for (other, split), count in sorted(repeats.counts.items()):
        share, within = count / max(1, repeats.compared[split]), other == split
        key, limit = ("max_duplicates", limits.max_duplicates) if within else ("max_overlap", limits.max_overlap)
        pairs = repeats.pairs[other, split]
        shown = list(islice(pairs, _EXAMPLES))
        what = "repeat earlier ones" if within else f"are also in {other}"
        what += ", or nearly so" if is_near else ""
        exceeded = limit is not None and share > limit
        beyond = f", above `{key}` of {limit}" if exceeded else ""
        message = f"{count} of {plural(repeats.compared[split], 'record')} ({100 * share:.3g}%) {what}{beyond}."
        verb = "matches" if is_near else "equals"
        examples = "; ".join(
            f"{place_text(each.file, each.record)} {verb} {place_text(each.other_file, each.other_record)}"
            for each in shown
        )
        advice = f"For example: {examples}."
        if is_near and not limits.by and not evidence.plan.main_traits.medium:
            advice += " Identifiers and times were left out: `duplicates.by` chooses the fields."
        code = Code.DUPLICATE_RECORDS if within else Code.SPLIT_OVERLAP
        are_bad = exceeded or code in evidence.spec.fail_on
        yield finding(
            code,
            message,
            advice,
            split=split,
            file=shown[0].file,
            record=shown[0].record,
            count=count,
            severity=Severity.ERROR if exceeded else Severity.WARNING,
            places=places_of_pairs(pairs, are_all=not pairs.incomplete) if are_bad else (),
        )


def _units(seen: Observation, files_are_records: bool, repeated: set[int]) -> list[Sequence[FileState]]:
    """The groups of files that are compared as one."""
    if files_are_records:
        return [(state,) for state in seen.files if state.size and hash(state.digest) in repeated] if repeated else []
    return [seen.files] if seen.records and seen.files else []


def involved(evidence: Evidence) -> Iterator[str]:
    """The files that the findings give as examples."""
    every = evidence.repeats.pairs.values() if evidence.repeats else ()
    return (file for pairs in every for each in islice(pairs, _EXAMPLES) for file in (each.file, each.other_file))
