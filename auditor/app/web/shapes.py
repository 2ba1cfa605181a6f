"""The API's bodies, for validation and for the OpenAPI document."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from auditor.app.web.context import MAX_REASON
from auditor.core.run import Run
from auditor.core.vocabulary import Cause, Code, Depth


class AuditRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    depth: Depth | None = None
    site: str | None = None


class AcceptRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    run_id: int | None = None
    reason: str = Field("", max_length=MAX_REASON)
    include: list[str] | str = Field([], description="Patterns of files that changed under their old size and time.")
    site: str | None = None


class Accepted(BaseModel):
    dataset: str
    site: str
    baseline: dict[str, Any]
    queued_run_id: int | None = Field(description="The run that must pass before the failure ends.")


class Diff(BaseModel):
    dataset: str
    site: str
    from_run_id: int
    run_id: int
    baseline: dict[str, Any] | None
    splits: list[dict[str, Any]]
    files: list[dict[str, Any]]
    unsettled: list[str]


class BadRecord(BaseModel):
    split: str | None
    file: str | None
    record: int | None
    key: str | None
    code: Code


class BadRecords(BaseModel):
    incomplete: str | None = Field(description="Why there may be more.")
    records: list[BadRecord]


class TargetAnswer(BaseModel):
    dataset: str
    go: bool
    answer: Literal["go", "no-go", "unknown"]
    reason: str
    run_id: int | None
    fingerprint: str | None


class GateAnswer(TargetAnswer):
    """The worst answer of all."""

    targets: list[TargetAnswer]


class Error(BaseModel):
    error: str


class Queued(BaseModel):
    run_id: int
    state: str


class Dataset(BaseModel):
    model_config = ConfigDict(extra="allow")

    dataset: str
    site: str
    status: str
    cause: Cause | None
    conditions: list[str]
    depth: Depth | None
    finished_at: datetime | None
    run_id: int | None


class Incident(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: int
    dataset: str | None
    site: str
    state: str
    summary: str
    opened_at: datetime
    acknowledged_at: datetime | None
    resolved_at: datetime | None
    timeline: list[dict[str, Any]]


class Page(BaseModel):
    next: str | None = Field(description="The path of the next page, if there is one.")


class Datasets(Page):
    datasets: list[Dataset]


class Runs(Page):
    runs: list[Run]


class Incidents(Page):
    incidents: list[Incident]
