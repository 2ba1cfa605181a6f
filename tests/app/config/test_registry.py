import json
import re
from importlib.resources import files

import jsonschema
import pytest
from ruamel.yaml import YAML

from auditor.app.config.registry import RegistryError, load
from auditor.app.config.schema import json_schema
from auditor.core.vocabulary import Depth
from auditor.layouts import catalog
from tests.support.writers import write

PLAIN = (
    "datasets:\n  toy:\n    path: /data/é\n    format: tfrecord\n    splits:\n      train: {size: 50000, files: [a]}\n"
)
EXAMPLES = sorted((files("auditor.registry") / "examples").iterdir())


def loaded(lab, content):
    return load(write(lab.registry, content))


def errors(lab, content):
    with pytest.raises(RegistryError) as raised:
        loaded(lab, content)
    return [(each.line, each.message) for each in raised.value.problems]


@pytest.mark.parametrize(
    "typed",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-16-be"),
        PLAIN.replace("\n", "\r\n"),
        *(
            PLAIN.replace("50000", size)
            for size in ("50_000", "50,000", '"50000"', '"50,000"', "50 000", "5e4", "50000.0")
        ),
        PLAIN.replace("tfrecord", "TFRecord"),
        PLAIN.replace("[a]", "a"),
        PLAIN.replace("/data", "~"),
        PLAIN.replace("/data", "${HOME}"),
        PLAIN.replace("/data", "${UNSET_ROOT:-/data}"),
        "---\nx-common: &common {format: tfrecord}\n" + PLAIN.replace("format: tfrecord", "<<: *common\n    timeout:"),
    ],
)
def test_files_as_people_type_them(lab, monkeypatch, typed):
    monkeypatch.setenv("HOME", "/data")
    assert loaded(lab, typed) == loaded(lab, PLAIN)


def test_only_path_is_required_and_it_starts_at_the_file(lab):
    spec = loaded(lab, "datasets: {no: {path: 007}}")["no"]
    assert spec.path == str(lab.folder / "007")
    assert spec.batch_size == 256
    assert spec.timeout == 600
    assert spec.changes == "forbid"
    assert spec.schedule == {Depth.STAT: "every 1h", Depth.PIPELINE: "0 2 * * *"}


def test_every_error_comes_at_once_with_its_line(lab):
    write(
        lab.registry,
        "datasets:\n  a:\n    pth: x\n  b:\n    path: y\n    path: z\n    splits:\n      train: {siez: "
        "3}\n    timeout: 10\n  a: w\n",
    )
    stderr = lab.run("registry", "check", code=2).stderr
    assert re.findall(r"registry.yaml:(\d+):", stderr) == ["2", "3", "6", "8", "9", "10"]
    assert all(
        text in stderr
        for text in ("Did you mean `path`?", "Did you mean `size`?", "duplicate key `path`", "duplicate key `a`")
    )
    assert len(lab.json("registry", "check", code=2)["errors"]) == 6


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("splits: {train: 50.000}", "ambiguous"),
        ("splits: {train: 50k}", "exact count"),
        ("splits: {train: -1}", "whole number"),
        ("splits: {train: {size: 1, min_size: 1}}", "only one"),
        ("splits: {train: {files: ../x}}", "stay inside"),
        ("splits: {train: {files: *.csv}}", "quotes"),
        ("splits: {train: {steps: 3}}", "factory"),
        ("max_read_rate: 200Mb/s", "bits"),
        ("schedule: 0 0 30 2 *", "fires"),
        ("schedule: {deep: never}", "not known"),
        ("timezone: Berlin", "not a time zone"),
        ("window: 22-06", "22:00-06:00"),
        ("catalog: cifar1", "cifar10"),
        ("catalog: imagenette", "several configs"),
        ("format: parket", "parquet"),
        ("format: factory", "factory: file.py"),
        ("manifest: ${UNSET_NAME}", "UNSET_NAME is not set"),
        ("notify: a@example.org, b@example.org", "list"),
        ("features: {a: {type: string, min: 1}}", "int or float"),
        ("duplicates: {max_overlap: 5}", "5%"),
        ("args: !!python/object/apply:os.getpid []", "not supported"),
        ("\tformat: csv", "tabs"),
        ("format:\xa0csv", "non-breaking"),
    ],
)
def test_what_is_wrong_or_ambiguous_names_its_cause(lab, line, cause):
    ((number, message),) = errors(lab, f"datasets:\n  toy:\n    path: a\n    {line}\n")
    assert number == 4, message
    assert cause in message, message


