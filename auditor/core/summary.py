"""Short phrases that every kind of report shares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from auditor.core.commands import command
from auditor.core.coverage import Level
from auditor.core.finding import Finding, stands_for, unadvised
from auditor.core.run import HoldoutResult, Run, class_name
from auditor.core.text import brief, byte_size, figure, moment, plural, some
from auditor.core.vocabulary import BETWEEN_SPLITS, FACTORY, OF_BAD_RECORDS, Code, Depth, Severity, Status

_LEVELS = {
    Level.DECODED: "decoded",
    Level.PARSED: "parsed but not decoded",
    Level.DIGESTED: "only digested",
    Level.LISTED: "only listed",
    Level.UNGUARDED: "unguarded",
    Level.IGNORED: "ignored",
}
_LACKS = {"nan": "NaN or infinite", "null": "null", "blank": "blank"}
_COMPARED = {
    "near": "comparing near copies",
    "records": "comparing exact records",
    "files": "comparing only whole files",
    None: "comparing only some records",
}


def located(finding: Finding) -> str:
    return f"{finding.split}: {finding.message}" if finding.split else finding.message


def headline(run: Run, status: Status) -> str:
    """The first finding that causes this status, without its advice."""
    severity = Severity.ERROR if status is Status.FAILED else Severity.BLOCKED
    matching = [each for each in run.findings if each.severity is severity]
    first = brief(located(unadvised(matching[0])).removesuffix("."), 200)
    rest = matching[1:]
    if status is Status.FAILED and run.bad_records > 1:
        first += f"; {run.bad_records} bad records in all"
        rest = [each for each in rest if each.code not in OF_BAD_RECORDS - {Code.FILE_MISSING, Code.FILE_CHANGED}]
    return first + (f", and {plural(sum(map(stands_for, rest)), 'more finding')}" if rest else "")


def recheck_command(run: Run, findings: tuple[Finding, ...] | None = None) -> str:
    """The command to audit again. For a recorded run it covers all splits, as the gate needs; else one may do."""
    serious = [each for each in findings or run.findings if each.severity in (Severity.ERROR, Severity.BLOCKED)]
    splits = {None if each.code in BETWEEN_SPLITS else each.split for each in serious}
    options = []
    is_of_one_split = len(splits) == 1 and None not in splits and len(run.splits) > 1 and str(*splits).isprintable()
    if is_of_one_split and (not run.id or run.format == FACTORY):
        options += ["--split", str(*splits)]
    if run.depth is not Depth.PIPELINE:
        options += ["--depth", run.depth]
    if run.id:  # an unrecorded run has no stored list of bad files
        options.append("--changed")
    return command("audit", [run.dataset], options, run.site)


def good_copies_text(copies: Sequence[Mapping[str, str]]) -> str:
    places = some(f"{each['site']} ({each['path']})" for each in copies)
    return places and f"A good copy is at site {places}."


def good_file_text(good: Mapping[str, Any]) -> str:
    fact = f"{good['path']}, of {good['dataset']} at {good['site']}, had the bytes of {good['file']} at its last pass."
    return f"{fact} To restore it, run `{good['command']}`." if good["command"] else fact


def coverage_text(run: Run) -> str:
    """One line on coverage. Empty if nothing was listed, or if the run predates coverage."""
    parts = [
        f"{plural(tally['files'], 'file')} {words} ({byte_size(tally['bytes'])})"
        for level, words in _LEVELS.items()
        if run.coverage and (tally := run.coverage[level])["files"]
    ]
    line = f"Coverage: {', '.join(parts)}." if parts else ""
    if run.oldest_read_at not in (None, run.finished_at):
        return f"{line} What was not due counts as it was last read, on {moment(run.oldest_read_at)} or since."
    return line


def overlap_text(run: Run) -> str:
    """One line on overlap between splits. Empty with fewer than two splits."""
    if not (overlap := run.overlap):
        return ""
    shared = (f"{each.count} of {each.split} ({100 * each.share:.3g}%) in {each.other}" for each in overlap.found)
    if not (overlap.checked or overlap.found):
        return "Overlap between splits: not checked."
    if overlap.checked == "files" and not overlap.found:
        return "Overlap between splits: not checked, beyond equal files. Set `duplicates` to compare records."
    by = f" by {some(overlap.by)}" if overlap.by else ""
    return f"Overlap between splits: {some(shared) or 'none'}, {_COMPARED[overlap.checked]}{by}."


def holdout_text(result: HoldoutResult) -> str:
    name = f"{result.dataset} ({result.split})" if result.split else result.dataset
    judged = plural(result.records - result.unjudged * (not result.found), "record")
    found = f"{result.found} of {judged} found ({100 * result.share:.3g}%)" if result.found else None
    unjudged = f" {plural(result.unjudged, 'other')} could not be judged: too short, or too like the rest."
    return f"Holdout {name}: {found or f'none of {judged} found'}.{unjudged * bool(result.unjudged)}"


def holdouts_text(run: Run) -> str:
    return " ".join(map(holdout_text, run.holdouts))


def dialect_text(dialect: Mapping[str, Any]) -> str:
    if "record" in dialect:
        return f"each {dialect['record']} is a record" if dialect["record"] else ""
    parts = [
        dialect["encoding"],
        dialect["delimiter"] and f"separated by {dialect['delimiter']!r}",
        {True: "with quoting", False: "without quoting"}.get(dialect["quoting"]),
        {True: "with a header", False: "without a header"}.get(dialect["header"]),
    ]
    return ", ".join(filter(None, parts))


def expected_text(split: Mapping[str, Any]) -> str:
    return _count_text(split["expected"], exact=not split["expected_is_minimum"])


def found_text(split: Mapping[str, Any]) -> str:
    return _count_text(split["found"], exact=split["complete"])


def _count_text(count: int | None, *, exact: bool) -> str:
    if count is None:
        return "-"
    return str(count) if exact else f"at least {count}"


def _recordings_text(summary: Mapping[str, Any]) -> Iterator[str]:
    hours, shortest, longest = summary["hours"], *(f"{summary['duration'][end]:,.2f}" for end in ("min", "max"))
    whole = f"{hours:,.1f} hours" if hours >= 1 else f"{hours * 60:.2g} minutes"
    yield f"{whole}, {shortest if shortest == longest else f'{shortest} to {longest}'} s each"
    for name, unit in (("sample_rates", "Hz"), ("frame_rates", "frames a second")):
        if rates := summary.get(name):
            commonest = sorted(rates, key=lambda rate: -rates[rate])
            yield (
                f"{commonest[0]} {unit}"
                if len(rates) == 1
                else some((f"{rates[each]} at {each} {unit}" for each in commonest), 3)
            )


def profile_text(summary: Mapping[str, Any], most_classes: int = 12) -> str:
    parts = list(_recordings_text(summary)) if "hours" in summary else []
    if "height" in summary:
        (low, high), (narrow, wide) = summary["height"], summary["width"]
        noun = "frames" if "hours" in summary else "images"
        parts.append(f"{noun} of {narrow}x{low}" + ("" if (low, narrow) == (high, wide) else f" to {wide}x{high}"))
    if "share" in summary:
        parts.append(f"{plural(summary['count'], 'image')} without a label ({summary['share']:.1%})")
    elif summary.keys() == {"count"}:
        parts.append(f"{summary['count']} in all")
    if "min" in summary:
        parts.append(
            ", ".join(f"{name} {figure(summary[name])}" for name in ("min", "max", "mean") if summary[name] is not None)
        )
    if lacks := [f"{summary[name]} {word}" for name, word in _LACKS.items() if name in summary]:
        parts.append(", ".join(lacks))
    if summary.get("classes") and most_classes:
        parts.append("classes " + some((f"{label}: {count}" for label, count in class_counts(summary)), most_classes))
    return "; ".join(parts)


def class_counts(summary: Mapping[str, Any]) -> list[tuple[str, int]]:
    """(class name or label, count) pairs, including empty classes. Names may repeat, as in ImageNet."""
    counts = (*summary.get("classes", {}).items(), *((label, 0) for label in summary.get("empty_classes", ())))
    return [(class_name(summary, label), count) for label, count in counts]
