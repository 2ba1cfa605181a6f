"""A plug-in's fault costs its own format, and is never blamed on the data."""

import pytest

from auditor.app.config.schema import Entry
from auditor.core.vocabulary import ENTRY_KEYS
from tests.layouts.plugins.plugins import LINES, audited, counts, listed, said, toys
from tests.support.writers import shards, write

pytestmark = pytest.mark.slow

UNLOADABLE = {
    "absent": ("import no_such_module", "", "Install what auditor_absent needs"),
    "syntax": ("def (", "", "SyntaxError"),
    "exits": ("raise SystemExit(0)", "", "SystemExit"),
    "misnamed": ("", "name = 'other'", "its `name` must be `misnamed`"),
    "untupled": ("", "extensions = 'abc'", "must be a tuple"),
    "greedy": (
        "import dataclasses\n@dataclasses.dataclass\nclass Own:\n    path: str = ''",
        "options = Own",
        "`path` is a key that every entry has",
    ),
    "needy": ("", "requires, extra = ('no_such_module',), 'big'", "Install auditor_needy's `big` extra"),
}


def test_the_keys_that_a_plug_in_cannot_take_are_those_of_an_entry():
    assert set(Entry.model_fields) == ENTRY_KEYS


def test_plug_ins_that_cannot_be_used_cost_only_their_own_formats(lab, data, site):
    for name, (before, body, _) in UNLOADABLE.items():
        site.add(name, body, before=f"print('noise')\n{before}")
        write(data / name / f"train.{name}", "a line\n")
    shards(data / "built_in")
    write(data / "plugged/train.toy", toys(5))
    entries = {name: {"path": f"data/{name}", "format": name} for name in UNLOADABLE}
    entries["absent"]["its_own_key"] = 1
    lab.register_all(entries | {name: {"path": f"data/{name}"} for name in ("built_in", "plugged")})

    runs = {run["dataset"]: run for run in lab.json("audit", "--all", "--depth", "scan", code=3)["runs"]}
    assert counts(runs["built_in"]) == {"train": 40}
    assert runs["built_in"]["status"] == runs["plugged"]["status"] == "passed"
    formats, doctor = listed(lab), lab.run("doctor", code=1).stdout
    for name, (_, _, remedy) in UNLOADABLE.items():
        assert runs[name]["status"] == "inconclusive"
        assert remedy in said(runs[name])["reader_failed"]
        assert not formats[name]["available"]
        assert remedy in formats[name]["problem"]
        assert name in doctor


def test_a_name_belongs_to_one_package(lab, data, site):
    site.add("toy", LINES, package="rival")
    site.add("tfrecord", LINES)
    problems = [each.get("problem") for each in lab.json("formats")["formats"]]
    assert any("Uninstall all but one" in each for each in problems if each)
    assert any("a built-in format has that name" in each for each in problems if each)
    shards(data)
    lab.register(format="tfrecord")
    assert counts(audited(lab)) == {"train": 40}


FAULTS = {
    "raises": ("def records(self, file, options):\n    yield {}\n    1 / 0", "ZeroDivisionError"),
    "exits": ("def records(self, file, options):\n    raise SystemExit(0)", "SystemExit"),
    "dies": ("def records(self, file, options):\n    __import__('os')._exit(0)", "worker"),
    "bare": ("def records(self, file, options):\n    yield from file", "must yield mappings"),
    "warns": ("def records(self, file, options):\n    raise Damage(Code.ODDITY, 'is odd.')", "must be yielded"),
    "returns": (
        "def records(self, file, options):\n    yield {}\n    return Damage(Code.FILE_CORRUPT, 'is bad.')",
        "must raise or yield",
    ),
    "lumps": (
        "def plan(self, folder):\n    return [Shard('train', ['train.lumps', 'more'], reader='jsonl')]",
        "need a Shard each",
    ),
    "unwritten": ("", "no `records` method"),
    "plans": ("def plan(self, folder):\n    return [Shard('train', 'train.plans')]", "a list of names"),
}


def test_a_fault_while_reading_is_inconclusive(lab, data, site):
    for name, (body, _) in FAULTS.items():
        site.add(name, body)
        write(data / name / f"train.{name}", "a line\n")
    lab.register_all({name: {"path": f"data/{name}", "splits": {"train": 1}} for name in FAULTS})
    runs = {run["dataset"]: run for run in lab.json("audit", "--all", "--depth", "scan", code=3)["runs"]}
    for name, (_, cause) in FAULTS.items():
        assert runs[name]["status"] == "inconclusive", runs[name]["findings"]
        assert cause in said(runs[name])["reader_failed"]


def test_only_an_error_advises_restoring(lab, data, site):
    site.add("newer", "def records(self, file, options):\n    raise Damage(Code.AMBIGUOUS, 'is of version 9.')")
    write(data / "train.newer", "a line\n")
    lab.register()
    assert said(audited(lab, code=3))["ambiguous"] == "train.newer is of version 9."


def test_a_claim_that_fails_is_noted_and_holds_nothing_up(lab, data, site):
    site.add("clumsy", "def claim(self, folder):\n    return {}['key']")
    shards(data)
    lab.register()
    assert "clumsy had no say" in audited(lab)["detection"]


def test_two_sure_claims_are_ambiguous(lab, data, site):
    site.add("eager", "def claim(self, folder):\n    return Claim(True, 'it likes everything')")
    write(data / "toybox.json", "{}")
    lab.register()
    assert "eager, since it likes everything; toybox, since it has" in said(audited(lab, code=3))["ambiguous"]


def test_what_a_reader_skips_is_still_guarded(lab, data, site):
    site.add("lazy", "def records(self, file, options):\n    print('noise')\n    yield {'first': file.read(1)}")
    write(data / "train.lazy", "a" * 1_000_000)
    lab.register()
    assert counts(audited(lab)) == {"train": 1}
    write(data / "train.lazy", "a" * 999_999 + "b")
    assert "file_changed" in said(audited(lab, code=1))


@pytest.mark.parametrize(
    ("fault", "test", "complaint"),
    [
        ("yield from ({'line': file.read(2)} for _ in range(3))", "test_trailing_junk", "With junk at its end"),
        ("yield from ({'line': int(line)} for line in file)", "never_crashes", "Damage must raise Damage"),
        (
            "with file.local_path() as path:\n        open(path + '.lock', 'w').close()\n    return [{}] * 3",
            "passes and scan",
            "Reading must write nothing",
        ),
    ],
)
def test_the_conformance_suite_fails_a_careless_reader(lab, site, pytester, fault, test, complaint):
    site.add("careless", f"def records(self, file, options):\n    {fault}")
    pytester.makepyfile("""
        from auditor.plugin import Conformance, Specimen

        class TestIt(Conformance):
            specimens = [Specimen("careless", "train.careless", b"1\\n2\\n3\\n", 3)]
    """)
    result = pytester.runpytest_subprocess("-k", test)
    result.assert_outcomes(failed=1)
    assert f"AssertionError: {complaint}" in result.stdout.str()
