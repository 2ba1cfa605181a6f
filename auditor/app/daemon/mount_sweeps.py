"""When one path vanishes or returns, the other datasets are listed at once, so that one mail names them all."""

from auditor.history.database import copies, queue
from auditor.history.database.database import Database
from auditor.history.database.rows import Copy


def mount_is_down(copy: Copy) -> bool:
    return any(each.is_of_listing for each in copies.problems_of(copy))


class MountSweeps:
    """Batches the listings. Runs only leave a note, since a thousand of them may see the same mount change."""

    def __init__(self, database: Database, site: str) -> None:
        self._database, self._site = database, site
        # Keyed by whether the path had been down: the newest run that saw that change, and the newest that a sweep
        # covers.
        self._noted = {True: 0, False: 0}
        self._covered = {True: 0, False: 0}

    def note(self, run_id: int, *, was_down: bool) -> None:
        self._noted[was_down] = max(self._noted[was_down], run_id)

    def tick(self) -> None:
        for was_down in (False, True):
            if (noted := self._noted[was_down]) > self._covered[was_down]:
                self._covered[was_down] = max(noted, self._list_all(down=was_down))

    def recheck(self) -> None:
        """Relists the paths that are down, off schedule, so one that is back in the grace period sends no mail."""
        self._list_all(down=True)

    def _list_all(self, *, down: bool) -> int:
        with self._database.write() as connection:
            watched = copies.at_site(connection, self._site, watched=True)
            ids = [each.id for each in watched if mount_is_down(each) == down]
            return queue.enqueue_listings(connection, ids, "recheck")
