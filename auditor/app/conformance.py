"""Pytest tests that every format must pass. The built-in formats run the same ones."""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any

from blake3 import blake3

from auditor.app import api
from auditor.app.config.registry import load
from auditor.core.read_options import ReadOptions
from auditor.core.run import Run
from auditor.core.traits import Traits
from auditor.core.vocabulary import Code, Depth, Severity, Status
from auditor.layouts.installed import FORMATS
from auditor.plan import planner
from auditor.storage.locations import tree_at
from auditor.storage.tree import unwatched

_LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"ab" * 32 + b"\nsize 143000000\n"


@dataclass(frozen=True)
class Specimen:
    """A small, sound dataset of one split. `name` and `content` are those of the file that the tests damage."""

    format: str
    name: str
    content: bytes
    records: int
    _: KW_ONLY
    checksummed: Sequence[int] = ()  # the offsets at which a flipped bit shows without a baseline
    framed: bool = True  # truncation shows without a baseline, if the size is declared
    padding: int = 0  # trailing bytes whose loss is harmless
    takes_trailer: bool = False  # bytes after its end are no damage
    beside: Mapping[str, bytes] = field(default_factory=dict)  # its other files
    options: Mapping[str, Any] = field(default_factory=dict)  # registry keys that it needs


class _Dataset:
    def __init__(self, folder: Path, specimen: Specimen) -> None:
        self.data, self.registry, self._db = folder / "data", folder / "registry.yaml", folder / "audits.db"
        self._specimen = specimen
        for name, content in {**specimen.beside, specimen.name: specimen.content}.items():
            (self.data / name).parent.mkdir(parents=True, exist_ok=True)
            (self.data / name).write_bytes(content)
        self.register(format=specimen.format, splits={"train": specimen.records}, **specimen.options)

    def register(self, **keys: Any) -> None:
        self.registry.write_text(json.dumps({"datasets": {"specimen": {"path": "data", **keys}}}))

    def replace(self, content: bytes) -> None:
        (self.data / self._specimen.name).write_bytes(content)

    def state(self) -> set[tuple[Path, int]]:
        return {(path, path.stat().st_mtime_ns) for path in (self.data, *self.data.rglob("*"))}

    def traits(self) -> Traits:
        """Of the reader that it gets, since a format such as `text` has one for rows and one for whole files."""
        plan = planner.plan(load(self.registry)["specimen"], FORMATS, unwatched)
        return plan.main_traits if plan.main_traits.text else FORMATS.named(self._specimen.format).traits

    def first_sight(self, depth: str = "scan") -> Run:
        return api.audit("specimen", registry=self.registry, depth=depth)

    def with_baseline(self) -> Run:
        return api.audit("specimen", registry=self.registry, depth="scan", db=self._db)


def _errors(run: Run) -> set[Code]:
    return {each.code for each in run.findings if each.severity is Severity.ERROR}


def _require(holds: object, otherwise: str, run: Run | None = None) -> None:
    if not holds:
        said = [f"{each.severity} {each.code}: {each.message}" for each in run.findings] if run else []
        raise AssertionError("\n".join([otherwise, *said]))


def _flipped(content: bytes, at: int) -> bytes:
    return content[:at] + bytes([content[at] ^ 0x10]) + content[at + 1 :]


def _mutations(content: bytes, rng: random.Random, count: int) -> Iterator[bytes]:
    for _ in range(count):
        mutant = bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 8])):
            at = rng.choice([rng.randrange(len(mutant) + 1), rng.randrange(min(len(mutant), 160) + 1)])
            zeros = bytes(rng.choice([1, 8, 600]))
            patch = rng.choice([rng.randbytes(1), rng.randbytes(8), b"\xff" * 8, zeros, b'"', b""])
            mutant[at : at + rng.choice([len(patch), len(patch), 0, 50])] = patch
        yield bytes(mutant[: rng.choice([None, None, None, rng.randrange(len(mutant) + 1)])])


