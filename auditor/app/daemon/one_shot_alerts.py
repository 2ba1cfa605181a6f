"""What `audit --notify` sends once its runs have ended."""

import uuid
from collections.abc import Sequence

from auditor.app.config import settings
from auditor.app.daemon.dispatcher import Dispatcher, addresses_of
from auditor.app.daemon.last_resort import LastResort
from auditor.app.notify.announcements import announce
from auditor.core.alert import Alerting, Told
from auditor.core.errors import StoreError
from auditor.core.run import Run
from auditor.core.spec import DatasetSpec
from auditor.history.database import copies, outbox
from auditor.history.database.database import Database


def send_alerts(
    runs: Sequence[tuple[DatasetSpec, Run]],
    known: Sequence[DatasetSpec],
    database: Database,
    alerting: Alerting,
    smtp: settings.Smtp | None,
    why_unrecorded: str | None,
) -> StoreError | None:
    """Sends the alerts. Returns the database error if the outbox could not be used."""
    site, failure = settings.site(), None
    last_resort = LastResort(database, site, alerting, smtp)
    try:
        with database.write() as connection:
            for spec, run in runs:
                if (told := last_resort.has_told(spec, run)) and (copy := copies.at(connection, spec.name, site)):
                    announce(connection, site, alerting, copy.id, Told(recipients=told))
            announce(connection, site, alerting)
            outbox.retry_now(connection, site)
        Dispatcher(database, site, uuid.uuid4().hex, smtp, addresses_of(known)).flush()
    except StoreError as error:
        failure = error
    if untold := [(spec, run) for spec, run in runs if failure or not run.id]:
        for spec, run in untold:
            last_resort.of_failure(spec, run, Told())
        last_resort.of_outage((spec for spec, _ in untold), why_unrecorded or failure)
    else:
        for _, run in runs:
            last_resort.forget(run)
    return failure
