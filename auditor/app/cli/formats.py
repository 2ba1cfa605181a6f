"""`formats`."""

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.report import terminal
from auditor.layouts.installed import FORMATS


@click.command()
@options.shared("json")
def formats(given: Given) -> None:
    listed = []
    for each in sorted(FORMATS.candidates(), key=lambda each: each.name):
        problem = each.problem()
        row = {"name": each.name, "record": each.record, "source": each.source, "available": problem is None}
        listed.append(row | {"problem": problem.message} if problem else row)
    if given.json:
        options.print_json(formats=listed)
        return

    rows = ((row["name"], row["record"], row["source"], "yes" if row["available"] else "no") for row in listed)
    terminal.table(("format", "a record is", "source", "available"), rows)
    for row in listed:
        if "problem" in row:
            options.say(f"{row['name']}: {row['problem']}")
