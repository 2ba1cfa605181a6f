"""The pairs of matching records that a stored run has found."""

from auditor.core.commands import command
from auditor.core.finding import fact_of
from auditor.core.pairs import Pairs
from auditor.core.run import Run
from auditor.core.vocabulary import OF_PAIRS, Severity
from auditor.history.database import details, history, standings
from auditor.history.database.database import Connection
from auditor.history.database.rows import Copy


def of_run(connection: Connection, run: Run) -> Pairs:
    pairs = details.pairs(connection, history.row_of(connection, run.id or 0))
    if not run.depth.deep or (not pairs.pieces and any(each.code in OF_PAIRS for each in run.findings)):
        again = command("audit", [run.dataset], site=run.site)
        return Pairs(incomplete=f"Run {run.id} has no list of pairs. Run `{again}`.")
    blocks = (fact_of(each) for each in run.findings if each.severity is Severity.BLOCKED)
    return pairs + Pairs(incomplete=next(blocks, None))


def of_copy(connection: Connection, copy: Copy) -> Pairs:
    """Of the last run that read every split."""
    whole = [run for run, partial in standings.of_copy(connection, copy).witnesses if run.depth.deep and not partial]
    again = command("audit", [copy.dataset], site=copy.site)
    return of_run(connection, whole[-1]) if whole else Pairs(incomplete=f"No run has read all of it. Run `{again}`.")
