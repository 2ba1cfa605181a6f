"""`overlap`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.cli.progress import progress_bar
from auditor.app.config import settings
from auditor.core import user_input
from auditor.core.errors import UsageError
from auditor.core.pairs import place_text
from auditor.core.spec import HoldoutSpec
from auditor.core.summary import holdout_text
from auditor.run.engine.pool import Pool

if TYPE_CHECKING:
    from auditor.app.operations.overlap import Answer

_PAIRS_SHOWN = 20


class _Row(NamedTuple):
    holdout_file: str
    holdout_record: int | None
    holdout_field: str | None
    dataset: str
    split: str | None
    file: str
    record: int | None
    score: float


def _share(_: click.Context, __: click.Parameter, value: str) -> float:
    try:
        return user_input.fraction(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("holdout")
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option("--split", metavar="NAME", help="Only this split of HOLDOUT.")
@click.option("--by", metavar="FIELD", multiple=True, help="Only this field of HOLDOUT. May be repeated.")
@click.option(
    "--max-overlap", metavar="SHARE", default="0", callback=_share, help="The share of HOLDOUT that may be found."
)
@options.shared("workers", "cluster", "registry", "json")
def overlap(
    given: Given, holdout: str, targets: tuple[str, ...], split: str | None, by: tuple[str, ...], max_overlap: float
) -> int:
    context = click.get_current_context()
    pool = context.with_resource(closing(Pool(given.workers or settings.workers())))
    pool.warm("light", 4)
    from auditor.app.operations.oneshot import executor_for
    from auditor.app.operations.overlap import search

    held, *specs = (given.targets.resolve(each) for each in (holdout, *dict.fromkeys(targets)))
    if factories := [each.name for each in (held, *specs) if each.factory]:
        raise UsageError(f"{factories[0]} is a factory. Name its files instead.")
    executor = context.with_resource(closing(executor_for(pool, given.cluster or settings.text("CLUSTER"))))
    answer = search(HoldoutSpec(held.name, split, by, max_overlap, held), specs, executor, progress_bar)
    (_print_json if given.json else _print)(answer)
    return options.EXIT_CODES[answer.status]


def _rows(answer: "Answer") -> Iterator[_Row]:
    for dataset, pairs in answer.pairs.items():
        for split, file, record, _, other_file, other_record, score, field in pairs:
            yield _Row(other_file, other_record, field, dataset, split, file, record, score)


def _print_json(answer: "Answer") -> None:
    from auditor.app.report import as_json

    result = answer.result
    head = as_json.document(
        status=answer.status,
        holdout=result.dataset,
        holdout_records=result.records,
        found=result.found,
        share=result.share,
        unjudged=result.unjudged,
        findings=answer.findings,
        pairs=[],
    )
    sys.stdout.write(head.removesuffix("]\n}") + "\n    ")  # a million pairs would take long as one document
    sys.stdout.writelines(as_json.lines(list(_rows(answer)), ",\n    "))
    sys.stdout.write("\n  ]\n}\n")


def _print(answer: "Answer") -> None:
    from auditor.app.report import terminal

    summary = holdout_text(answer.result) if answer.result.records else f"{answer.result.dataset} was not looked for."
    terminal.line(terminal.state(answer.status), "  ", summary)
    if rows := list(islice(_rows(answer), _PAIRS_SHOWN + 1)):
        cells = (
            (place_text(*row[:2]), row.holdout_field, row.dataset, place_text(row.file, row.record), f"{row.score:.2f}")
            for row in rows[:_PAIRS_SHOWN]
        )
        terminal.table(("held out", "field", "dataset", "found in", "score"), cells, indent=2)
    if rows[_PAIRS_SHOWN:]:
        terminal.line("  There are more pairs. --json lists all of them.")
    terminal.findings(answer.findings)
