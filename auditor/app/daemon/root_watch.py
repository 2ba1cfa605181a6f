"""Looks under the registry's roots each day, and tells once of new data that no entry covers."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from auditor.app.daemon.attempt import Shared
from auditor.app.daemon.logs import log
from auditor.app.operations.new_data import New, look_under
from auditor.app.report.alert import new_data_notice
from auditor.core.address import label_of
from auditor.core.alert import Envelope, NewData
from auditor.core.clock import has_elapsed
from auditor.core.errors import UsageError
from auditor.core.spec import RootSpec
from auditor.core.text import now, plural
from auditor.history import retiring
from auditor.history.database import copies, daemons, outbox, roots
from auditor.history.database.database import Connection, clock

_DAY = timedelta(days=1)


class RootWatch:
    def __init__(self, shared: Shared) -> None:
        self._shared = shared
        self._last_look: tuple[Sequence[RootSpec], datetime] = ((), now())

    def tick(self, wanted: Sequence[RootSpec]) -> None:
        """Looks at the start, when the roots change, and daily, but not within a day of its last message."""
        shared, (looked_under, looked_at) = self._shared, self._last_look
        is_due = wanted != looked_under or has_elapsed(_DAY, looked_at, now())
        if not (wanted and is_due) or shared.outage.ongoing:
            return
        with shared.database.read() as connection:
            if not self._may_tell(connection):
                return
            removed = retiring.removed_paths(connection, shared.site, shared.specs.values())
        started_at, specs, found = now(), shared.specs, {}
        for root in wanted:
            try:
                found[root] = look_under(root, wanted, specs, removed, shared.executor).new
            except UsageError as error:
                log(
                    logging.WARNING, "root_unavailable", f"New data cannot be looked for: {error}", root=root.shown_path
                )
        with shared.database.write() as connection:
            daemons.lock(connection, shared.site)  # another daemon of the site may have looked too
            if specs is not shared.specs:
                return
            if self._may_tell(connection):
                self._tell(connection, found)
        self._last_look = wanted, started_at

    def _may_tell(self, connection: Connection) -> bool:
        told_at = roots.last_told_at(connection, self._shared.site)
        return not told_at or has_elapsed(_DAY, told_at, clock(connection))

    def _tell(self, connection: Connection, found: Mapping[RootSpec, Sequence[New]]) -> None:
        site, letters = self._shared.site, defaultdict[str, dict[str, NewData]](dict)
        for root, new in found.items():
            present = {spec.shown_path: NewData(spec.shown_path, each.files, each.bytes) for spec, each in new}
            if not (untold := present.keys() - roots.told(connection, site, root.shown_path)):
                continue
            message = f"No entry covers {plural(len(untold), 'dataset')} under {root.shown_path}."
            log(logging.WARNING, "new_data", message, root=root.shown_path, datasets=len(untold))
            if recipients := [*map(label_of, root.notify)] or copies.recipients_at(connection, site):
                roots.note_told(connection, site, root.shown_path, present)
            for recipient in recipients:
                letters[recipient] |= {path: present[path] for path in untold}
        for recipient, places in letters.items():
            envelope = Envelope(site, self._shared.alerting, clock(connection))
            outbox.add(connection, site, recipient, envelope.thread, new_data_notice(places.values(), envelope))
