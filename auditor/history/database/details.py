"""The parts of a run that have no column, as one blob that equal runs share. Large parts get their own blobs."""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection

from auditor.core.figures import Figures
from auditor.core.finding import Finding
from auditor.core.pairs import Pairs
from auditor.core.plain import from_plain, to_plain
from auditor.core.problem import Account
from auditor.core.run import BadRecords, GoodFile, Outcome, RealFile, Scope
from auditor.history.database import blobs
from auditor.history.database.rows import RunRow

_MOST_NAMES_INSIDE = 200
_FINDINGS_PER_BLOB = 5000
_FINDING_FIELDS = tuple(each.name for each in fields(Finding) if each.name != "places")


def put(connection: Connection, outcome: Outcome, shared: dict[str, Any], own: dict[str, Any]) -> str:
    """Stores a run's details and returns the digest. `own` is what differs between otherwise equal runs."""
    scope, apart = outcome.scope, dict[str, Any]()
    account = {"scope": to_plain(scope), "damaged": outcome.damaged}
    if len(outcome.damaged) + len(scope.unread) + len(scope.involved) > _MOST_NAMES_INSIDE:
        apart["account"] = blobs.put(connection, account)
        account = {"scope": to_plain(replace(scope, unread=(), involved=()))}
    if outcome.real_files:
        apart["real_files"] = blobs.put(connection, outcome.real_files)
    if outcome.bad_records != BadRecords():
        apart["bad_places"] = blobs.put(connection, to_plain(outcome.bad_records))
    if outcome.pairs != Pairs():
        apart["pairs"] = blobs.put(connection, to_plain(outcome.pairs))
    apart["figures"] = blobs.put(connection, to_plain(outcome.figures))
    lists = _put_findings(connection, outcome.every_finding)
    digest = blobs.put(connection, shared | account | apart | {"every_finding": lists}, [*apart.values(), *lists])
    return blobs.put(connection, own | {"shared": digest}, [digest]) if own else digest


def _put_findings(connection: Connection, findings: Sequence[Finding]) -> list[str]:
    parts = (findings[start : start + _FINDINGS_PER_BLOB] for start in range(0, len(findings), _FINDINGS_PER_BLOB))
    return [blobs.put(connection, [_FINDING_FIELDS, *map(attrgetter(*_FINDING_FIELDS), part)]) for part in parts]


def get(connection: Connection, digest: str | None) -> dict[str, Any]:
    own: dict[str, Any] = blobs.get(connection, digest) if digest else {}
    return blobs.get(connection, own["shared"]) | own if "shared" in own else own


def entry(connection: Connection, run: RunRow) -> Scope:
    """Enough of a run's scope to tell which entry it audited. The lists of files may be left out."""
    return from_plain(Scope, get(connection, run.details).get("scope", {"path": run.path}))


def account(connection: Connection, run: RunRow) -> Account:
    stored = get(connection, run.details)
    stored = blobs.get(connection, stored["account"]) if "account" in stored else stored
    return Account(from_plain(Scope, stored.get("scope", {"path": run.path})), stored.get("damaged", []))


def real_files(connection: Connection, run: RunRow) -> set[RealFile]:
    digest = get(connection, run.details).get("real_files")
    return set(map(RealFile._make, blobs.get(connection, digest))) if digest else set()


def bad_records(connection: Connection, run: RunRow) -> BadRecords:
    digest = get(connection, run.details).get("bad_places")
    return from_plain(BadRecords, blobs.get(connection, digest)) if digest else BadRecords()


def pairs(connection: Connection, run: RunRow) -> Pairs:
    digest = get(connection, run.details).get("pairs")
    return from_plain(Pairs, blobs.get(connection, digest)) if digest else Pairs()


def good_files(connection: Connection, run: RunRow) -> list[GoodFile]:
    return [from_plain(GoodFile, each) for each in get(connection, run.details).get("good_files", ())]


def figures(connection: Connection, run: RunRow) -> Figures:
    digest = get(connection, run.details).get("figures")
    return from_plain(Figures, blobs.get(connection, digest)) if digest else Figures()


def finding_lists(connection: Connection, run: RunRow) -> list[str]:
    """The digests of the blobs that hold all of a run's findings, if its rows are only a sample."""
    digests: list[str] = get(connection, run.details).get("every_finding", [])
    return digests


def findings_in(connection: Connection, digest: str) -> Iterator[Finding]:
    names, *rows = blobs.get(connection, digest)
    for row in rows:
        yield from_plain(Finding, dict(zip(names, row, strict=True)))
