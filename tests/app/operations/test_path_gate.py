"""A path gets the worst answer of the registered datasets that hold it, or lie in it."""

import pytest

import auditor
from tests.support.damage import edit, flip
from tests.support.writers import shards, write


@pytest.fixture
def two(lab, data):
    """Datasets side by side, which have passed."""
    for name in ("one", "two"):
        shards(data / name / "train", prefix="part")
        shards(data / name / "test", prefix="part")
    lab.register_all({"one": {"path": "data/one"}, "two": {"path": "data/two", "ignore": ["test/**"]}})
    return lab.audit(name="one"), lab.audit(name="two")


def gate(lab, path, **options):
    return auditor.gate(str(path), **{"registry": lab.registry, "db": lab.location} | options)


def ways_to(lab, folder):
    (link := lab.folder / "link").symlink_to(folder)
    (farm := lab.folder / "farm").mkdir()
    (farm / "latest").symlink_to(folder)
    inner = (folder / "train", link / "train", next((folder / "train").iterdir()))
    return folder, f"{folder}/", link, farm, folder.parent, folder / "train/..", *inner


def test_no_audit_of_a_bare_path_outranks_an_open_failure(lab, data, two):
    ways = ways_to(lab, data / "one")
    edit(next((data / "one/train").iterdir()))
    failed = lab.audit(name="one")
    for path in ways:
        lab.audit(name=path)
        answer = gate(lab, path)
        assert (answer.answer, answer.run_id) == ("no-go", failed.id), path
        assert "`one`" in answer.reason
    assert gate(lab, data / "two").go
    lab.run("gate", data / "one", code=1)


def test_a_registered_pass_answers_for_every_way_to_it(lab, data, two):
    ways = ways_to(lab, data / "one")
    assert [path for path in ways if not gate(lab, path).go] == []
    assert gate(lab, data / "one").fingerprint == two[0].fingerprint
    assert gate(lab, data).fingerprint not in (None, two[0].fingerprint, two[1].fingerprint)
    next((data / "one/test").iterdir()).unlink()
    assert {gate(lab, path).answer for path in ways} == {"unknown"}


def test_a_job_without_the_registry_gets_the_same_answers(lab, data, two):
    assert gate(lab, data / "one", registry=None).go
    flip(next((data / "one/train").iterdir()), 99)
    lab.audit(name="one")
    assert gate(lab, data / "one", registry=None).answer == "no-go"
    lab.registry.unlink()
    assert gate(lab, data / "one/train", registry=None).answer == "no-go"
    assert gate(lab, data / "two", registry=None).answer == "unknown"


def test_a_pass_does_not_vouch_for_what_its_entry_leaves_out_or_what_is_not_there(lab, data, two):
    assert gate(lab, data / "two/test").answer == "unknown"
    lab.audit(name=data / "two/test")
    assert gate(lab, data / "two/test").go
    write(data / "one/.cache/notes.txt", "x")
    assert gate(lab, data / "one/.cache").answer == "unknown"
    assert lab.run("gate", data / "one/valid", code=None).returncode != 0


def test_damage_that_was_found_beside_the_datasets_is_no_go_for_the_folder_above(lab, data, two):
    flip(shards(data / "unregistered")[0], 99)
    assert gate(lab, data).go
    lab.audit(name=data)
    assert (gate(lab, data).answer, gate(lab, data / "one").answer) == ("unknown", "go")
