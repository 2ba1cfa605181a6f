"""The properties of a format. Plans carry them, so that rules test these and never a format's name."""

from dataclasses import dataclass

from auditor.core.spec import FeatureSpec, Medium


@dataclass(frozen=True)
class Traits:
    files_are_records: bool = False
    medium: Medium | None = None  # what each file is, where the reader verifies it by itself
    opaque: bool = False  # nothing is parsed: the bytes alone are guarded
    text: bool = False  # it has no signature, and beside other data it is usually their labels
    tabular: bool = False  # each file states its columns, and two files may be unrelated tables
    serialized: bool = False  # a record is a string of bytes, often a tf.Example
    spells_numbers: bool = False  # text and numbers are stored alike
    may_be_empty: bool = False  # a file of no bytes is valid
    equal_files: bool = False  # two shards may hold the same bytes
    names_matter: bool = False  # a file's name says where its values belong, so it is lost if it is renamed
    counts_in_metadata: bool = False
    features: tuple[FeatureSpec, ...] = ()  # where they are the same in every dataset
    dialect: tuple[str, ...] = ()  # the options that are detected from a split's files unless they are stated
    splits_only: tuple[str, ...] = ()  # the options that do not apply to files in no split
    title: str = ""  # for messages about its versions
