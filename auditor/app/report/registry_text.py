"""Discovered datasets as a commented registry."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import indent

from auditor.core.pace import USUAL_RATE
from auditor.core.spec import FeatureSpec, FeedSpec, RootSpec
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
    notify: Sequence[str] = ()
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


def _list(items: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, items))}]"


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
    keys = {key: getattr(proposal, key) for key in ("format", "record", "catalog", "manifest")}
    yield from (f"  {key}: {_scalar(value)}" for key, value in keys.items() if value)
    if proposal.ignore:
        yield f"  ignore: {_list(proposal.ignore)}"
    if proposal.notify:
        yield f"  notify: {_list(proposal.notify)}"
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
        stated = "{}" if size is None else size if proposal.catalog else f"{{min_size: {size}}}"
        yield f"    {_scalar(name)}: {stated}  {_comment(source)}"
    if proposal.features:
        yield "  features:  # inferred from a sample, and checked against every record"
    yield from (f"    {_feature(spec)}" for spec in proposal.features[:_MOST_FEATURES])


def entries_text(proposals: Iterable[Proposal]) -> str:
    return "\n".join("".join(f"{line}\n" for line in _entry(each)) for each in proposals)


def registry_text(
    root: RootSpec, proposals: Sequence[Proposal], remarks: Mapping[str, Sequence[str]], *, states_the_root: bool
) -> str:
    """`remarks` has lists by their titles, which become comments at the end."""
    lines = [_comment(f"Datasets under {root.shown_path}. A counted size says what is there today: review it.")]
    if size := sum(each.bytes for each in proposals):
        lines.append(_comment(f"In all, {_first_pass(size)}, or longer where decoding is slow."))
    if states_the_root:
        lines += ["roots:  # a daemon tells of new data there, and `auditor discover --update` adds it"]
        lines += [f"  - path: {_scalar(root.shown_path)}", f"    exclude: {_list(root.exclude)}"]
    lines += ["datasets:", indent(entries_text(proposals), "  ")] if proposals else ["datasets: {}"]
    for title, items in remarks.items():
        if items:
            lines += [_comment(f"{title}:"), *(_comment(f"- {item}") for item in items)]
    return "\n".join(lines).rstrip() + "\n"
