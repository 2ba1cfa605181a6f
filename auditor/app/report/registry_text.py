"""Discovered datasets as a commented registry."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from auditor.core.pace import USUAL_RATE
from auditor.core.spec import FeatureSpec, FeedSpec
from auditor.core.text import brief, byte_size, close_duration, printable, shape_text

_BARE = re.compile(r"(?!(null|true|false)$)[A-Za-z_/][\w./=-]*", re.I | re.A)
_MOST_FEATURES = 40


@dataclass
class Proposal:
    name: str
    path: str
    format: str | None = None
    catalog: str | None = None
    manifest: str | None = None
    splits: list[tuple[str, int | None, str]] = field(default_factory=list)  # name, size, where it came from
    features: Sequence[FeatureSpec] = ()
    ignore: Sequence[str] = ()
    record: str | None = None
    may_grow: bool = False  # the entry holds loose files beside other datasets
    bytes: int = 0
    cycle: str | None = None
    feed: FeedSpec | None = None
    notes: list[str] = field(default_factory=list)


def _scalar(text: str) -> str:
    if _BARE.fullmatch(text):
        return text
    escaped = (json.dumps(each)[1:-1] if printable(each) != each or each in '"\\' else each for each in text)
    return f'"{"".join(escaped)}"'


def _comment(text: str) -> str:
    return f"# {printable(brief(text, 400))}"


def _feature(spec: FeatureSpec) -> str:
    parts = [f"type: {spec.type}"]
    if spec.shape:
        parts.append(f"shape: {shape_text(spec.shape)}")
    if spec.optional:
        parts.append("optional: true")
    if spec.allow_nan:
        parts.append("allow_nan: true")
    comment = "  # some are NaN or infinite: is that meant?" if spec.allow_nan else ""
    return f"{_scalar(spec.name)}: {{{', '.join(parts)}}}{comment}"


def _first_pass(size: int) -> str:
    time = close_duration(max(1, size / USUAL_RATE))
    return f"a first pass over {byte_size(size)} should take about {time} at {byte_size(USUAL_RATE)}/s"


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:g}h" if seconds % 86400 else f"{seconds / 86400:g}d"


def _entry(proposal: Proposal) -> Iterator[str]:
    yield from map(_comment, proposal.notes)
    yield f"{_scalar(proposal.name)}:"
    yield f"  path: {_scalar(proposal.path)}"
    stated = {key: getattr(proposal, key) for key in ("format", "record", "catalog", "manifest")}
    yield from (f"  {key}: {_scalar(value)}" for key, value in stated.items() if value)
    if proposal.ignore:
        yield f"  ignore: [{', '.join(map(_scalar, proposal.ignore))}]"
    if proposal.cycle:
        yield f"  cycle: {proposal.cycle}  {_comment(f'{_first_pass(proposal.bytes)}; then each run reads a share')}"
    if feed := proposal.feed:
        times = f"every: {_hours(feed.every)}, late: {_hours(feed.late)}"
        yield f"  feed: {{{times}}}  # still arriving; dates are taken as UTC, unless you set `timezone`"
    if proposal.may_grow:
        yield "  changes: append  # loose files beside other datasets"
        return
    if proposal.splits:
        yield "  splits:"
    for name, size, source in proposal.splits:
        yield f"    {_scalar(name)}: {'{}' if size is None else size}  {_comment(source)}"
    if proposal.features:
        yield "  features:  # inferred from a sample, and checked against every record"
    yield from (f"    {_feature(spec)}" for spec in proposal.features[:_MOST_FEATURES])


def registry_text(root: str, proposals: Sequence[Proposal], skipped: Sequence[str], unrecognised: Sequence[str]) -> str:
    lines = [_comment(f"Datasets under {root}. A size that was merely counted says what is there today: review it.")]
    if size := sum(each.bytes for each in proposals):
        lines.append(_comment(f"In all, {_first_pass(size)}, or longer where decoding is slow."))
    lines.append("datasets:" if proposals else "datasets: {}")
    for proposal in proposals:
        lines += [*(f"  {line}" for line in _entry(proposal)), ""]
    for title, items in (
        ("Already registered:", skipped),
        ("Not recognised:", unrecognised),
    ):
        if items:
            lines += [_comment(title), *(_comment(f"- {item}") for item in items)]
    return "\n".join(lines).rstrip() + "\n"
