"""The rules by themselves, on values: no files, workers or database."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from auditor.core.file_selection import FileSelection
from auditor.core.finding import finding
from auditor.core.observation import FactoryFacts, Observation, Occurrence, Repeats, Summary
from auditor.core.pairs import Pair, Pairs
from auditor.core.plan import Checksum, Entry, Plan, Shard, SplitPlan
from auditor.core.problem import Account, Problem
from auditor.core.run import Run, Scope
from auditor.core.snapshot import FileState, Snapshot, SplitSnapshot
from auditor.core.spec import DatasetSpec, DuplicatesSpec, FeatureSpec, SplitSpec, Waiver
from auditor.core.vocabulary import Code, Depth, Severity, Status
from auditor.layouts.installed import FORMATS
from auditor.rules import open_failures, status_at
from auditor.rules.changes import changes, listing_changes
from auditor.rules.evidence import Evidence
from auditor.rules.expectations import expectations_of
from auditor.rules.schemas import difference
from auditor.rules.verdict import judge

NOON = datetime(2027, 6, 30, 12, tzinfo=UTC)
TRAITS = {name: each.traits for name, each in FORMATS.built_in.items()}
SPEC = DatasetSpec("toy", "/data/toy", registry="/etc/registry")


def state(name, digest=None, size=100, time=1):
    return FileState(name, size, time, digest or name)


def seen(name, records=10, **more):
    return Observation(records, **{"files": (state(name),)} | more)


def verdict(*observations, promised=None, plan=None, spec=None, **evidence):
    """Of one split, `train`, with a shard for each observation."""
    shards = tuple(Shard((Entry(*each.files[0][:3]),), promised, reader="tfrecord") for each in observations)
    planned = Plan((SplitPlan("train", shards),), "tfrecord", "tfrecord", traits=TRAITS, **plan or {})
    evidence = {"depth": Depth.SCAN, "observations": {"train": observations}} | evidence
    return judge(Evidence(replace(SPEC, **spec or {}), plan=planned, **evidence), "local", NOON, NOON)


def said(outcome):
    return [f"{each.severity} {each.code}" for each in outcome.run.findings]


def sized(size, *waived):
    return {"splits": (SplitSpec("train", size),), "waivers": tuple(Waiver(code, "known") for code in waived)}


@pytest.mark.parametrize("code", Code)
@pytest.mark.parametrize(
    ("waiver", "holds"),
    [
        ({}, True),
        ({"files": ("a",), "split": "train", "until": date(2027, 6, 30)}, True),
        ({"files": ("b",)}, False),
        ({"split": "test"}, False),
        ({"until": date(2027, 6, 29)}, False),
    ],
)
def test_a_waiver_covers_its_own_code_place_and_time(code, waiver, holds):
    faulty = seen("a", findings=(finding(code, "It is so.", file="a"),))
    others = tuple(Waiver(each, "known") for each in Code if each is not code)
    run = verdict(faulty, spec={"waivers": (*others, Waiver(code, "known", **waiver))}).run
    assert [each.severity for each in run.findings] == [Severity.NOTE if holds else code.usual_severity]
    assert (run.status is Status.PASSED) == (holds or code.usual_severity is Severity.WARNING)


@pytest.mark.parametrize("code", [each for each in Code if each is not Code.SIZE_MISMATCH])
@pytest.mark.parametrize("complete", [True, False])
def test_no_other_waiver_lets_a_short_count_pass(code, complete):
    faulty = seen("a", 100, complete=complete, findings=(finding(code, "It is so.", file="a"),))
    assert verdict(faulty, spec=sized(1000, code)).run.status is not Status.PASSED


@pytest.mark.parametrize("code", [each for each in Code if each.usual_severity is Severity.BLOCKED])
def test_no_waiver_passes_a_dataset_that_was_not_looked_at(code):
    evidence = Evidence(replace(SPEC, **sized(None, code)), Depth.SCAN, Plan(findings=(finding(code, "It is so."),)))
    assert judge(evidence, "local", NOON, NOON).run.status is Status.INCONCLUSIVE


def remembered(*states, counts=None, **more):
    return Snapshot({"train": SplitSnapshot(states, counts=counts or {})}, selection=FileSelection(), **more)


LIMIT = finding(Code.LIMIT_EXCEEDED, "Too deep.", file="a")
NO_MARKER = finding(Code.FILE_TRUNCATED, "No marker.", file="a")
REPEATS = Repeats(
    {"train": 10}, {("train", "train"): 2}, {("train", "train"): Pairs.of([Pair("train", "a", 0, None, "a", 0, 1)])}
)
RULES = {
    "the declared size": (lambda: verdict(seen("a"), spec=sized(10)), []),
    "too few": (lambda: verdict(seen("a"), spec=sized(11)), ["error size_mismatch"]),
    "too many": (lambda: verdict(seen("a"), spec=sized(9)), ["error size_mismatch"]),
    "a minimum": (lambda: verdict(seen("a"), spec={"splits": (SplitSpec("train", min_size=9),)}), []),
    "too few, unread": (lambda: verdict(seen("a", findings=(LIMIT,)), spec=sized(99)), ["blocked limit_exceeded"]),
    "too many, unread": (
        lambda: verdict(seen("a", findings=(LIMIT,)), spec=sized(9)),
        ["error size_mismatch", "blocked limit_exceeded"],
    ),
    "a shard's promise": (lambda: verdict(seen("a"), promised=11), ["error shard_size_mismatch"]),
    "no records": (lambda: verdict(seen("a", 0)), ["warning oddity"]),
    "an empty shard": (lambda: verdict(seen("a", 0, files=(state("a", size=0),))), ["warning file_empty"]),
    "an emptied shard": (lambda: verdict(seen("a", 0, files=(state("a", size=0),)), promised=3), ["error file_empty"]),
    "a copied shard": (lambda: verdict(seen("a"), seen("b", files=(state("b", "a"),))), ["error file_duplicate"]),
    "no end marker": (lambda: verdict(seen("a", unless_counted=(NO_MARKER,))), ["error file_truncated"]),
    "no end marker, counted": (
        lambda: verdict(seen("a", unless_counted=(NO_MARKER,)), spec=sized(10)),
        ["warning oddity"],
    ),
    "no end marker, as in the baseline": (
        lambda: verdict(seen("a", unless_counted=(NO_MARKER,)), baseline=remembered(state("a"))),
        ["warning oddity"],
    ),
    "two schemas": (lambda: verdict(seen("a", schema=("x",)), seen("b", schema=("y",))), ["error schema_mismatch"]),
    "a manifest": (
        lambda: verdict(seen("a", checksums={"a": ("1",)}), plan={"checksums": {"a": (Checksum("md5", "2"),)}}),
        ["error file_changed"],
    ),
    "a class with no examples": (
        lambda: verdict(
            seen("a", profile={"y": Summary(10, classes={"0": 10})}),
            spec={"features": (FeatureSpec("y", "int", values=(0, 1)),)},
        ),
        ["warning oddity"],
    ),
    "repeats": (lambda: verdict(seen("a"), repeats=REPEATS), ["warning duplicate_records"]),
    "repeats past the limit": (
        lambda: verdict(seen("a"), repeats=REPEATS, spec={"duplicates": DuplicatesSpec(max_duplicates=0.1)}),
        ["error duplicate_records"],
    ),
    "a field that one in ten lacks": (
        lambda: verdict(seen("a", fields={"x": (Occurrence("text", 9, 0, 4),)})),
        ["warning schema_mismatch"],
    ),
    "a field that two in ten lack": (lambda: verdict(seen("a", fields={"x": (Occurrence("text", 8, 0, 4),)})), []),
    "changed bytes": (lambda: verdict(seen("a"), baseline=remembered(state("a", "old"))), ["error file_changed"]),
    "a lost shard": (
        lambda: verdict(seen("a"), baseline=remembered(state("a"), state("b"), counts={"scan": 20})),
        ["error size_mismatch", "error file_missing"],
    ),
    "a count from another depth": (
        lambda: verdict(seen("a"), baseline=remembered(state("a"), state("b"), counts={"pipeline": 20})),
        ["error file_missing"],
    ),
    "the same bytes, counted otherwise": (
        lambda: verdict(seen("a"), baseline=remembered(state("a"), counts={"scan": 9})),
        [],
    ),
    "a new shard": (lambda: verdict(seen("a"), seen("b"), baseline=remembered(state("a"))), ["error file_unexpected"]),
    "an appended shard": (
        lambda: verdict(seen("a"), seen("b"), baseline=remembered(state("a")), spec={"changes": "append"}),
        [],
    ),
    "a provisional shard, replaced": (
        lambda: verdict(
            seen("a"), baseline=remembered(state("a", "old", time=0), counts={Depth.PIPELINE: 0}, provisional=("a",))
        ),
        [],
    ),
    "a provisional shard, rotten": (
        lambda: verdict(seen("a"), baseline=remembered(state("a", "old"), provisional=("a",))),
        ["error file_changed"],
    ),
    "a provisional shard, lost": (
        lambda: verdict(seen("a"), baseline=remembered(state("a"), state("b"), provisional=("b",))),
        ["error file_missing"],
    ),
    "lost labels": (
        lambda: verdict(seen("a"), baseline=remembered(state("a"), supporting=(state("labels"),))),
        ["error file_missing"],
    ),
    "new labels": (
        lambda: verdict(
            seen("a"),
            baseline=remembered(state("a")),
            plan={"supporting": (Shard((Entry("labels"),), reader="files"),)},
        ),
        ["warning file_unexpected"],
    ),
}


@pytest.mark.parametrize("case", RULES)
def test_what_each_rule_says(case):
    make, expected = RULES[case]
    assert said(make()) == expected


@pytest.mark.parametrize(
    ("facts", "steps", "expected"),
    [
        (FactoryFacts(10, 10), None, []),
        (FactoryFacts(10, 11), None, ["error shard_size_mismatch"]),
        (FactoryFacts(10, "infinite", ended=False), None, ["error unbounded"]),
        (FactoryFacts(10), 11, ["error size_mismatch"]),
    ],
)
def test_rules_for_factories(facts, steps, expected):
    spec = replace(SPEC, splits=(SplitSpec("train", steps=steps),))
    plan = Plan((SplitPlan("train"),), "factory", "factory")
    evidence = Evidence(spec, Depth.PIPELINE, plan, observations={"train": [Observation(10, factory=facts)]})
    assert said(judge(evidence, "local", NOON, NOON)) == expected


def test_only_what_the_baseline_alone_objects_to_can_be_accepted():
    changed = {"baseline": remembered(state("a", "old"))}
    assert verdict(seen("a"), **changed).obstacle is None
    assert "Expected 11" in verdict(seen("a"), spec=sized(11), **changed).obstacle


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        (("a: int64",), ("a: null",), False),
        (("a[]/x: int64", "a[]/y: string"), ("a: null",), False),
        (("a: int64",), ("a[]: null",), True),
        (("ab: int64",), ("a: null",), True),
        (("a", "b"), ("b", "a"), True),
    ],
)
def test_a_column_of_nulls_fits_any_type(one, other, differs):
    assert bool(difference(one, other)) == bool(difference(other, one)) == differs


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        (state("a", time=2), None),
        (state("a", "new"), "changed"),
        (state("b", "a"), "renamed"),
        (state("x/a", "a"), "lost"),
    ],
)
def test_how_files_differ(after, kind):
    assert next((name for name, found in vars(changes([state("a")], [after])).items() if found), None) == kind


@pytest.mark.parametrize(
    ("now", "expected"),
    [([("labels", 100, 1), ("notes", 1, 1)], []), ([("labels", 100, 2)], ["labels"]), ([], ["labels"])],
)
def test_which_supporting_files_stop_the_gate(now, expected):
    after = remembered(supporting=tuple(FileState(*each) for each in now))
    assert listing_changes(remembered(supporting=(state("labels"),)), after).changed == expected


@pytest.mark.parametrize(
    ("edit", "counts"),
    [
        ({"timeout": 1.0, "batch_size": 1, "notify": ("a@example.org",), "schedule": {Depth.SCAN: "every 1h"}}, False),
        ({"waivers": (Waiver(Code.ODDITY, "over", until=date(2020, 1, 1)),)}, False),
        ({"waivers": (Waiver(Code.ODDITY, "known"),)}, True),
        ({"format": "files"}, True),
        ({"guard": ()}, True),
        ({"options": (("header", False),)}, True),
        ({"duplicates": DuplicatesSpec()}, True),
        (sized(0), True),
    ],
)
def test_which_keys_are_expectations(edit, counts):
    assert (expectations_of(replace(SPEC, **edit), NOON.date()) != expectations_of(SPEC, NOON.date())) == counts


THEN = Scope("/data/toy", "/etc/registry", "strict")


@pytest.mark.parametrize(
    ("run", "scope", "scheduled", "settles"),
    [
        ({}, {}, False, True),
        ({"depth": Depth.PIPELINE}, {"only_splits": ("train",)}, False, True),
        ({"depth": Depth.STAT}, {}, True, False),
        ({"started_at": NOON - timedelta(days=30)}, {}, True, True),
        ({"status": Status.INCONCLUSIVE}, {}, True, False),
        ({}, {"only_splits": ("test",)}, False, False),
        ({}, {"unchecked": ("file_corrupt",)}, True, False),
        ({}, {"unread": ("train",)}, True, False),
        ({}, {"unread": ("train/b",)}, False, True),
        ({}, {"path": "/data/copy"}, False, False),
        ({}, {"path": "/data/copy"}, True, True),
        ({}, {"expectations": "lax"}, False, True),
        ({}, {"expectations": "lax", "registry": "/etc/registry/toy.yaml"}, False, True),
        ({}, {"registry": "/home/registry"}, False, True),
        ({}, {"expectations": "lax", "registry": "/home/registry"}, False, False),
    ],
)
def test_what_settles_a_failure(run, scope, scheduled, settles):
    problem = Problem("train", Depth.SCAN, Status.FAILED, ("file_corrupt",), 1, NOON)
    later = replace(Run(2, "toy", "local", "/data/toy", None, Depth.SCAN, Status.PASSED, NOON, NOON), **run)
    accounts = {1: Account(THEN, ["train/a"])}
    left = open_failures.after([problem], accounts, later, replace(THEN, **scope), {1}, scheduled=scheduled)
    assert left == ([] if settles else [problem])
    assert open_failures.after([problem], accounts, later, replace(THEN, **scope), (), scheduled=scheduled) == [problem]


@pytest.mark.parametrize(
    ("after", "failure_between", "expected"),
    [
        ({}, False, "passed"),
        ({}, True, "unknown"),
        ({"fingerprint": "other"}, False, "unknown"),
        ({"status": Status.FAILED}, False, "unknown"),
    ],
)
def test_hindsight(after, failure_between, expected):
    before = Run(1, "toy", "local", "/data/toy", None, Depth.SCAN, Status.PASSED, NOON, NOON, fingerprint="same")
    after = replace(before, **after)
    assert status_at.answer(before, after, failure_between, after.fingerprint == "same")[0] == expected