@pytest.mark.parametrize(
    "content",
    [
        "#" * (3 << 20),
        "a: " + "[" * 5000,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    ],
    ids=["size", "nesting", "aliases"],
)
def test_a_file_past_a_limit_is_refused(lab, content):
    assert "limit" in errors(lab, content)[0][1]


def test_a_mistyped_webhook_is_not_quoted(lab):
    assert "SECRET" not in errors(lab, "datasets: {toy: {path: a, notify: hooks.example.org/SECRET}}")[0][1]


def test_a_folder_shares_a_file_of_defaults_and_refuses_a_name_twice(lab):
    write(lab.folder / "all/defaults.yaml", "defaults: {batch_size: 8, timeout: 1h30m}")
    write(lab.folder / "all/team/a.yml", "defaults: {batch_size: 4}\ndatasets: {a: here}")
    write(lab.folder / "all/b.yaml", "datasets: {b: there}")
    specs = load(lab.folder / "all")
    assert [(specs[name].batch_size, specs[name].timeout) for name in "ab"] == [(4, 5400), (8, 5400)]
    assert specs["a"].path == str(lab.folder / "all/team/here")
    write(lab.folder / "all/c.yaml", "datasets: {b: again}")
    with pytest.raises(RegistryError, match=r"c.yaml:1: duplicate dataset `b`; it is also at .*b.yaml:1"):
        load(lab.folder / "all")


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.name)
def test_the_examples_are_valid_for_the_loader_and_the_json_schema(path):
    assert load(path)
    jsonschema.validate(json.loads(json.dumps(YAML(typ="safe").load(path.read_text()), default=str)), json_schema())


def test_the_json_schema_rejects_a_misspelt_key(lab):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"datasets": {"a": {"pth": "x"}}}, json.loads(lab.run("registry", "schema").stdout))


def test_the_catalog_is_keyed_by_name_config_and_version(lab):
    assert [
        catalog.lookup(name).size_of("train")
        for name in ("CIFAR10:3.0.2", "coco", "imagenette/160px", "imagenette/160px-v2")
    ] == [50000, 118287, 12894, 9469]
    assert all(each["source"] and each["splits"] for each in lab.json("catalog")["datasets"])


def last_day(tmp_path, spelled):
    text = f"datasets:\n  a:\n    path: a\n    waive:\n      code: oddity\n      reason: x\n      until: {spelled}\n"
    return load(write(tmp_path / "registry.yaml", text))["a"].waivers[0].until


@pytest.mark.parametrize(
    "spelled",
    ["2027-06-30", "30.06.2027", "2027/06/30", "6/30/2027", "30 June 2027", "Jun 30th, 2027", "20270630", "2027-6-30"],
)
def test_a_waivers_last_day_in_any_clear_spelling(tmp_path, spelled):
    assert str(last_day(tmp_path, spelled)) == "2027-06-30"


@pytest.mark.parametrize(
    ("spelled", "advice"),
    [("01/02/2027", "2027-01-02 or 2027-02-01"), ("30.06.27", "as in 2027-06-30"), ("31.06.2027", "not a date")],
)
def test_a_day_that_is_unclear_says_how_to_write_it(tmp_path, spelled, advice):
    with pytest.raises(RegistryError, match=advice):
        last_day(tmp_path, spelled)
