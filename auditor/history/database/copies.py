"""A copy: one dataset at one site."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from auditor.core.address import label_of
from auditor.core.errors import UsageError
from auditor.core.plain import from_plain
from auditor.core.problem import Problem
from auditor.core.spec import DatasetSpec
from auditor.core.text import some, storable, suggestion
from auditor.core.vocabulary import Depth
from auditor.history.database.daemons import by_site
from auditor.history.database.database import clock, insert_new
from auditor.history.database.rows import Copy
from auditor.history.database.tables import copies, depths


class NotFound(UsageError):
    pass


def at(connection: Connection, dataset: str, site: str) -> Copy | None:
    return connection.execute(sa.select(copies).where(copies.c.dataset == dataset, copies.c.site == site)).first()


def by_id(connection: Connection, copy_id: int) -> Copy:
    return connection.execute(sa.select(copies).where(copies.c.id == copy_id)).one()


def at_site(connection: Connection, site: str, **equal: Any) -> Sequence[Copy]:
    return connection.execute(sa.select(copies).filter_by(site=site, **equal).order_by(copies.c.id)).all()


def locked(connection: Connection, copy_id: int) -> Copy:
    """Locks and returns the copy's row. Take this lock before changing a copy, its incidents or its baseline."""
    return connection.execute(sa.select(copies).where(copies.c.id == copy_id).with_for_update(key_share=True)).one()


def is_watched(connection: Connection, copy: Copy) -> bool:
    """True if a live daemon watches the copy."""
    return copy.watched and any(each["alive"] and each["site"] == copy.site for each in by_site(connection))


def ensure(connection: Connection, spec: DatasetSpec, site: str, *, watching: bool = False) -> int:
    """Creates or updates a copy, and returns its id. Only a watching daemon may change its path and recipients."""
    values: dict[str, Any] = {
        "path": spec.shown_path,
        "registered": spec.registered,
        "notify": [label_of(each) for each in spec.notify],
    }
    if not (copy := at(connection, spec.name, site)):
        connection.execute(insert_new(connection, copies), {"dataset": spec.name, "site": site, **values})
        copy = at(connection, spec.name, site)
        assert copy
        connection.execute(insert_new(connection, depths), [{"copy_id": copy.id, "depth": depth} for depth in Depth])
    if watching or not is_watched(connection, copy):
        if copy.path != storable(spec.shown_path):
            values |= dict.fromkeys(("files", "bytes", "unguarded_files", "unguarded_bytes", "ignored_bytes"))
            connection.execute(sa.update(depths).where(depths.c.copy_id == copy.id).values(oldest_read_at=None))
        update(
            connection, copy.id, retired=False, retirement_unnotified=False, watched=watching or copy.watched, **values
        )
    return int(copy.id)


def update(connection: Connection, copy_id: int, **values: Any) -> None:
    connection.execute(sa.update(copies).where(copies.c.id == copy_id).values(values))


def lock_retired_unnotified(connection: Connection, site: str) -> Sequence[Copy]:
    """The retired copies that nobody was told of, paused ones included."""
    query = sa.select(copies).where(copies.c.site == site, copies.c.retirement_unnotified).order_by(copies.c.dataset)
    return connection.execute(query.with_for_update(key_share=True, skip_locked=True)).all()


def of_dataset(connection: Connection, dataset: str) -> Sequence[Copy]:
    return connection.execute(sa.select(copies).where(copies.c.dataset == dataset).order_by(copies.c.site)).all()


def all_names(connection: Connection) -> Sequence[str]:
    return connection.scalars(sa.select(copies.c.dataset)).all()


def named(connection: Connection, names: Iterable[str], site: str | None = None) -> list[Copy]:
    """The copies of the first of these names that is known."""
    wanted = list(names)
    for name in wanted:
        rows = of_dataset(connection, name)
        if matching := [row for row in rows if site in (None, row.site)]:
            return matching
        if rows:
            raise NotFound(f"`{name}` has no results at the site `{site}`, only at: {some(row.site for row in rows)}.")
    hint = suggestion(wanted[0], all_names(connection))
    raise NotFound(f"the database has no results for `{wanted[0]}`.{hint or ' Audit it first.'}")


def one(connection: Connection, names: Iterable[str], site: str | None, usual_site: str | None = None) -> Copy:
    rows = named(connection, names, site)
    rows = [row for row in rows if row.site == usual_site] or rows
    if len(rows) > 1:
        raise UsageError(
            f"`{rows[0].dataset}` has copies at several sites. Choose one with --site: "
            f"{some(row.site for row in rows)}."
        )
    return rows[0]


def has_baseline(copy: Copy) -> bool:
    """Whether a baseline guards the copy's files."""
    return bool(copy.baseline_id) and copy.keeps_baseline is not False


def problems_of(copy: Copy) -> list[Problem]:
    return [from_plain(Problem, each) for each in copy.problems]


def pause(connection: Connection, copy_id: int, until: datetime | None, reason: str | None) -> None:
    update(connection, copy_id, paused_until=until, pause_reason=reason)


def depth_rows(connection: Connection, copy_id: int) -> dict[Depth, Any]:
    return {Depth(row.depth): row for row in connection.execute(sa.select(depths).where(depths.c.copy_id == copy_id))}


def update_depth(connection: Connection, copy_id: int, depth: Depth, **values: Any) -> None:
    connection.execute(sa.update(depths).where(depths.c.copy_id == copy_id, depths.c.depth == depth).values(values))


def latest_run_id(connection: Connection, copy_id: int, least: Depth) -> int | None:
    """The id of the latest run of all splits that was at least this deep."""
    rows = [row for depth, row in depth_rows(connection, copy_id).items() if depth.covers(least) and row.run_id]
    return max(rows, key=lambda row: row.finished_at).run_id if rows else None


def registered(connection: Connection, site: str | None) -> Sequence[Copy]:
    query = sa.select(copies).where(copies.c.registered, ~copies.c.retired)
    return connection.execute(query.where(copies.c.site == site) if site else query).all()


def overdue_ids(connection: Connection, site: str) -> set[int]:
    late = sa.select(copies.c.id).where(copies.c.site == site, copies.c.overdue_at < clock(connection))
    return set(connection.scalars(late))


def recipients_at(connection: Connection, site: str) -> list[str]:
    lists = connection.scalars(sa.select(copies.c.notify).where(copies.c.site == site, copies.c.watched))
    return sorted({label for labels in lists for label in labels})
