"""What every route needs."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request

from auditor.model.text import now
from auditor.model.vocabulary import Depth
from auditor.store import copies, queue
from auditor.store.database import Database
from auditor.web.access import Access

WEB_USER = "a holder of the token"


@dataclass(frozen=True)
class Context:
    database: Database
    access: Access
    trouble: Callable[[], str | None]

    def request_audit(self, name: str, site: str | None, depth: Depth) -> int:
        with self.database.write() as connection:
            return queue.enqueue(connection, _registered(connection, name, site).id, depth, "request")

    def pause(self, name: str, site: str | None, seconds: float | None, reason: str | None) -> None:
        with self.database.write() as connection:
            until = now() + timedelta(seconds=seconds) if seconds else None
            copies.pause(connection, _registered(connection, name, site).id, until, reason)


def _registered(connection: Any, name: str, site: str | None) -> Any:
    """A request can only choose among the names of a registry, and never a path."""
    copy = copies.one(connection, [name], site)
    if not copy.registered or copy.retired:
        raise HTTPException(404, f"`{name}` is not in a registry.")
    return copy


def context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(context_of)]
