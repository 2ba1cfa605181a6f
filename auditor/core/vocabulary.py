"""The depths, statuses, severities and codes that users' scripts rely on."""

from collections.abc import Iterable
from enum import StrEnum


class Depth(StrEnum):
    """How closely a run looks. Each depth includes those before it."""

    STAT = "stat"
    SCAN = "scan"
    PIPELINE = "pipeline"

    def covers(self, other: "Depth") -> bool:
        return self.rank >= other.rank

    @property
    def rank(self) -> int:
        return list(Depth).index(self)

    @property
    def deep(self) -> bool:
        return self is not Depth.STAT


class Status(StrEnum):
    """The verdict on a run or a split."""

    PASSED = "passed"
    FAILED = "failed"
    INCONCLUSIVE = "inconclusive"


class Cause(StrEnum):
    """Why a run failed: the data has only `changed` if `accept` could settle every error."""

    DAMAGED = "damaged"
    CHANGED = "changed"


def worst(statuses: Iterable[Status]) -> Status:
    seen = set(statuses)
    return next((status for status in (Status.FAILED, Status.INCONCLUSIVE) if status in seen), Status.PASSED)


class Severity(StrEnum):
    """An error fails a run and a block leaves it inconclusive. A note is a finding that was waived."""

    ERROR = "error"
    BLOCKED = "blocked"
    WARNING = "warning"
    NOTE = "note"


class Code(StrEnum):
    """The kind of a finding."""

    SIZE_MISMATCH = "size_mismatch"
    SHARD_SIZE_MISMATCH = "shard_size_mismatch"
    SPLIT_MISSING = "split_missing"
    FILE_MISSING = "file_missing"
    FILE_UNEXPECTED = "file_unexpected"
    FILE_EMPTY = "file_empty"
    FILE_TRUNCATED = "file_truncated"
    FILE_CORRUPT = "file_corrupt"
    NOT_DATA = "not_data"
    FILE_DUPLICATE = "file_duplicate"
    FILE_CHANGED = "file_changed"
    METADATA_INVALID = "metadata_invalid"
    INCOMPLETE = "incomplete"
    RECORD_UNDECODABLE = "record_undecodable"
    SCHEMA_MISMATCH = "schema_mismatch"
    VALUE_OUT_OF_RANGE = "value_out_of_range"
    VALUE_UNUSUAL = "value_unusual"
    CONVERSATION_INVALID = "conversation_invalid"
    CLASSES_MISMATCH = "classes_mismatch"
    ANNOTATION_INVALID = "annotation_invalid"
    UNBOUNDED = "unbounded"
    NOT_REPEATABLE = "not_repeatable"
    DUPLICATE_RECORDS = "duplicate_records"
    SPLIT_OVERLAP = "split_overlap"
    HOLDOUT_OVERLAP = "holdout_overlap"
    FEED_LATE = "feed_late"
    PARTITION_MISSING = "partition_missing"
    PARTITION_UNUSUAL = "partition_unusual"
    DRIFT = "drift"
    ODDITY = "oddity"
    PATH_UNAVAILABLE = "path_unavailable"
    UNREADABLE = "unreadable"
    TIMEOUT = "timeout"
    READER_FAILED = "reader_failed"
    CHANGED_WHILE_READING = "changed_while_reading"
    LIMIT_EXCEEDED = "limit_exceeded"
    AMBIGUOUS = "ambiguous"

    @property
    def usual_severity(self) -> Severity:
        if self in (Code.DUPLICATE_RECORDS, Code.SPLIT_OVERLAP, Code.DRIFT, Code.VALUE_UNUSUAL, Code.ODDITY):
            return Severity.WARNING
        return Severity.BLOCKED if self in _BLOCKING else Severity.ERROR


_BLOCKING = frozenset({
    Code.PATH_UNAVAILABLE, Code.UNREADABLE, Code.TIMEOUT, Code.READER_FAILED, Code.CHANGED_WHILE_READING,
    Code.LIMIT_EXCEEDED, Code.AMBIGUOUS,
})  # fmt: skip


DAMAGE = (Code.FILE_CORRUPT, Code.FILE_TRUNCATED, Code.NOT_DATA, Code.RECORD_UNDECODABLE)
"""The codes that mean a damaged file, whatever its entry expects."""

BETWEEN_SPLITS = (Code.SPLIT_OVERLAP, Code.HOLDOUT_OVERLAP)
"""The codes that a run of only some splits cannot rule out."""

OF_PAIRS = (Code.DUPLICATE_RECORDS, *BETWEEN_SPLITS)
"""The codes for records that are sound, but match others."""

OF_BAD_RECORDS = frozenset({
    *DAMAGE, Code.FILE_EMPTY, Code.FILE_MISSING, Code.FILE_CHANGED, Code.SCHEMA_MISMATCH, Code.VALUE_OUT_OF_RANGE,
    Code.VALUE_UNUSUAL, Code.CONVERSATION_INVALID, Code.ANNOTATION_INVALID, *OF_PAIRS,
})  # fmt: skip
"""The codes whose errors say that a record, or a whole file, cannot be trained on."""

OF_FEEDS = (Code.FEED_LATE, Code.PARTITION_MISSING, Code.PARTITION_UNUSUAL, Code.DRIFT)
"""The codes of feed findings. Their `file` is a partition, which may be a folder, or absent."""

# Two values of `format` are built in, since neither has a file format to parse.
BYTES_ONLY = "files"
FACTORY = "factory"

LISTINGS = "listings"
"""The reader of tables beside media. No dataset has it as its format."""

# The keys that a registry entry may have in any format.
ENTRY_KEYS = frozenset({
    "path", "format", "catalog", "splits", "features", "batch_size", "schedule", "timezone", "timeout", "max_read_rate",
    "window", "changes", "guard", "ignore", "manifest", "duplicates", "waive", "notify", "factory", "args", "batched",
    "repeatable", "input_pipelines", "listings", "cycle", "feed", "max_drift", "ignore_ctime", "opaque",
    "fail_on", "settle", "python", "holdout",
})  # fmt: skip
