"""A format's own registry keys. It declares them as the fields of a dataclass, each with a default."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Settings = Mapping[str, Any]
"""The keys that an entry sets, for whichever format."""


UNCHECKED = ""
"""The settings key that marks an entry as having keys of a plug-in that could not be loaded."""


@dataclass(frozen=True)
class NoOptions:
    pass


def option(default: Any, description: str, parse: Callable[[object], Any] | None = None) -> Any:
    """Declares an option. `parse` converts the input or raises ValueError; by default the annotation decides."""
    return field(default=default, metadata={"description": description, "parse": parse})


@dataclass(frozen=True)
class RecordOption:
    record: Literal["row", "file"] | None = option(
        None, "In HDF5, Zarr, text and JSON: whether a `row` or a `file` is a record."
    )


def keys_of(options: type) -> dict[str, dataclasses.Field[Any]]:
    return {each.name: each for each in dataclasses.fields(options)}


def options_from(options: type[T], settings: Settings) -> T:
    return options(**{key: settings[key] for key in keys_of(options) if key in settings})
