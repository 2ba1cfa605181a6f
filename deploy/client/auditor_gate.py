"""Asks a dataset-auditor daemon whether a training job may start. It needs only Python 3.9, and decides nothing."""

from __future__ import annotations

import argparse
import json
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from concurrent.futures import TimeoutError as TimedOut
from dataclasses import dataclass
from datetime import timedelta
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

__all__ = ["Gate", "bad_records", "gate"]

_EXIT_CODES = {"go": 0, "no-go": 1, "unknown": 3}
_WRONG_ARGUMENTS = (400, 404, 414, 422)
_TIMEOUT = 60.0
_GRACE = 5.0  # for the server to say why it has no answer


@dataclass(frozen=True)
class Gate:
    """Whether a training job may start. `answer` is "go", "no-go" or "unknown"."""

    answer: str
    reason: str
    run_id: int | None = None
    fingerprint: str | None = None

    @property
    def go(self) -> bool:
        return self.answer == "go"

    def __bool__(self) -> bool:
        """So that `if gate(...)` does not pass on every answer."""
        return self.go


def _request(server: str | None, route: str, **query: Any) -> Request:
    address = (server or os.environ.get("AUDITOR_SERVER", "")).strip().rstrip("/")
    if not address.lower().startswith(("http://", "https://")):
        raise ValueError("set AUDITOR_SERVER to the daemon's address, such as http://HOST:8750.")
    query["site"] = query["site"] or os.environ.get("AUDITOR_SITE") or None
    stated = {name: value for name, value in query.items() if value is not None}
    request = Request(f"{address}/api/v1/{route}?{urlencode(stated, doseq=True, errors='surrogateescape')}")
    token = os.environ.get("AUDITOR_READ_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ValueError("AUDITOR_READ_TOKEN has characters that no token has.")
    if token:
        request.add_unredirected_header("Authorization", f"Bearer {token}")
    return request


def _opened(request: Request, timeout: float) -> Any:
    """Raises ValueError for wrong arguments, and ConnectionError for whatever else is no answer."""
    try:
        return urlopen(request, timeout=timeout)
    except HTTPError as refusal:
        with refusal:
            try:
                why = json.load(refusal)["error"]
            except (ValueError, LookupError, TypeError):  # a proxy has answered
                raise ConnectionError(f"HTTP {refusal.code} {refusal.reason}") from None
        raise (ValueError if refusal.code in _WRONG_ARGUMENTS else ConnectionError)(why) from None
    except (OSError, HTTPException) as error:
        raise ConnectionError(getattr(error, "reason", error)) from None


def _reply(request: Request, timeout: float) -> dict[str, Any]:
    with _opened(request, timeout) as response:
        try:
            reply: dict[str, Any] = json.load(response)
            if reply["answer"] in _EXIT_CODES and reply["targets"]:
                return reply
        except (ValueError, LookupError, TypeError, HTTPException):
            pass
    raise ConnectionError("its reply is not that of a gate")


def _within(seconds: float, request: Request) -> dict[str, Any]:
    """A socket's timeout covers neither the name's lookup nor a reply that trickles."""
    result: Future[dict[str, Any]] = Future()

    def ask() -> None:
        try:
            result.set_result(_reply(request, seconds))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return result.result(seconds)
    except TimedOut:
        raise ConnectionError(f"nothing came within {seconds:g} s") from None


def _duration(value: str | timedelta | float | None) -> str | None:
    seconds = value.total_seconds() if isinstance(value, timedelta) else value
    return seconds if seconds is None or isinstance(seconds, str) else f"{seconds:f}s"


def _named(target: str | os.PathLike[str]) -> str:
    text = os.path.expanduser(target)
    return os.path.abspath(text) if isinstance(target, os.PathLike) or text.startswith(("./", "../")) else text


def _ask(targets: Any, max_age: Any, depth: str, site: str | None, server: str | None, timeout: float) -> Any:
    names = [_named(each) for each in targets]
    has_relative_paths = any(not os.path.isabs(each) and os.path.lexists(each) for each in names)
    request = _request(
        server,
        "gate",
        target=names,
        folder=os.getcwd() if has_relative_paths else None,
        max_age=_duration(max_age),
        depth=depth.lower(),
        site=site,
        timeout=_duration(timeout),
    )
    try:
        return _within(timeout + _GRACE, request)
    except OSError as error:
        reason = f"The server gave no answer: {str(error).rstrip('.')}."
        unknown = {"go": False, "answer": "unknown", "reason": reason, "run_id": None, "fingerprint": None}
        each_target = [{"dataset": name, **unknown} for name in names]
        return {"schema": 1, "dataset": ", ".join(names), **unknown, "targets": each_target}


def gate(
    target: str | os.PathLike[str],
    *more: str | os.PathLike[str],
    max_age: str | timedelta | float | None = None,
    depth: str = "scan",
    site: str | None = None,
    server: str | None = None,
    timeout: float = _TIMEOUT,
) -> Gate:
    """The worst answer for these names or paths. Raises ValueError for wrong arguments; no answer is "unknown"."""
    reply = _ask((target, *more), max_age, depth, site, server, timeout)
    return Gate(reply["answer"], reply["reason"], reply["run_id"], reply["fingerprint"])


def bad_records(
    dataset: str, *, site: str | None = None, server: str | None = None, timeout: float = _TIMEOUT
) -> list[dict[str, Any]]:
    """A dataset's bad records, each with `split`, `file`, `record`, `key` and `code`.

    Raises ValueError for wrong arguments, ConnectionError without an answer, and RuntimeError if there may be more.
    """
    with _opened(_request(server, f"datasets/{quote(dataset)}/records", site=site), timeout) as response:
        try:
            reply = json.load(response)
            records, incomplete = reply["records"], reply["incomplete"]
        except (ValueError, LookupError, TypeError, HTTPException, OSError):
            raise ConnectionError("the server's reply is cut, or is no list of records") from None
    if incomplete:
        raise RuntimeError(incomplete)
    return list(records)


def _lines(reply: dict[str, Any]) -> Iterator[str]:
    for each in reply["targets"]:
        yield f"{each['answer']}: {each['dataset']}. {each['reason']}"
        if each["run_id"]:
            yield f"run {each['run_id']}, fingerprint {each['fingerprint'] or 'none'}"
        elif each["fingerprint"]:
            yield f"fingerprint {each['fingerprint']}"


def _printable(text: str) -> str:
    """A file's name must not steer the terminal, or fail in a job whose locale is ASCII."""
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    return shown.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def main() -> int:
    parser = argparse.ArgumentParser(
        "auditor-gate",
        description="Tell a training job whether to start: 0 go, 1 no-go, 3 unknown, 2 wrong arguments.",
        epilog="The token is taken from AUDITOR_READ_TOKEN.",
    )
    parser.add_argument("targets", metavar="TARGET", nargs="+", help="A dataset's name, or a path.")
    parser.add_argument("--max-age", metavar="DURATION", help="How old the last pass may be, such as 7d.")
    parser.add_argument("--depth", default="scan", help="How deep it must have been: stat, scan (default) or pipeline.")
    parser.add_argument("--site", metavar="NAME", help="Whose copy is meant. Default: AUDITOR_SITE, or the daemon's.")
    parser.add_argument("--server", metavar="URL", help="The daemon's address. Default: AUDITOR_SERVER.")
    parser.add_argument("--timeout", metavar="SECONDS", type=float, default=_TIMEOUT, help="Default: 60.")
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    given = parser.parse_intermixed_args()
    try:
        reply = _ask(given.targets, given.max_age, given.depth, given.site, given.server, given.timeout)
    except ValueError as error:
        print(_printable(f"auditor-gate: {error}"), file=sys.stderr)
        return 2
    print(json.dumps(reply, indent=2) if given.json else "\n".join(map(_printable, _lines(reply))))
    return _EXIT_CODES[reply["answer"]]


if __name__ == "__main__":
    sys.exit(main())
