"""Every check of one shard's decoded records."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from auditor.core.damage import RESTORE
from auditor.core.finding import FINDINGS_PER_FILE, FindingCap, finding
from auditor.core.limits import MAX_SKETCHED
from auditor.core.observation import NOTHING, Observation, Summary
from auditor.core.spec import FeatureSpec
from auditor.core.text import brief, sentences
from auditor.core.vocabulary import Code
from auditor.decode import hidden_media
from auditor.decode.checks import media, profile, unusual, values
from auditor.decode.checks.conversations.forms import widened
from auditor.decode.checks.marking import Marker
from auditor.decode.checks.sketching import Sketcher
from auditor.decode.parsing import parsed_in_python
from auditor.decode.schema import Schema
from auditor.readers.marks import MarkTally
from auditor.readers.reading import Reading
from auditor.readers.records import census
from auditor.readers.records.blocks import OUTCOME, Block, Table, places_in
from auditor.readers.records.columns import Decoded, Values

_MEND = "Mend the data, or correct `features`."
_ADVICE = {
    Code.RECORD_UNDECODABLE: "Replace or remove it.",
    Code.SCHEMA_MISMATCH: _MEND,
    Code.VALUE_OUT_OF_RANGE: _MEND,
}


class OwnChecks(NamedTuple):
    """What a format's own decoder adds."""

    element_spec: Mapping[str, Any]
    second_opinion: media.SecondOpinion


class _Hidden(NamedTuple):
    """Media in a field that is no feature."""

    spec: FeatureSpec
    rows: list[int]
    descriptions: Values


