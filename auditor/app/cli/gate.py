"""`gate`."""

from contextlib import closing

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.core.run import Gate
from auditor.core.vocabulary import Depth
from auditor.run.engine.pool import Pool


@click.command()
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option(
    "--max-age", metavar="DURATION", callback=options.seconds, help="How old the last pass may be, such as 7d."
)
@click.option("--depth", type=options.DEPTHS, default="scan", show_default=True, help="How deep it must have been.")
@options.shared("site", "registry", "db", "json")
def gate(given: Given, targets: tuple[str, ...], max_age: float | None, depth: str) -> int:
    with closing(Pool(1)) as pool:
        pool.warm("light")
        from auditor.app.operations.gate import Question
        from auditor.app.operations.path_gate import gate_each, reported, worst_of

        database = given.database(read_only=True)
        question = Question(Depth(depth), max_age, database, given.site or settings.named_site(), pool)
        answers = gate_each(given.targets, targets, question)
    if given.json:
        options.print_json(**reported(answers))
    else:
        _print(answers)
    return options.EXIT_CODES[worst_of(answers).answer]


def _print(answers: list[tuple[str, Gate]]) -> None:
    for name, verdict in answers:
        options.say(f"{verdict.answer}: {name}. {verdict.reason}")
        if verdict.run_id:
            options.say(f"run {verdict.run_id}, fingerprint {verdict.fingerprint or 'none'}")
        elif verdict.fingerprint:
            options.say(f"fingerprint {verdict.fingerprint}")
