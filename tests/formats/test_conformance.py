"""What holds for every format."""

import random

import pytest
from blake3 import blake3

import auditor
from auditor.formats.readers import READERS, read
from auditor.model.plan import Shard
from auditor.model.vocabulary import Format
from auditor.reading.shard import Reading, ReadOptions
from auditor.storage.locations import tree_at
from tests.formats.specimens import SPECIMENS
from tests.support.lab import codes, found
from tests.support.writers import LFS_POINTER, write


@pytest.fixture(params=SPECIMENS)
def specimen(request):
    return SPECIMENS[request.param]


def verdict(lab, specimen, content, depth="scan"):
    write(lab.data / specimen.name, content)
    return lab.check(depth, format=specimen.format, splits={"train": specimen.records})


def meaningful(specimen):
    """A tar ends in padding, and a text file in a line break, that nobody misses."""
    return len(
        specimen.content.rstrip(b"\0\n") if specimen.name in ("a.tar", "a.jsonl", "stream.arrow") else specimen.content
    ) - 4 * (specimen.name == "stream.arrow")


def test_every_format_has_a_specimen():
    assert {each.format for each in SPECIMENS.values()} == set(READERS)


@pytest.mark.parametrize("depth", ["stat", "scan", "pipeline"])
def test_intact_data_is_detected_and_passes(lab, specimen, depth):
    write(lab.data / specimen.name, specimen.content)
    run = lab.check(depth)
    counted = depth != "stat" or specimen.records == 1
    assert (run.status, run.format, found(run)) == (
        "passed",
        specimen.format,
        {"train": specimen.records if counted else None},
    )


def test_it_is_detected_without_its_extension(lab, specimen):
    write(lab.data / "part-0", specimen.content)
    assert lab.check("scan").format == (None if specimen.format == "files" else specimen.format)


def test_training_code_gets_the_records_and_the_shapes_that_the_audit_reports(lab, specimen):
    reported = verdict(lab, specimen, specimen.content, "pipeline").splits[0].element_spec
    split = auditor.open_split("toy", "train", registry=lab.registry, batch_size=5)
    assert {
        name: {"dtype": spec.dtype.name, "shape": spec.shape.as_list()}
        for name, spec in split.pipeline.element_spec.items()
    } == reported
    assert split.evaluate_size() == split.size == specimen.records


def test_an_empty_file(lab, specimen):
    run = verdict(lab, specimen, b"")
    assert "file_empty" in codes(run, "warning" if specimen.format == "files" else "error")


def test_a_git_lfs_pointer(lab, specimen):
    assert "not_data" in codes(verdict(lab, specimen, LFS_POINTER, "pipeline"))


def test_a_cut_fails_at_first_sight_or_against_the_baseline(lab, specimen):
    rng = random.Random(1)
    verdict(lab, specimen, specimen.content)
    lab.audit()
    for keep in (1, meaningful(specimen) - 1, *(rng.randrange(1, meaningful(specimen)) for _ in range(12))):
        first_sight = verdict(lab, specimen, specimen.content[:keep])
        assert first_sight.status == "failed" or not specimen.framed, keep
    assert "file_changed" in codes(lab.audit())


def test_only_formats_without_a_checksum_go_without_a_checksummed_specimen():
    assert set(READERS) - {each.format for each in SPECIMENS.values() if each.checksummed} == {"arrow", "files"}


@pytest.mark.parametrize("name", [name for name, each in SPECIMENS.items() if each.checksummed])
def test_a_flipped_bit_under_a_checksum_fails_at_first_sight(lab, name):
    specimen = SPECIMENS[name]
    write(lab.data / name, specimen.content)
    assert lab.check("scan").status == "passed"
    for at in random.Random(2).sample(specimen.checksummed, 12):
        content = bytearray(specimen.content)
        content[at] ^= 0x10
        write(lab.data / name, content)
        assert {"file_corrupt", "file_truncated"} & set(codes(lab.check("scan", format=specimen.format))), at


def test_a_flipped_bit_anywhere_fails_against_the_baseline(lab, specimen):
    rng = random.Random(2)
    verdict(lab, specimen, specimen.content)
    lab.audit()
    for _ in range(6):
        content = bytearray(specimen.content)
        content[rng.randrange(20, len(content) - 20)] ^= 0x10
        first_sight = verdict(lab, specimen, content, "pipeline")
        assert "reader_failed" not in codes(first_sight), first_sight.findings
        assert "file_changed" in codes(lab.audit())


def test_trailing_junk(lab, specimen):
    run = verdict(lab, specimen, specimen.content + b"\x93trailing junk \x01\x02")
    tolerated = specimen.format in ("imagefolder", "files")  # decoders stop at the end marker, and cameras add trailers
    assert run.status == ("passed" if tolerated else "failed")


def mutations(content, rng, count):
    for _ in range(count):
        mutant = bytearray(content)
        for _ in range(rng.choice([1, 1, 2, 8])):
            at = rng.choice([rng.randrange(len(mutant) + 1), rng.randrange(min(len(mutant), 160) + 1)])
            patch = rng.choice(
                [rng.randbytes(1), rng.randbytes(8), b"\xff" * 8, bytes(rng.choice([1, 8, 600])), b'"', b""]
            )
            mutant[at : at + rng.choice([len(patch), len(patch), 0, 50])] = patch
        yield bytes(mutant[: rng.choice([None, None, None, rng.randrange(len(mutant) + 1)])])


def observe(folder, name, container, records):
    tree = tree_at(str(folder))
    reading = Reading(tree, Shard((tree.stat(name),)), ReadOptions(Format(container), records=records))
    handed_on = sum(len(block) for block in read(reading))
    assert handed_on == (reading.records if records else 0)
    return reading.observation()


def test_damaged_input_never_crashes_a_parser_and_is_always_digested_whole(data, specimen):
    rng = random.Random(3)
    for index, content in enumerate(mutations(specimen.content, rng, 200)):
        write(data / specimen.name, content)
        seen = observe(data, specimen.name, specimen.format, records=bool(index % 2))
        assert [state.digest for state in seen.files] == [blake3(content).hexdigest()]


def test_no_single_cut_or_flipped_byte_of_a_tfrecord_file_passes(data):
    from tests.support.writers import framed

    rng = random.Random(5)
    content = framed(rng.randbytes(length) for length in (0, 1, 30, 0, 105, 900))
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ rng.randrange(1, 256)]) + content[at + 1 :]
        write(data / "flipped", flipped)
        assert any(fault.severity == "error" for fault in observe(data, "flipped", "tfrecord", False).faults), at
        write(data / "cut", content[:at])
        assert observe(data, "cut", "tfrecord", False).records < 6, at
