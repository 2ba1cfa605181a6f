"""The gate over HTTP. Only a site's own daemon can list its files, so other servers ask it through the database."""

import asyncio
import time
from concurrent.futures import Future
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import JSONResponse

from auditor.app.daemon.gatekeeper import Asked
from auditor.app.daemon.sharing import Sharing
from auditor.app.operations.path_gate import reported
from auditor.app.web import shapes
from auditor.app.web.context import Context, Shared
from auditor.app.web.rendering import as_json
from auditor.core import user_input
from auditor.core.errors import StoreError, UsageError
from auditor.core.plain import from_plain
from auditor.core.run import Gate
from auditor.core.text import duration, some
from auditor.core.vocabulary import Depth
from auditor.history.database import daemons, gate_requests
from auditor.history.database.database import Database

MAX_TARGETS = 100
MAX_TIMEOUT = 3600
_POLL_SECONDS = 0.1
router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": shapes.Error}})
_relays = Sharing()


def _seconds(name: str, text: str) -> float:
    try:
        return user_input.seconds(text)
    except ValueError as error:
        raise HTTPException(422, f"{name}: {error}") from None


def _relayed(database: Database, site: str | None, asked: Asked, timeout: float) -> tuple[str, Gate]:
    deadline = time.monotonic() + timeout
    with database.read() as connection:
        sites = [each["site"] for each in daemons.by_site(connection) if each["alive"] and site in (None, each["site"])]
    if len(sites) > 1:
        raise UsageError(f"there are daemons at the sites {some(sites)}. Name one as `site`.")
    if not sites:
        return asked.target, Gate("unknown", f"No daemon runs at {site or 'any site'}, so nothing can list the files.")
    with database.write() as connection:
        request_id = gate_requests.add(connection, sites[0], asked, timeout)
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        with database.read() as connection:
            reply = gate_requests.reply_to(connection, request_id)
        if reply and "error" in reply:
            raise UsageError(reply["error"])
        if reply:
            return reply["dataset"], from_plain(Gate, reply["gate"])
    raise TimeoutError


def _submitted(context: Context, site: str | None, asked: Asked, timeout: float) -> Future[tuple[str, Gate]]:
    if context.gatekeeper and site in (None, context.gatekeeper.site):
        return context.gatekeeper.ask(asked)
    relay = partial(_relayed, context.database, site, asked, timeout)
    return _relays.submit((context.database, site, asked, timeout), relay)


async def _answer(context: Context, site: str | None, asked: Asked, timeout: float) -> tuple[str, Gate]:
    """It holds no thread while it waits, so that callers on a dead mount leave the pages working."""
    try:
        return await asyncio.wait_for(asyncio.wrap_future(_submitted(context, site, asked, timeout)), timeout)
    except TimeoutError:
        why = f"Its files were not listed within {duration(timeout)}. Check the storage, or raise the timeout."
        return asked.target, Gate("unknown", why)
    except StoreError as error:
        return asked.target, Gate("unknown", f"There is no answer, since {error}")


@router.get("/gate", response_model=shapes.GateAnswer, summary="Whether a job may train on these datasets or paths")
async def get_gate(
    context: Shared,
    target: Annotated[list[str], Query(min_length=1, max_length=MAX_TARGETS)],
    max_age: str | None = None,
    depth: Depth = Depth.SCAN,
    site: str | None = None,
    folder: Annotated[str | None, Query(pattern="^/", description="Where relative paths start.")] = None,
    timeout: Annotated[str, Query(description="After so long, the answer is unknown.")] = "60s",
) -> JSONResponse:
    age, patience = None if max_age is None else _seconds("max_age", max_age), _seconds("timeout", timeout)
    if patience > MAX_TIMEOUT:
        raise HTTPException(422, f"timeout: it may be {duration(MAX_TIMEOUT)} at most.")
    if any("\0" in each for each in (*target, folder or "", site or "")):
        raise HTTPException(422, "a name or path cannot hold a NUL.")
    questions = [Asked(each, folder, age, depth) for each in target]
    answers = await asyncio.gather(*(_answer(context, site or None, each, patience) for each in questions))
    return as_json(**reported(answers))
