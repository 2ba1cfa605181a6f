"""What a listing and the metadata show of a store, before any chunk is read."""

from collections.abc import Collection, Sequence

from auditor.core import names
from auditor.core.text import plural
from auditor.core.vocabulary import Code
from auditor.layouts.arrays.zarr import metadata
from auditor.layouts.arrays.zarr.metadata import Described
from auditor.plan import stores
from auditor.plan.survey import Survey
from auditor.readers.arrays.regions import pieces

_UNWRITTEN = (
    "Loaders get the fill value there. Zarr writes no chunk that holds only that value, but a lost one looks the same."
)


def note_unwritten(survey: Survey, array: Described, chunks: Collection[tuple[int, ...]], split: str | None) -> None:
    if len(chunks) < array.chunk_count and array.shape:
        every = (
            tuple(each.start for each in piece) for piece in pieces([(0, n) for n in array.grid], [1] * len(array.grid))
        )
        first = array.file_of(next(place for place in every if place not in chunks))
        absent, due = array.chunk_count - len(chunks), plural(array.chunk_count, "chunk")
        message = f"`{array.name}` has no file for {absent} of its {due}, such as {first}."
        survey.report(Code.ODDITY, message, _UNWRITTEN, split=split, file=first)


def note_orphans(survey: Survey, root: str, folders: Sequence[str], split: str | None) -> None:
    """Reports the missing metadata of arrays whose chunks are still there."""
    own = frozenset(folders)
    rest = (each.name for each in stores.files_in(survey, root) if own.isdisjoint(stores.parents_of(each.name)))
    orphans = {
        folder: name
        for name in rest
        if not survey.selection.ignores(name) and (folder := metadata.array_folder_of(name)) is not None
    }
    said = {stores.root_of(each.file or "") for each in survey.findings if each.code is Code.FILE_MISSING}
    for folder, name in orphans.items():
        if folder not in said:
            lost = folder + ("zarr.json" if name[len(folder) :].startswith("c") else ".zarray")
            survey.missing(lost, f"the chunk {name}", split)


def note_surplus(survey: Survey, array: Described, others: Sequence[str], split: str | None) -> None:
    if surplus := [name for name in others if array.lies_past_the_end(name)]:
        message = f"`{array.name}` has {plural(len(surplus), 'chunk')} past its end, such as {surplus[0]}."
        survey.report(Code.ODDITY, message, "Its metadata may be older than they are.", split=split, file=array.file)


def note_lost_group(survey: Survey, root: str, arrays: Sequence[Described], split: str | None) -> None:
    """Reports missing group metadata: an error in a folder named *.zarr, which loaders open as a group."""
    if not arrays or any(root + each in survey.files for each in ("zarr.json", ".zgroup", ".zarray")):
        return
    lost = root + ("zarr.json" if arrays[0].file.endswith("zarr.json") else ".zgroup")
    if f"{survey.spec.shown_path}/{root}".rstrip("/").endswith(".zarr"):
        survey.missing(lost, "the folder's name", split)
    elif not any(each.name.partition("/")[0].endswith(".zarr") for each in arrays):
        survey.report(Code.ODDITY, f"There is no {lost}, so the arrays do not open as a group.", split=split, file=lost)


def coordinates(arrays: Sequence[Described]) -> dict[str, Described]:
    """The coordinate arrays by name: those named after their only axis."""
    return {each.name: each for each in arrays if each.axes == (names.base(each.name),) and len(each.shape) == 1}


def compare_axes(survey: Survey, arrays: Sequence[Described], split: str | None) -> None:
    """Reports arrays whose length differs from their coordinate's, as after an interrupted append."""
    known = coordinates(arrays)
    for array in arrays:
        for axis, length in zip(array.axes, array.shape, strict=False):
            if (own := known.get(stores.root_of(array.name) + axis)) and own.shape[0] != length:
                message = f"`{array.name}` has {length} steps of `{axis}`, but that coordinate has {own.shape[0]}."
                advice = "Write it again: xarray does not open it."
                survey.report(Code.SHARD_SIZE_MISMATCH, message, advice, split=split, file=array.file)