class Conformance:
    """Give a subclass a name that starts with `Test`, and its `specimens`."""

    specimens: Sequence[Specimen] = ()

    def pytest_generate_tests(self, metafunc: Any) -> None:
        _require(self.specimens, f"{type(self).__name__} needs `specimens`.")
        if "specimen" in metafunc.fixturenames:
            metafunc.parametrize("specimen", self.specimens, ids=[each.name for each in self.specimens])
        if "depth" in metafunc.fixturenames:
            metafunc.parametrize("depth", [str(each) for each in Depth])

    def test_sound_data_is_detected_and_passes(self, specimen: Specimen, depth: str, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        if not specimen.options:
            dataset.register()
        before = dataset.state()
        run = dataset.first_sight(depth)
        written = sorted({str(path.relative_to(tmp_path)) for path, _ in before ^ dataset.state()})
        _require(not written, f"Reading must write nothing, but these changed: {written}.")
        _require(run.status is Status.PASSED, f"Sound data is {run.status}.", run)
        _require(run.format == specimen.format, f"It was taken for {run.format}. {run.detection}")
        counted = depth != Depth.STAT or dataset.traits().files_are_records
        found, wanted = {each.name: each.found for each in run.splits}, {"train": specimen.records if counted else None}
        _require(found == wanted, f"It has {found}, not {wanted}.")

    def test_other_data_is_left_alone(self, specimen: Specimen, tmp_path: Path) -> None:
        (tmp_path / "train.csv").write_text("label,text\n1,one\n2,two\n")
        (tmp_path / "config.json").write_text("{}")
        run = api.audit(tmp_path, depth="stat")
        _require(run.status is Status.PASSED, "A plain table no longer passes.", run)
        is_its_own = FORMATS.file_types().by_name("train.csv") is FORMATS.named(specimen.format)
        _require((run.format == specimen.format) == is_its_own, f"A plain table was taken for {run.format}.")
        _require(f"{specimen.format} had no say" not in str(run.detection), str(run.detection))

    def test_training_code_gets_what_the_audit_reports(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        reported = dataset.first_sight("pipeline").splits[0].element_spec
        split = api.open_split("specimen", "train", registry=dataset.registry, batch_size=5)
        given = {
            name: {"dtype": spec.dtype.name, "shape": spec.shape.as_list()}
            for name, spec in split.pipeline.element_spec.items()
        }
        _require(given == reported, f"It gets {given}, but the audit reports {reported}.")
        sizes = {split.evaluate_size(), split.size}
        _require(sizes == {specimen.records}, f"Its sizes are {sizes}, not {specimen.records}.")

    def test_an_empty_file(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        traits = dataset.traits()
        dataset.replace(b"")
        run = dataset.first_sight()
        said = {each.severity for each in run.findings if each.code is Code.FILE_EMPTY}
        if not (traits.may_be_empty and traits.files_are_records):  # or else it still counts
            _require(Severity.ERROR in said, "There is no error file_empty.", run)
        elif specimen.beside:  # sound siblings of its type make it an error
            _require(said, "There is no file_empty.", run)
        else:
            _require(Severity.WARNING in said, "There is no warning file_empty.", run)

    def test_a_git_lfs_pointer(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        dataset.replace(_LFS_POINTER)
        run = dataset.first_sight("pipeline")
        _require(Code.NOT_DATA in _errors(run), "There is no error not_data.", run)

    def test_a_cut_fails_at_first_sight_or_against_the_baseline(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset, rng, size = _Dataset(tmp_path, specimen), random.Random(1), len(specimen.content) - specimen.padding
        dataset.with_baseline()
        for keep in (1, size - 1, *(rng.randrange(1, size) for _ in range(12))):
            dataset.replace(specimen.content[:keep])
            run = dataset.first_sight()
            failed = run.status is Status.FAILED
            _require(failed or not specimen.framed, f"Cut to {keep} bytes, it is {run.status}. Is it `framed`?", run)
        run = dataset.with_baseline()
        _require(Code.FILE_CHANGED in _errors(run), "The baseline did not notice a cut.", run)

    def test_a_flipped_bit_fails_under_a_checksum_or_against_the_baseline(
        self, specimen: Specimen, tmp_path: Path
    ) -> None:
        dataset, rng, size = _Dataset(tmp_path, specimen), random.Random(2), len(specimen.content)
        run = dataset.with_baseline()
        _require(run.status is Status.PASSED, f"Sound data is {run.status}.", run)
        for at in rng.sample(specimen.checksummed, min(12, len(specimen.checksummed))):
            dataset.replace(_flipped(specimen.content, at))
            run = dataset.first_sight()
            noticed = _errors(run) & {Code.FILE_CORRUPT, Code.FILE_TRUNCATED}
            _require(noticed, f"A flipped bit at byte {at} gives neither file_corrupt nor file_truncated.", run)
        margin = min(20, size // 4)
        for at in (rng.randrange(margin, size - margin) for _ in range(6)):
            dataset.replace(_flipped(specimen.content, at))
            run = dataset.first_sight("pipeline")
            crashed = any(each.code is Code.READER_FAILED for each in run.findings)
            _require(not crashed, f"A flipped bit at byte {at} makes the reader fail.", run)
            run = dataset.with_baseline()
            _require(Code.FILE_CHANGED in _errors(run), f"The baseline missed a flipped bit at byte {at}.", run)

    def test_trailing_junk(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        dataset.replace(specimen.content + b"\x93trailing junk \x01\x02")
        run, wanted = dataset.first_sight(), Status.PASSED if specimen.takes_trailer else Status.FAILED
        _require(run.status is wanted, f"With junk at its end it is {run.status}. See `takes_trailer`.", run)

    def test_damage_never_crashes_the_reader(self, specimen: Specimen, tmp_path: Path) -> None:
        dataset = _Dataset(tmp_path, specimen)
        spec, tree = load(dataset.registry)["specimen"], tree_at(str(dataset.data))
        planned = planner.plan(spec, FORMATS, unwatched)
        shards = [
            *(each for split in planned.splits for each in split.shards),
            *planned.strays,
            *planned.label_shards(),
        ]
        own = [shard for shard in shards if any(entry.name == specimen.name for entry in shard.files)]
        _require(own, f"{specimen.name} is in no shard. {' '.join(each.message for each in planned.findings)}")
        for index, content in enumerate(_mutations(specimen.content, random.Random(3), 200)):
            dataset.replace(content)
            shard = replace(own[0], files=tuple(tree.stat(entry.name) for entry in own[0].files))
            reading = FORMATS.reading(tree, shard, ReadOptions(records=bool(index % 2), settings=spec.settings))
            handed_on, seen = sum(map(len, FORMATS.read(reading))), reading.observation()
            crashes = [each.message for each in seen.findings if each.code is Code.READER_FAILED]
            _require(
                not crashes, f"Damage must raise Damage. It happens with {dataset.data / specimen.name}: {crashes}"
            )
            counted = seen.records if reading.options.records else 0
            _require(handed_on == counted, f"{handed_on} records were handed on, and {counted} counted.")
            digests = {state.name: state.digest for state in seen.files}
            _require(digests.get(specimen.name) == blake3(content).hexdigest(), "The file was not digested whole.")
