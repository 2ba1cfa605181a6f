"""Tables and findings for a terminal, or plain for a pipe. Everything passes through `printable`."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from auditor.app.report.grouping import folded, grouped
from auditor.core.commands import with_options
from auditor.core.coverage import Level, bytes_read
from auditor.core.finding import Finding
from auditor.core.run import Run, SplitResult
from auditor.core.standing import WORST_FIRST
from auditor.core.summary import (
    coverage_text,
    dialect_text,
    expected_text,
    found_text,
    holdout_text,
    located,
    overlap_text,
    profile_text,
    recheck_command,
)
from auditor.core.text import byte_size, duration, moment, printable, shape_text, some
from auditor.core.vocabulary import BYTES_ONLY, OF_PAIRS, Cause, Code, Depth, Status

_STYLES = {
    "passed": "green", "ok": "green", "failed": "bold red", "damaged": "bold red", "changed": "yellow", "error": "red",
    "inconclusive": "yellow", "blocked": "yellow", "warning": "yellow", "overdue": "yellow",
    "unverified": "yellow", "paused": "cyan", "note": "dim", "never_audited": "dim",
}  # fmt: skip
_NUMERIC = ("expected", "found", "shards", "size", "batches", "run", "id", "files")
_FINDINGS_SHOWN = 30
_REPEATS_SHOWN = 5


def _console() -> Console:
    terminal = sys.stdout.isatty()
    return Console(
        force_terminal=terminal, width=None if terminal else 100_000, highlight=False, markup=False, emoji=False
    )


def state(word: str, cause: str | None = None) -> Text:
    return Text(f"{cause} ({word})", _STYLES[cause]) if cause else Text(word, _STYLES.get(word, ""))


def _text(value: object) -> Text:
    return value if isinstance(value, Text) else Text("-" if value is None else printable(str(value)))


def line(*parts: object) -> None:
    _console().print(Text.assemble(*map(_text, parts)), soft_wrap=True)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]], *, indent: int = 0, titled: bool = True) -> None:
    grid = Table(box=None, pad_edge=False, show_header=titled, header_style="dim")
    for header in headers:
        grid.add_column(header, justify="right" if header in _NUMERIC else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    console = _console()
    with console.capture() as captured:
        console.print(Padding(grid, (0, 0, 0, indent), expand=False))
    print("\n".join(each.rstrip() for each in captured.get().splitlines()))


def _split_row(split: SplitResult) -> list[object]:
    counts = (expected_text(vars(split)), split.expected_from, found_text(vars(split)))
    return [split.name, state(split.status), *counts, split.shards, byte_size(split.bytes), split.batches]


def findings(listed: Sequence[Finding]) -> None:
    for each in listed:
        may_hold_traceback = each.code is Code.READER_FAILED and each.file is None
        first, *rest = located(each).split("\n") if may_hold_traceback else [located(each)]
        times = f" [{each.count} in all]" if each.count > 1 else ""
        line("  ", state(each.severity), " ", Text(each.code, "bold"), "  ", first, times)
        for more in rest:
            line("    ", more)


def _without_repeats(findings: Sequence[Finding]) -> Sequence[Finding]:
    """A feature that is wrong in many records takes one line."""
    groups = grouped(findings, by_file=False)
    return [each for group in groups for each in ([folded(group)] if len(group) > _REPEATS_SHOWN else group)]


def _read_as(result: Run) -> str | None:
    formats = " and ".join(dict.fromkeys(filter(None, (result.format, *(each.format for each in result.splits)))))
    levels = result.coverage or {}
    looked_into = any(levels[each]["files"] for each in (Level.DECODED, Level.PARSED) if each in levels)
    if (
        result.format == BYTES_ONLY
        and not looked_into
        and result.status is not Status.FAILED
        and bytes_read(result.coverage)
    ):
        return f"{formats} of no known type: only their bytes were checked"
    return formats


def run(result: Run, options: Sequence[str] = (), *, everything: bool = False) -> None:
    """Prints a run. `options` are added to the commands that it suggests."""
    seconds = duration((result.finished_at - result.started_at).total_seconds())
    facts = [_read_as(result), f"{result.depth} depth", seconds, f"run {result.id}" if result.id else None]
    line(
        Text(printable(result.dataset), "bold"),
        "  ",
        state(result.status, result.cause),
        "  ",
        Text(", ".join(filter(None, facts)), "dim"),
    )
    if everything:
        line(f"  {result.path} at {result.site}, finished {moment(result.finished_at)}")
    if result.splits:
        table(
            ("split", "status", "expected", "from", "found", "shards", "size", "batches"),
            map(_split_row, result.splits),
            indent=2,
        )
    every = result.findings if everything else _without_repeats(result.findings)
    shown = every if everything else every[:_FINDINGS_SHOWN]
    findings(shown)
    if len(shown) < len(every):
        line(
            f"  {len(every) - len(shown)} more findings: ",
            with_options(f"auditor show {result.id}", options) if result.id else "use --json",
        )
    if result.bad_records > 1:
        listing = with_options(f"auditor show {result.id} --records", options)
        line(f"  {result.bad_records} bad records", f": {listing}" if result.id else ".")
    if result.id and any(each.code in OF_PAIRS for each in result.findings):
        line("  Every pair: ", with_options(f"auditor show {result.id} --pairs", options))
    for note in _notes(result, everything):
        line(Text(printable(f"  {note}"), "dim"))
    if everything:
        for split in result.splits:
            _details(split)
    if result.status is not Status.PASSED:
        label = "  To check it again: " if result.cause is Cause.CHANGED else "  Once it is mended: "
        line(label, Text(printable(with_options(recheck_command(result), options)), "bold"))


def still_failed(failed: Run, options: Sequence[str]) -> None:
    """Prints an earlier failure that is still open, after a run that did not check enough to resolve it."""
    recheck = printable(with_options(recheck_command(failed), options))
    line(
        f"  The failure of run {failed.id}, at {failed.depth} depth, is still open. To settle it: ",
        Text(recheck, "bold"),
    )


def _notes(result: Run, everything: bool) -> Iterator[str]:
    """How the dataset was read, and what was compared."""
    if uncompared := [each.name for each in result.splits if each.expected is None and each.found is not None]:
        yield f"No size is expected of {some(uncompared)}, so nothing was compared with the count."
    if result.detection:
        yield result.detection
    dialects = defaultdict(list)
    for split in result.splits:
        if split.dialect and (text := dialect_text(split.dialect)):
            dialects[text].append(split.name)
    yield from (f"Tables in {some(names)}: {text}." for text, names in dialects.items())
    if (
        result.depth is Depth.STAT
        and any(each.found is None for each in result.splits)
        and result.status is Status.PASSED
    ):
        yield "Names and sizes only: no record was read."
    if text := coverage_text(result):
        yield text
    were_records_compared = result.overlap and result.overlap.checked in ("records", "near")
    if (everything or were_records_compared) and (text := overlap_text(result)):
        yield text
    yield from map(holdout_text, result.holdouts)


def _details(split: SplitResult) -> None:
    specs, profile = split.element_spec or {}, split.profile or {}
    if specs or profile or split.fingerprint:
        line()
        line(
            "  ", Text(printable(split.name), "bold"), f"  fingerprint {split.fingerprint}" if split.fingerprint else ""
        )
    rows = []
    for name in dict.fromkeys((*specs, *profile)):
        spec = specs.get(name, {})
        shape = None if spec.get("shape") is None else shape_text(spec["shape"])
        rows.append((name, spec.get("dtype"), shape, profile_text(profile.get(name, {})) or None))
    if rows:
        table(("feature", "dtype", "shape", "profile"), rows, indent=4)
    for key, value in (split.pipeline or {}).items():
        shown = (
            some((f"{name} {shape_text(shape)}" for name, shape in value.items()), 12)
            if isinstance(value, dict)
            else value
        )
        line(f"    {key.replace('_', ' ')}: ", shown)


def counts_text(splits: Iterable[Mapping[str, Any] | SplitResult]) -> str | None:
    plain = (vars(each) if isinstance(each, SplitResult) else each for each in splits)
    failing_first = sorted(plain, key=lambda each: WORST_FIRST.index(each["status"]))
    counted = (each for each in failing_first if each["found"] is not None)
    return (
        some(
            (
                f"{each['name']} {found_text(each)}"
                + ("" if each["expected"] is None else f"/{expected_text(each)}")
                + (" (failed)" if each["status"] == Status.FAILED else "")
                for each in counted
            ),
            4,
        )
        or None
    )
