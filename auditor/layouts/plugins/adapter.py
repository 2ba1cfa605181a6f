"""A plug-in behind the interface of the built-in formats."""

import re
from collections.abc import Iterator
from typing import Any

from auditor import plugin
from auditor.core.damage import Damage
from auditor.core.errors import Unreadable
from auditor.core.options import UNCHECKED, NoOptions, Settings, options_from
from auditor.core.plan import Plan
from auditor.core.text import brief
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code
from auditor.layouts.plugins import layouts
from auditor.layouts.plugins.failures import PLUGIN_FAILURES, described_failure, report_to, yielded_by
from auditor.plan.layout import Claim, Format
from auditor.plan.survey import NoPlan, Survey
from auditor.readers.file_types import Holds
from auditor.readers.reading import Reading
from auditor.readers.records.blocks import Block


class Adapter(Format):
    is_plugin = True
    holds = Holds.ARRAYS  # nothing is known of its columns

    def __init__(self, inner: plugin.Format, source: str, version: str) -> None:
        self._inner, self.source, self.version = inner, source, version
        self.name, self.record, self.options = inner.name, inner.record, inner.options or NoOptions
        self.requires, self.extra = tuple(inner.requires), inner.extra
        self.traits = Traits(files_are_records=bool(inner.files_are_records))
        if inner.extensions:
            self.ending = rf"\.({'|'.join(re.escape(each.lower()) for each in inner.extensions)})(-\d+-of-\d+)?"
        if inner.signature:
            self.signature = re.compile(re.escape(inner.signature))

    def _options(self, settings: Settings) -> Any:
        return options_from(self.options, settings) if self._inner.options else None

    def claim(self, survey: Survey) -> Claim | None:
        try:
            claim = self._inner.claim(layouts.SurveyedFolder(survey, self._options(survey.spec.settings)))
            return None if claim is None else Claim(bool(claim.sure), brief(claim.why).rstrip("."), bool(claim.sure))
        except Damage as damage:
            return Claim(False, f"its metadata {damage.what.rstrip('.')}")
        except PLUGIN_FAILURES as error:
            return Claim(False, f"it failed with {described_failure(error)}", failed=True)

    def plan(self, survey: Survey) -> Plan:
        if UNCHECKED in survey.spec.settings:
            fact = f"The plug-in {self.name} could not be loaded when the registry was read, so its keys are unchecked."
            raise NoPlan(Code.READER_FAILED, fact, "Start dataset-auditor again.")
        folder = layouts.SurveyedFolder(survey, self._options(survey.spec.settings))
        try:
            shards = self._inner.plan(folder)
            plan = None if shards is None else layouts.layout_from(survey, self, list(yielded_by("plan", shards)))
        except Damage as damage:
            plan, file = None, folder.last_read
            survey.report(damage.code, f"{file or 'The metadata'} {damage.what}", damage.advice, file=file)
        except Unreadable as error:
            fact = f"{folder.last_read} cannot be read: {error}."
            raise NoPlan(Code.UNREADABLE, fact, "Check permissions and the storage.") from None
        except PLUGIN_FAILURES as error:
            fact = f"The plug-in {self.name} failed to lay the files out: {described_failure(error)}."
            raise NoPlan(Code.READER_FAILED, fact, report_to(self.source)) from None
        survey.metadata += folder.states.values()
        return plan or super().plan(survey)

    def read(self, reading: Reading) -> Iterator[Block]:
        from auditor.layouts.plugins.records import RecordReader

        return RecordReader(self._inner, self.source, self._options(reading.options.settings), reading).blocks()
