"""`coverage`, its views and its metrics."""

from datetime import datetime

from auditor.history.database import tables
from tests.support.needs import without_privileges
from tests.support.timelines import set_back
from tests.support.writers import shards, write


def unregistered(lab, *roots, **settings):
    found = lab.json("coverage", *roots, **settings)["unregistered"]
    return {each["path"].removeprefix(f"{lab.data}/"): (each["files"], each["bytes"]) for each in found}


def test_the_command_the_view_and_the_metrics_agree(any_lab):
    lab, size = any_lab, sum(path.stat().st_size for path in shards(any_lab.data))
    write(lab.data / "labels.txt", "cat\n")
    write(lab.data / "README.md", "#")
    lab.register_all({"toy": {"splits": {"train": {"files": "train-*"}}}, "new": {"path": "elsewhere"}})
    first = lab.audit()
    set_back(lab, tables.runs.c.finished_at, days=40)
    lab.audit("pipeline")
    second = lab.audit("pipeline")
    lab.audit("scan", changed=True)
    lab.audit("stat")
    never, row = lab.json("coverage")["datasets"]
    assert never == dict.fromkeys(row) | {"dataset": "new", "site": "local", "bytes_read": 0}
    assert datetime.fromisoformat(row.pop("oldest_read_at")) == second.finished_at > first.finished_at
    figures = {"files": 6, "bytes": size + 5, "unguarded_files": 1, "unguarded_bytes": 4}
    assert row == {"dataset": "toy", "site": "local", **figures, "bytes_read": 2 * size}
    assert lab.json("coverage", "--since", "50d")["datasets"][1]["bytes_read"] == 3 * size
    assert lab.sql(f"SELECT {', '.join(figures)} FROM dataset_coverage") == [tuple(figures.values())]
    assert "4 bytes in 1 file" in lab.run("coverage").stdout
    metrics = lab.serve("--no-audits").get("/metrics").text
    assert 'auditor_unguarded_bytes{dataset="toy",site="local"} 4.0' in metrics
    assert f'auditor_read_bytes_total{{dataset="toy",site="local"}} {3 * size}.0' in metrics
    assert "auditor_oldest_read_timestamp_seconds{" in metrics


def test_a_run_that_could_not_look_leaves_the_figures_standing(lab, data):
    shards(data)
    lab.register()
    lab.audit()
    before = lab.sql("SELECT * FROM dataset_coverage")
    data.rename(lab.folder / "gone")
    assert lab.audit().oldest_read_at is None
    assert lab.sql("SELECT * FROM dataset_coverage") == before


def test_a_run_of_one_split_does_not_make_the_others_fresh(lab, data):
    shards(data)
    shards(data, prefix="test")
    lab.register()
    lab.audit()
    before = lab.sql("SELECT * FROM dataset_coverage")
    lab.run("audit", "toy", "--depth", "scan", "--split", "test")
    assert lab.sql("SELECT * FROM dataset_coverage") == before


def test_what_is_in_no_dataset_is_named_by_its_topmost_folder(lab, data):
    for name in ("team/toy/a", "team/toy-old/a", "team/toy-old/deep/b", "team/notes", "team/one.csv", "other/x/y"):
        write(data / name, "12")
    (data / "empty").mkdir()
    lab.register_all({"toy": {"path": "data/team/toy"}, "one": {"path": "data/team/one.csv"}})
    everything = {"team/toy-old": (2, 4), "other": (1, 2), "team/notes": (1, 2)}
    assert unregistered(lab, data) == everything
    assert unregistered(lab, f"{data}/", data / "other", data / "team") == everything
    assert unregistered(lab, data / "team/toy", data / "team/toy/a") == {}
    assert unregistered(lab, data / "team/notes") == {"team/notes": (1, 2)}
    assert "toy-old" in lab.run("coverage", data).stdout


def test_a_dataset_is_known_through_links_too(lab, data):
    for path in (data / "real/a", lab.folder / "far/a", data / "loose"):
        write(path, "12")
    (lab.folder / "current").symlink_to(data / "real")
    (data / "near").symlink_to(lab.folder / "far")
    (data / "again").symlink_to(data / "real")
    lab.register_all({"one": {"path": "current"}, "two": {"path": "far"}})
    assert unregistered(lab, data) == {"loose": (1, 2)}


def test_another_registrys_dataset_counts_and_a_bare_path_or_a_former_entry_does_not(lab, data):
    for name in ("theirs", "bare", "former"):
        write(data / name / "train.csv", "a,b\n1,2\n")
    lab.register_all({"former": {"path": "data/former"}})
    lab.audit(name="former")
    lab.audit(name=data / "bare")
    other = write(lab.folder / "other.yaml", "datasets: {theirs: data/theirs}")
    lab.run("audit", "theirs", "--depth", "scan", REGISTRY=other)
    lab.register(path="elsewhere")
    assert sorted(unregistered(lab, data)) == ["bare", "former"]
    assert "former" not in [each["dataset"] for each in lab.json("coverage")["datasets"]]


def test_what_cannot_be_listed_is_said(lab, data):
    write(data / "locked/a", "12").parent.chmod(0)
    lab.register(path="elsewhere")
    report = lab.json("coverage", data, prefix=without_privileges() or ["env"], code=3)
    assert report["errors"] == [f"{data}/locked cannot be listed: Permission denied."]
    assert "cannot be listed" in lab.run("coverage", data / "absent", code=2).stderr


def test_data_at_a_new_path_has_not_been_read(any_lab):
    lab = any_lab
    shards(lab.data)
    shards(lab.folder / "moved")
    lab.register()
    lab.audit()
    lab.register(path="moved")
    lab.audit("stat")
    assert lab.sql("SELECT files, oldest_read_at FROM dataset_coverage") == [(4, None)]
