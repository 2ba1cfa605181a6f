"""What every route needs, and the changes that both the pages and the API can make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request

from auditor.app.daemon.gatekeeper import Gatekeeper
from auditor.app.web.access import Access
from auditor.core.vocabulary import Depth
from auditor.history.accepting import Acceptance, accept_reviewed
from auditor.history.database import copies, queue
from auditor.history.database.database import Connection, Database
from auditor.history.database.rows import Copy

WEB_USER = "a holder of the token"
MAX_REASON = 500


@dataclass(frozen=True)
class Context:
    database: Database
    access: Access
    trouble: Callable[[], str | None]
    gatekeeper: Gatekeeper | None  # None in a server that only shows results

    def request_audit(self, name: str, site: str | None, depth: Depth) -> int:
        with self.database.write() as connection:
            return queue.enqueue(connection, registered(connection, name, site).id, depth, "request")

    def accept(
        self, name: str, site: str | None, run_id: int, reason: str, include: Sequence[str]
    ) -> tuple[Copy, Acceptance]:
        with self.database.write() as connection:
            copy = registered(connection, name, site)
            return copy, accept_reviewed(connection, copy.id, run_id, WEB_USER, checked_reason(reason), include)


def checked_reason(reason: str) -> str:
    if not reason.strip():
        raise HTTPException(422, "give a reason.")
    return reason.strip()


def registered(connection: Connection, name: str, site: str | None) -> Copy:
    """Looks up a registered copy, or answers 404. A request may name only a registry entry, never a path."""
    copy = copies.one(connection, [name], site)
    if not copy.registered or copy.retired:
        raise HTTPException(404, f"`{name}` is not in a registry.")
    return copy


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(context_of)]
