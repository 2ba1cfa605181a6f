"""`serve`."""

import logging
import os
import signal
import threading

import click

from auditor.app.cli import options
from auditor.app.cli.options import Given
from auditor.app.config import settings
from auditor.core.alert import Alerting
from auditor.core.errors import StoreError, UsageError

_SHUTDOWN_SECONDS = 8.0


@click.command()
@click.option(
    "--listen",
    default="127.0.0.1:8750",
    show_default=True,
    metavar="HOST:PORT",
    help="Beyond loopback, AUDITOR_TOKEN or AUDITOR_READ_TOKEN must be set.",
)
@click.option("--no-audits", is_flag=True, help="Only the dashboard and the API. It needs no registry.")
@options.shared("workers", "cluster", "registry", "db")
def serve(given: Given, listen: str, no_audits: bool, is_demo: bool = False) -> None:
    stop, reload = threading.Event(), threading.Event()
    for number, event in ((signal.SIGTERM, stop), (signal.SIGINT, stop), (signal.SIGHUP, reload)):
        signal.signal(number, lambda *_, event=event: event.set())
    from auditor.app.daemon import logs, systemd
    from auditor.app.daemon.loops import Daemon
    from auditor.app.web import tokens
    from auditor.app.web.access import Access
    from auditor.app.web.app import create_app
    from auditor.app.web.server import Server

    logs.configure(settings.json_logs())
    database, (token, read_token) = given.database(), tokens.from_settings()
    open_reads = is_demo or settings.open_reads()
    if not (database.file or no_audits or settings.named_site()):
        raise UsageError("several sites may share a database server, so set AUDITOR_SITE to name this one.")
    server = Server(listen, may_go_public=bool(token or read_token))
    try:
        database.prepare()
    except StoreError:
        if database.file:  # a server may just be starting late, but a bad file stays bad
            raise
    daemon = None
    if not no_audits:
        daemon = Daemon(
            given.targets.location,
            database,
            settings.site(),
            Alerting(settings.alert_grace(), settings.public_url(), given.for_any_shell(database)),
            given.workers or settings.workers(),
            given.cluster or settings.text("CLUSTER"),
            reload,
        )
        daemon.start()
    if not (token or read_token or open_reads):
        read_token = tokens.made_read_token()
    access = Access(token, read_token, server.on_loopback, open_reads, settings.public_url())
    trouble = daemon.trouble if daemon else lambda: None
    server.start(create_app(database, access, trouble, daemon.gatekeeper if daemon else None))
    logs.log(logging.INFO, "started", f"The dashboard is at {server.url}", url=server.url)
    systemd.notify("READY=1")
    while not stop.wait(0.5):
        if not (daemon and daemon.hang()):
            systemd.notify("WATCHDOG=1")
    systemd.notify("STOPPING=1")
    logs.log(logging.INFO, "stopping", "Unfinished runs will go on at the next start.")
    # Whatever hangs, the queue and the outbox lose nothing by an abrupt end.
    deadline = threading.Timer(_SHUTDOWN_SECONDS, os._exit, [0])
    deadline.daemon = True
    deadline.start()
    server.stop()
    if daemon:
        daemon.stop()
