"""Lists the records that a run's errors are about, so that a job can skip them and a person can mend them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from auditor.core.finding import Finding, fact_of, places_of
from auditor.core.limits import MAX_BAD_RECORDS
from auditor.core.places import ELSEWHERE, Places
from auditor.core.run import BadPlaces, BadRecords
from auditor.core.text import brief
from auditor.core.vocabulary import OF_BAD_RECORDS, Code, Severity
from auditor.rules.evidence import Evidence
from auditor.rules.waivers import failing_on

TOO_MANY = f"There are more than the {MAX_BAD_RECORDS:,} bad records that can be listed."


def _is_of_records(found: Finding) -> bool:
    """One that names no file and no record, such as a lacking column, is about the whole split."""
    is_located = found.file or found.places or found.record is not None
    return found.severity is Severity.ERROR and found.code in OF_BAD_RECORDS and bool(is_located)


def _entries(findings: Iterable[Finding]) -> Iterator[BadPlaces]:
    for found in filter(_is_of_records, findings):
        yield from (BadPlaces(found.split, found.code, each) for each in places_of(found))


def _not_read_to_the_end(evidence: Evidence) -> Iterator[BadPlaces]:
    """What follows such damage is lost or unchecked, so the whole file is listed too."""
    for split in evidence.splits():
        for seen in evidence.seen(split):
            for each in (each for each in seen.findings if each.file and each.record is not None):
                if each.code is Code.FILE_TRUNCATED or (each.code is Code.FILE_CORRUPT and not seen.complete):
                    yield BadPlaces(split.name, each.code, Places(each.file))


def listed(evidence: Evidence, findings: Sequence[Finding]) -> BadRecords:
    """`findings` have not been waived yet."""
    if not evidence.depth.deep:
        return BadRecords()
    strict = [failing_on(evidence.spec.fail_on, each) for each in findings if evidence.wants(each.split)]
    kept, room = list[BadPlaces](), MAX_BAD_RECORDS
    reasons = [brief(fact_of(each)) for each in strict if each.severity is Severity.BLOCKED]
    for entry in (*_entries(strict), *(_not_read_to_the_end(evidence) if evidence.plan.usable else ())):
        if room <= 0:
            return BadRecords(tuple(kept), TOO_MANY)
        if entry.places == ELSEWHERE:
            reasons.append(f"Not all the records with `{entry.code}` could be located.")
        elif entry.places.file not in evidence.unsettled:
            kept.append(entry)
            room -= entry.places.weight
    if evidence.of_factory and not all(seen.complete for seen in evidence.every_observation()):
        reasons.append("A pass of the pipeline ended early.")
    reasons += [f"{name} was still being written." for name in sorted(evidence.unsettled)]
    return BadRecords(tuple(kept), next(iter(reasons), None))


def _covered(ranges: Iterable[range]) -> int:
    count = end = 0
    for each in sorted(ranges, key=attrgetter("start")):
        count += max(0, each.stop - max(end, each.start))
        end = max(end, each.stop)
    return count


def count(evidence: Evidence, findings: Sequence[Finding]) -> int:
    """How many records the errors are about. Each counts once, whatever is wrong with it."""
    errors = list(filter(_is_of_records, findings))
    of_files = {split.name for split in evidence.plan.splits if evidence.traits(split).files_are_records}
    numbered, named, unlocated = defaultdict[object, list[range]](list), set[object](), 0
    for found in errors:
        if ELSEWHERE in (places := places_of(found)):
            unlocated += found.count
            continue
        for each in places:
            if each.numbers:
                numbered[found.split, each.file or each.keys[:1]] += each.ranges()
            else:
                named.update(each.keys or ([each.file] if found.split in of_files else ()))
    return sum(map(_covered, numbered.values())) + len(named) + unlocated