class ShardChecks:
    """One shard's check results, kept apart from the reader's counts since the decoder runs in another thread."""

    def __init__(
        self, schema: Schema, reading: Reading, own: OwnChecks | None = None, *, sketched: bool = True
    ) -> None:
        self._schema, self.reading, self._own = schema, reading, own
        self._declared = {spec.name for spec in schema.features if spec.declared}
        self._fields, self._marks = census.FieldTally(), MarkTally(reading.options.locates_warnings)
        self._profile: dict[str, Summary] = {}
        self._sketchers = {spec.name: Sketcher(spec) for spec in schema.features[:MAX_SKETCHED] if sketched}
        self._files = {each.role: each.file for each in reading.shard.arrays}
        self._records = 0
        self._undecoded: set[str] = set()
        self.findings = FindingCap(FINDINGS_PER_FILE, lambda each: each.file)

    def parse(self, block: Block) -> Collection[int]:
        """Parses and checks a block that the graph does not parse. Returns the rows that do not count."""
        return self.observe(block, parsed_in_python(block, self._schema, lengths=True), len(block))

    def observe(self, block: Block, decoded: Decoded, size: int) -> Collection[int]:
        """`size` is how many records were decoded. Returns the rows that do not count."""
        self._describe_media(block, decoded)
        hidden = [] if self.reading.traits.features else self._look_past_the_schema(block, decoded)
        self.reading.progress(0)
        for row, damage in sorted(decoded.lost.items()):
            advice = _ADVICE.get(damage.code) if damage.advice == RESTORE else damage.advice
            self._report(damage.code, damage.what, advice, block, [row])
        for row, what in decoded.undecoded.items():
            self._report(Code.ODDITY, what, None, block, [row])
            self._undecoded.add(str(block.position(row).file))
        for spec in self._schema.features:
            column = decoded.columns[spec.name]
            for bad in values.bad_values(column, spec, rows_are_files=self.reading.traits.files_are_records):
                if rows := [row for row in bad.rows.tolist() if row not in decoded.lost]:
                    what, advice = f"feature `{spec.name}` {bad.what}.", sentences(bad.remedy, _ADVICE.get(bad.code))
                    self._report(bad.code, what, advice, block, rows, spec.name)
        self._describe(Marker(self._marks, block, self._records, tuple(decoded.lost), self._files), decoded, hidden)
        self._records += size - len(decoded.lost)
        return decoded.lost.keys()

    def _describe(self, marker: Marker, decoded: Decoded, hidden: Sequence[_Hidden]) -> None:
        """Adds the block to the profile, the sketches and the marks."""
        for spec in self._schema.features:
            column = decoded.columns[spec.name]
            summary = profile.summary_of(column.values, spec) or Summary()
            if sketcher := self._sketchers.get(spec.name):
                sketcher.add(column, summary.not_finite)
            unusual.of_column(marker, column, spec, summary, self.reading.traits)
            if len(self._schema.features) == 1:
                unusual.of_only_feature(marker, column, spec)
            profile.add(self._profile, spec.name, summary)
        for spec, rows, descriptions in hidden:
            unusual.of_media(marker, np.array(rows, np.int64), descriptions, spec)
            profile.add(self._profile, spec.name, profile.summary_of(descriptions, spec))
        known, block = self._schema.conversations, marker.block
        if conversations := widened(known, block) if isinstance(block, Table) else known:
            from auditor.decode.checks.conversations.checks import check  # it needs pyarrow

            for name, summary in check(marker, conversations):
                profile.add(self._profile, name, summary)

    def _describe_media(self, block: Block, decoded: Decoded) -> None:
        second_opinion = self._own.second_opinion if self._own else None
        for spec in (each for each in self._schema.features if each.is_media):
            column = decoded.columns[spec.name]
            rows = column.owners().tolist()
            if isinstance(block, Table) and self.reading.options.examine and spec.name in block.columns:
                column.values = media.descriptions(rows, list(block.columns[OUTCOME]), spec, decoded)
            else:
                values, progress = column.values.tolist(), self.reading.progress
                column.values = media.verified(rows, values, spec, decoded, progress, second_opinion)

    def _look_past_the_schema(self, block: Block, decoded: Decoded) -> list[_Hidden]:
        """Tallies the fields that nobody declared, and verifies the media among them."""
        counts = [each for each in census.of_block(block) if each.name not in self._declared]
        if self._schema.records != "opaque" and not self._schema.own:
            self._fields.add(block, counts)
        found = []
        for spec, encoded in hidden_media.in_block(block, counts, self._schema):
            rows, values = [row for row, _ in encoded], [value for _, value in encoded]
            found.append(_Hidden(spec, rows, media.verified(rows, values, spec, decoded, self.reading.progress)))
        return found

    def _report(
        self, code: Code, what: str, advice: str | None, block: Block, rows: Sequence[int], feature: str | None = None
    ) -> None:
        file, record, offset, name = block.position(rows[0])
        places = places_in(block, np.array(rows)) if name or rows[1:] else ()
        known_as = f" ({brief(name, 200)})" if name else ""
        fact = f"{file}: {what}" if record is None else f"{file} record {record}{known_as}: {what}"
        self.findings.add(
            finding(
                code,
                fact,
                advice,
                file=file,
                record=record,
                offset=offset,
                count=len(rows),
                feature=feature,
                places=places,
            )
        )

    def observation(self) -> Observation:
        """Adds to what the reader saw. Only decoded records count."""
        seen, void = self.reading.observation(), self.reading.files.void
        schema = self._schema
        if self.reading.traits.medium:
            opaque = not any(spec.is_media for spec in schema.features)
        else:
            specs = (*schema.features, *schema.recordings)
            opaque = schema.records == "opaque" and all(spec.type == "bytes" for spec in specs)
        own = (each for each in (*self.findings.findings(), *schema.notes) if each.file not in void)
        passed_over = () if self.reading.traits.medium else seen.undecoded  # media has been decoded since
        return replace(
            seen.counted(self._records, self.reading.traits),
            findings=(*seen.findings, *own),
            undecoded=tuple(sorted({*self._undecoded, *passed_over})),
            opaque=opaque,
            profile={**seen.profile, **self._profile} or NOTHING,
            sketches=dict(pair for each in self._sketchers.values() for pair in each.sketches()) or NOTHING,
            fields=self._fields.occurrences() or NOTHING,
            marks=(*seen.marks, *self._marks.marks()),
            element_spec=self._own.element_spec if self._own else schema.element_spec,
            declared_classes={spec.name: spec.classes for spec in schema.features if spec.classes},
        )
