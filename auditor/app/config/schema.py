"""The keys that every entry has. This one schema validates entries and documents them."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from auditor.app.config import fields, format_keys
from auditor.app.config.fields import listed, one_of, shorthand
from auditor.core import user_input
from auditor.core.spec import FeatureType, Medium
from auditor.core.vocabulary import Code, Depth

_TYPE_ALIASES = {
    "int64": "int", "int32": "int", "integer": "int", "float32": "float", "float64": "float", "double": "float",
    "str": "string", "text": "string", "sound": "audio",
}  # fmt: skip


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_keys_are_unset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value is not None or key not in cls.model_fields}


class Split(Section):
    size: fields.Count | None = Field(None, description="The exact number of records.")
    min_size: fields.Count | None = Field(None, description="The least number of records.")
    files: fields.Words = Field([], description="Patterns for the split's files, relative to `path`.")
    shards: fields.Positive | None = Field(None, description="The number of files.")
    steps: fields.Positive | None = Field(None, description="How many elements an endless factory must deliver.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(each is not None for each in (self.size, self.min_size, self.steps)) > 1:
            raise ValueError("give only one of `size`, `min_size` and `steps`.")
        for pattern in self.files:
            if pattern.startswith("/") or ".." in pattern.split("/"):
                raise ValueError(f"the pattern `{pattern}` must be relative to `path`, and stay inside it.")
            fields.pattern(pattern)
        return self


class Feature(Section):
    type: Annotated[FeatureType, one_of(get_args(FeatureType), _TYPE_ALIASES)]
    shape: fields.Dimensions = Field([], description="null is any length. An image's last number is its channels.")
    min: fields.Number | None = None
    max: fields.Number | None = None
    values: fields.Words | None = Field(None, description="The only values that are allowed.")
    optional: bool = False
    allow_nan: bool = Field(False, description="Allows NaN and infinity.")
    sample_rate: fields.Hertz | None = Field(None, description="Of sound, in Hz.")
    channels: fields.Channels | None = Field(None, description="Of sound.")
    fps: fields.FrameRate | None = Field(None, description="Of video, within 1%.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.type not in ("int", "float") and (self.min, self.max) != (None, None):
            raise ValueError(f"`min` and `max` need the type int or float, not {self.type}.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"`min` ({self.min}) is above `max` ({self.max}).")
        if 0 in self.shape:
            raise ValueError("a length in `shape` cannot be 0. Write null for any length.")
        if self.type == "image" and self.shape and (len(self.shape) != 3 or (self.shape[2] or 3) > 4):
            raise ValueError("an image's `shape` is [height, width, channels], with 1 to 4 channels.")
        self._consistent_media()
        self.vocabulary()
        return self

    def _consistent_media(self) -> None:
        if self.type in get_args(Medium) and self.values is not None:
            raise ValueError(f"{'a' if self.type == 'video' else 'an'} {self.type} cannot have `values`.")
        for key, needed in (("sample_rate", "audio"), ("channels", "audio"), ("fps", "video")):
            if getattr(self, key) is not None and self.type != needed:
                raise ValueError(f"`{key}` needs the type {needed}, not {self.type}.")
        if self.type == "audio" and self.shape:
            raise ValueError("a sound has `sample_rate` and `channels`, but no `shape`.")
        if self.type == "video" and (
            len(self.shape) not in (0, 2, 3, 4) or any((each or 3) > 4 for each in self.shape[2:][-1:])
        ):
            raise ValueError(
                "a video's `shape` is [height, width], [height, width, channels] or [frames, height, width, channels]."
            )

    def vocabulary(self) -> tuple[int | float | str, ...] | None:
        if self.values is None:
            return None
        return tuple(map(user_input.number, self.values)) if self.type in ("int", "float") else tuple(self.values)


class Duplicates(Section):
    by: fields.Words = Field([], description="The features to compare. Without it, whole records are.")
    max_duplicates: fields.Fraction | None = Field(None, description="A greater share of a split is an error.")
    max_overlap: fields.Fraction | None = Field(None, description="A greater share of the smaller split is an error.")
    near: bool = Field(False, description="Also matches resized images, and equal text under other identifiers.")


class Holdout(Section):
    dataset: str = Field(description="The name of another entry, or of this one if a split is named.")
    split: str | None = Field(None, description="Of that dataset. All of them, if left out.")
    by: fields.Words = Field([], description="Its fields to look for. All text and images, if left out.")
    max_overlap: fields.Fraction = Field(0.0, description="Finding a greater share of its records is an error.")


class Feed(Section):
    every: fields.Period = Field(description="The time that one partition covers, such as 1d or 1h.")
    late: fields.Delay | None = Field(None, description="How long after that it is due. One period, if left out.")
    timezone: fields.Timezone | None = Field(None, description="Of the dates in names. The entry's, if left out.")


class Listing(Section):
    files: fields.Patterns = Field(min_length=1, description="The tables.")
    column: str = Field(description="The field that names media files. A nested one is written as a/b.")
    template: str | None = Field(None, description="Makes a path of a value, such as train_images/{}.jpg.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.template is not None and "{}" not in self.template:
            raise ValueError(
                f"`template` needs {{}} where the value goes, as in images/{{}}.jpg, not `{self.template}`."
            )
        return self


class Waive(Section):
    code: Annotated[Code, one_of(Code)]
    reason: str = Field(min_length=1)
    files: fields.Patterns = []
    split: str | None = None
    until: fields.Day | None = Field(None, description="The last day on which it holds.")


def _switch(value: object) -> dict[str, Any] | None:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("must be a mapping, such as {} or {by: [image]}.")
    return {} if str(value).lower() == "true" else None


def _feed_of(value: object) -> dict[str, Any] | None:
    if str(value).lower() == "true":
        raise ValueError("must say how often data comes, as in {every: 1d, late: 12h}.")
    return None if str(value).lower() in ("false", "never", "off") else {"every": value}


class Entry(Section):
    path: fields.Location | None = Field(None, description="A folder, a file or an fsspec URL.")
    format: Annotated[str, BeforeValidator(format_keys.format_name)] | None = Field(
        None, description="Detected if left out."
    )
    catalog: Annotated[str, AfterValidator(fields.catalog_name)] | None = Field(
        None, description="A published dataset."
    )
    splits: dict[str, Annotated[Split, shorthand(lambda size: {"size": size}, Split | int | str | None)]] = {}
    features: dict[str, Annotated[Feature, shorthand(lambda kind: {"type": kind}, Feature | str)]] = {}
    batch_size: fields.Positive = Field(256, description="Changes speed, never the result.")
    schedule: fields.Schedules = {Depth.STAT: "every 1h", Depth.PIPELINE: "0 2 * * *"}
    timezone: fields.Timezone = "UTC"
    timeout: fields.Seconds = Field(default_factory=lambda: 600.0, description="How long a read may make no progress.")
    max_read_rate: fields.Rate | None = Field(None, description="Across all workers, such as 200MB/s.")
    window: fields.Window | None = Field(None, description="When scheduled deep runs may read, such as 22:00-06:00.")
    cycle: fields.Cycle | None = Field(None, description="Scheduled deep runs read each file once in this time.")
    ignore_ctime: bool = Field(False, description="For mounts on which a file's inode change time means nothing.")
    changes: Annotated[Literal["forbid", "append", "allow"], one_of(("forbid", "append", "allow"))] = "forbid"
    settle: fields.Delay | None = Field(
        None, description="How long scheduled runs leave a new or grown file alone. 10m under `append`, if left out."
    )
    feed: Annotated[Feed | None, shorthand(_feed_of, Feed | str | bool | None)] = None
    max_drift: fields.Fraction | None = Field(None, description="A feature that moves further is an error.")
    guard: fields.Patterns | None = Field(None, description="The supporting files that join the baseline.")
    ignore: fields.Patterns = Field([], description="Files that are no part of the dataset.")
    opaque: fields.Patterns = Field([], description="Files whose bytes alone are guarded, whatever their type.")
    manifest: fields.Location | None = Field(None, description="The publisher's checksums.")
    duplicates: Annotated[Duplicates | None, shorthand(_switch, Duplicates | bool | None)] = None
    holdout: Annotated[
        list[Annotated[Holdout, shorthand(lambda name: {"dataset": name}, Holdout | str)]],
        listed(list[Holdout | str] | Holdout | str),
    ] = Field([], description="Evaluation data that must not be in this dataset.")
    listings: Annotated[list[Listing], listed(list[Listing] | Listing)] | None = Field(
        None, description="Tables that name media files. Detected if left out; [] for none."
    )
    fail_on: Annotated[list[Annotated[Code, one_of(Code)]], listed(list[Code] | Code)] = Field(
        [], description="The codes whose warnings are errors."
    )
    waive: Annotated[list[Waive], listed(list[Waive] | Waive)] = []
    notify: fields.Addresses = Field([], description="Mail addresses and webhook URLs.")
    factory: fields.Location | None = Field(None, description="file.py:function or package.module:function.")
    args: fields.Arguments = Field({}, description="Keyword arguments for the factory.")
    batched: bool = Field(False, description="The factory's elements are batches.")
    repeatable: bool = Field(False, description="Two passes of the factory must be equal.")
    input_pipelines: fields.Positive = Field(1, description="The factory is called once for each rank.")
    python: fields.Location | None = Field(None, description="The interpreter that runs the factory.")


class Root(Section):
    path: fields.Location = Field(description="A folder or an fsspec URL, under which new datasets may appear.")
    exclude: fields.Patterns = Field([], description="What is never proposed, or told of.")
    notify: fields.Addresses = Field([], description="Who is told of new data. The default's, if left out.")


class Registry(Section):
    """The datasets that dataset-auditor watches."""

    defaults: Entry = Field(default_factory=Entry, description="Any key of an entry.")
    datasets: dict[str, Annotated[Entry, shorthand(lambda path: {"path": path}, Entry | str)]] = {}
    roots: list[Annotated[Root, shorthand(lambda path: {"path": path}, Root | str)]] = []


def json_schema() -> dict[str, Any]:
    schema = Registry.model_json_schema()
    entry = schema["$defs"]["Entry"]["properties"]
    entry["format"]["anyOf"][0]["enum"] = format_keys.format_names()
    entry |= format_keys.json_properties()
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def keys_at(where: tuple[str | int, ...]) -> list[str]:
    sections: dict[str | int, type[Section]] = {
        "splits": Split,
        "features": Feature,
        "duplicates": Duplicates,
        "holdout": Holdout,
        "feed": Feed,
        "listings": Listing,
        "waive": Waive,
        "roots": Root,
    }
    return (
        list(sections.get(where[0], Entry).model_fields) if where else [*Entry.model_fields, *format_keys.every_key()]
    )
