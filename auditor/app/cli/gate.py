"""`gate`."""

from contextlib import closing

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.core.vocabulary import Depth
from auditor.run.engine.pool import Pool


@click.command()
@click.argument("target")
@click.option(
    "--max-age", metavar="DURATION", callback=options.seconds, help="How old the last pass may be, such as 7d."
)
@click.option("--depth", type=options.DEPTHS, default="scan", show_default=True, help="How deep it must have been.")
@options.shared("site", "registry", "db", "json")
def gate(given: Given, target: str, max_age: float | None, depth: str) -> int:
    with closing(Pool(1)) as pool:
        pool.warm("light")
        from auditor.app.operations.gate import Question
        from auditor.app.operations.path_gate import gate as ask

        database = given.database(read_only=True)
        question = Question(Depth(depth), max_age, database, given.site or settings.named_site(), pool)
        spec, verdict = ask(given.targets, target, question)
    if given.json:
        options.print_json(dataset=spec.name, go=verdict.go, **vars(verdict))
    else:
        options.say(f"{verdict.answer}: {spec.name}. {verdict.reason}")
        if verdict.run_id:
            options.say(f"run {verdict.run_id}, fingerprint {verdict.fingerprint or 'none'}")
        elif verdict.fingerprint:
            options.say(f"fingerprint {verdict.fingerprint}")
    return options.EXIT_CODES[verdict.answer]
