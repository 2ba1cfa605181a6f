"""Every check of one shard's decoded records."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from auditor.core.damage import RESTORE
from auditor.core.finding import FINDINGS_PER_FILE, FindingCap, finding
from auditor.core.limits import MAX_SKETCHED
from auditor.core.observation import NOTHING, Observation, Summary
from auditor.core.text import brief, sentences
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code
from auditor.decode.checks import profile, values
from auditor.decode.checks.sketching import Sketcher
from auditor.decode.schema import Schema
from auditor.readers.records.blocks import Block, Position
from auditor.readers.records.census import FieldTally
from auditor.readers.records.columns import Decoded
from auditor.storage.tree import Progress

_MEND = "Mend the data, or correct `features`."
_ADVICE = {
    Code.RECORD_UNDECODABLE: "Replace or remove it.",
    Code.SCHEMA_MISMATCH: _MEND,
    Code.VALUE_OUT_OF_RANGE: _MEND,
}


class ShardChecks:
    """One shard's check results, kept apart from the reader's counts since the decoder runs in another thread."""

    def __init__(self, schema: Schema, traits: Traits, progress: Progress, *, sketched: bool = True) -> None:
        self._schema, self.traits, self.progress = schema, traits, progress
        self.fields = FieldTally()
        self.profile: dict[str, Summary] = {}
        self._sketchers = {spec.name: Sketcher(spec) for spec in schema.features[:MAX_SKETCHED] if sketched}
        self._records = 0
        self._undecoded: set[str] = set()
        self.findings = FindingCap(FINDINGS_PER_FILE, lambda each: each.file)

    def observe(self, block: Block, decoded: Decoded, size: int) -> int:
        """`size` is how many records came out of the pipeline. Returns how many of them count."""
        for row, damage in sorted(decoded.lost.items()):
            advice = _ADVICE.get(damage.code) if damage.advice == RESTORE else damage.advice
            self._report(damage.code, damage.what, advice, block.position(row))
        for row, what in decoded.undecoded.items():
            self._report(Code.ODDITY, what, None, block.position(row))
            self._undecoded.add(str(block.position(row).file))
        for spec in self._schema.features:
            column = decoded.columns[spec.name]
            for bad in values.bad_values(column, spec, rows_are_files=self.traits.files_are_records):
                if bad.row not in decoded.lost:
                    what, advice = f"feature `{spec.name}` {bad.what}.", sentences(bad.remedy, _ADVICE.get(bad.code))
                    self._report(bad.code, what, advice, block.position(bad.row), count=bad.rows, feature=spec.name)
            not_finite = profile.add(self.profile, column.values, spec)
            if sketcher := self._sketchers.get(spec.name):
                sketcher.add(column, not_finite)
        self._records += size - len(decoded.lost)
        return size - len(decoded.lost)

    def _report(self, code: Code, what: str, advice: str | None, place: Position, **parts: Any) -> None:
        file, record, offset, name = place
        known_as = f" ({brief(name, 200)})" if name else ""
        fact = f"{file}: {what}" if record is None else f"{file} record {record}{known_as}: {what}"
        self.findings.add(finding(code, fact, advice, file=file, record=record, offset=offset, **parts))

    def observation(self, seen: Observation, element_spec: Mapping[str, Any], void: Container[str] = ()) -> Observation:
        """Adds to what the reader saw. Only decoded records count, and nothing is said of the `void` files."""
        schema = self._schema
        if self.traits.medium:
            opaque = not any(spec.is_media for spec in schema.features)
        else:
            specs = (*schema.features, *schema.recordings)
            opaque = schema.records == "opaque" and all(spec.type == "bytes" for spec in specs)
        own = (each for each in (*self.findings.findings(), *schema.notes) if each.file not in void)
        passed_over = () if self.traits.medium else seen.undecoded  # media has been decoded since
        return replace(
            seen.counted(self._records, self.traits),
            findings=(*seen.findings, *own),
            undecoded=tuple(sorted({*self._undecoded, *passed_over})),
            opaque=opaque,
            profile=self.profile or NOTHING,
            sketches=dict(pair for each in self._sketchers.values() for pair in each.sketches()) or NOTHING,
            fields=self.fields.occurrences() or NOTHING,
            element_spec=element_spec,
            declared_classes={spec.name: spec.classes for spec in schema.features if spec.classes},
        )
