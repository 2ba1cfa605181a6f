"""Compares a table's newest version with the one that last passed."""

from contextlib import suppress

from blake3 import blake3

from auditor.plan import stores
from auditor.plan.survey import NoPlan, Survey

_MOST_LOOKED_BACK = 100  # versions, where the one that last passed is not known


def unseen(survey: Survey, root: str, newest: int) -> range:
    """The versions that may have lost rows since the last pass, from the newest."""
    if not survey.last_pass:
        return range(0)
    passed = survey.last_pass.tables.get(root)
    return range(newest, passed.number if passed else max(-1, newest - _MOST_LOOKED_BACK), -1)


def digest_of(survey: Survey, name: str) -> str:
    """The digest of a version's metadata file. Raises NoPlan."""
    return blake3(stores.required(survey, name, guarded=False)).hexdigest(16)


def is_rewritten(survey: Survey, root: str) -> bool:
    """Whether the file of the version that last passed has changed, as when the table is deleted and recreated."""
    if passed := survey.last_pass and survey.last_pass.tables.get(root):
        with suppress(NoPlan):
            return digest_of(survey, passed.file) != passed.digest
    return False
