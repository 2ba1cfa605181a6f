"""Directories that TensorFlow Datasets prepared: a layout over TFRecord, ArrayRecord or Parquet."""

from types import MappingProxyType

from auditor.core.plan import Plan
from auditor.core.traits import Traits
from auditor.layouts.tfds import layout, versions
from auditor.plan.layout import Claim, Format, OwnDecoder
from auditor.plan.survey import Survey


class Tfds(Format):
    name = versions.NAME
    record = "one of a TFRecord, ArrayRecord or Parquet shard"
    traits = Traits(counts_in_metadata=True, title="TFDS")
    counters = ("dataset_info.json",)
    caches = MappingProxyType({"downloads": "TFDS's download cache"})

    def claim(self, survey: Survey) -> Claim:
        return versions.claim(survey)

    def plan(self, survey: Survey) -> Plan:
        return layout.plan(survey)

    def own_decoder(self, description: str) -> OwnDecoder:
        from auditor.layouts.tfds.features import TfdsFeatures

        return TfdsFeatures(description)
