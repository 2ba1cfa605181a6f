"""Pages and `status` say how things stand, which is more than the last run found."""

import json
import re
import shutil

import pytest

from auditor.app.report.markup import with_code
from auditor.core.summary import profile_text
from auditor.history.database import upkeep
from tests.app.web.visiting import link, part, words
from tests.support.damage import flip
from tests.support.feeds import DAILY, day, four_weeks, orders
from tests.support.lab import codes
from tests.support.writers import example, framed, picture, shards, write


def splits_on(page):
    return re.findall(r'id="split-(\w+)" class="split (\w+)', page.text)


def splits_in_status(lab):
    return {each["name"]: (each["status"], each["found"]) for each in lab.json("status")["datasets"][0]["splits"]}


def many_splits(lab, count):
    names = [f"s{at:02}" for at in range(count)]
    for at, name in enumerate(names):
        write(lab.data / f"{name}.tfrecord", framed(example(label=at, text=b"x" * 99) for _ in range(3)))
    lab.register(splits={name: {"files": f"{name}.*"} for name in names})
    lab.audit()


def test_every_split_is_there_and_the_failing_ones_come_first(lab, data, connect):
    many_splits(lab, 70)
    flip(data / "s69.tfrecord", 50)
    lab.audit()
    web = connect()
    for page in (web.get("/datasets/toy"), web.get("/runs/2")):
        assert splits_on(page)[:2] == [("s69", "failed"), ("s00", "passed")]
        assert len(splits_on(page)) == 70
        assert "1 damaged" in words(part(page, "split-s69", "details"))
    assert "<svg" in part(web.get("/datasets/toy?split=s68"), "split-s68", "details")
    assert "✕ s69 2 / 3" in words(web.get("/"))
    assert "s69 2/3 (failed), s00" in lab.run("status").stdout


def test_a_run_of_one_split_leaves_the_others_standing(any_lab, connect):
    lab, web = any_lab, connect(database=any_lab.database)
    many_splits(lab, 3)
    for name in ("s01", "s02"):
        flip(lab.data / f"{name}.tfrecord", 50)
        lab.run("audit", "toy", "--split", name, "--depth", "scan", code=1)
    assert splits_in_status(lab) == {"s00": ("passed", 3), "s01": ("failed", 2), "s02": ("failed", 2)}
    page = web.get("/datasets/toy")
    assert all(f"{name}.tfrecord fails its checksum" in page.text for name in ("s01", "s02"))
    flip(lab.data / "s01.tfrecord", 50)
    lab.run("audit", "toy", "--split", "s01", "--depth", "scan", code=None)
    assert splits_in_status(lab) == {"s00": ("passed", 3), "s01": ("passed", 3), "s02": ("failed", 2)}
    page = web.get("/datasets/toy")
    assert splits_on(page) == [("s02", "failed"), ("s00", "passed"), ("s01", "passed")]
    assert "s01.tfrecord fails" not in page.text
    assert "damaged" not in part(page, "split-s01", "details")


def test_a_run_of_one_split_does_not_hide_its_overlap(lab, data, connect):
    write(data / "train.csv", "a\n1\n2\n3\n"), write(data / "test.csv", "a\n1\n9\n")
    lab.register(duplicates={})
    lab.audit()
    lab.run("audit", "toy", "--split", "test", "--depth", "scan")
    assert "split_overlap" in connect().get("/datasets/toy").text


def test_a_listing_that_counts_too_few_gives_the_count_and_a_dead_mount_leaves_it(lab, data):
    paths = [write(data / f"train/cat/{at}.png", picture()) for at in range(3)]
    lab.register()
    lab.audit()
    data.rename(lab.folder / "away")
    lab.audit()
    assert splits_in_status(lab) == {"train": ("inconclusive", 3)}
    (lab.folder / "away").rename(data)
    paths[0].unlink()
    lab.audit("stat")
    assert splits_in_status(lab) == {"train": ("failed", 2)}


def test_a_listing_that_fails_marks_its_split_and_an_acceptance_clears_it(lab, data, connect):
    write(data / "train/a.csv", "a\n1\n"), write(data / "train/b.csv", "a\n2\n"), write(data / "test/a.csv", "a\n3\n")
    lab.register()
    lab.audit()
    (data / "train/b.csv").unlink()
    lab.audit("stat")
    web = connect()
    assert splits_on(page := web.get("/datasets/toy")) == [("train", "failed"), ("test", "passed")]
    assert "1 missing" in words(page)
    lab.audit()
    lab.run("accept", "toy", "--reason", "meant")
    assert "missing" not in words(web.get("/datasets/toy"))
    assert splits_in_status(lab) == {"test": ("passed", 1), "train": ("passed", 1)}


def test_warnings_and_classes_outlive_a_scan_and_a_dead_mount_and_say_how_old_they_are(lab, data, connect):
    write(data / "train.csv", "label\ncat\ncat\ndog\n")
    lab.register(changes="allow", features={"label": {"type": "text", "values": ["cat", "dog", "eel"]}})
    web, first = connect(), lab.audit("pipeline")
    lab.audit("scan")
    data.rename(lab.folder / "away")
    assert lab.audit("pipeline").status == "inconclusive"
    text = words(web.get("/datasets/toy"))
    assert "has no examples of 1 class: eel" in text
    assert (
        f"3 classes of label, 1 empty From run 1 at pipeline depth, {first.finished_at:%F %R} UTC. cat 2 dog 1 eel 0"
        in text
    )
    (lab.folder / "away").rename(data)
    write(data / "train.csv", "label\ncat\ndog\neel\neel\n")
    lab.audit("scan")
    assert "UTC. The files have changed since. cat 2" in words(web.get("/datasets/toy"))
    lab.audit("pipeline")
    text = words(web.get("/datasets/toy"))
    assert "UTC. cat 1 dog 1 eel 2" in text
    assert "no examples" not in text


def test_a_scan_of_class_folders_renews_the_balance_and_sizes_read_as_width_by_height(lab, data, connect):
    write(data / "train/cat/0.png", picture(size=(64, 48))), write(data / "train/dog/0.png", picture(size=(64, 48)))
    lab.register(changes="allow")
    lab.audit("pipeline")
    write(data / "train/dog/1.png", picture(size=(64, 48)))
    lab.audit("scan")
    text = words(connect().get("/datasets/toy"))
    assert re.search(r"2 classes of label From run 2 at scan depth, [^.]*\. cat 1 dog 2", text)
    assert "images of 64x48" in text


def test_tfds_classes_have_their_names(lab, data, connect):
    import tensorflow_datasets

    kinds = tensorflow_datasets.features
    features = kinds.FeaturesDict({"inner": {"a/label": kinds.ClassLabel(names=["crane", "crane ", "émeu"])}})
    folder = data / "1.0.0"
    write(folder / "toy-train.tfrecord-00000-of-00001", framed([example(**{"inner/a/label": at}) for at in (0, 1, 1)]))
    info = {"name": "toy", "version": "1.0.0", "splits": [{"name": "train", "shardLengths": ["3"]}]}
    write(folder / "dataset_info.json", json.dumps(info))
    features.save_config(folder)
    lab.register(changes="append")
    assert lab.audit("pipeline").splits[0].profile["inner/a/label"]["classes"] == {"0": 1, "1": 2}
    assert "crane 1 crane 2 émeu 0" in words(connect().get("/datasets/toy"))
    assert "classes crane: 1, crane: 2, émeu: 0" in lab.run("show", "toy").stdout

    [names] = folder.glob("*.labels.txt")
    write(names, "émeu\ncrane\ncrane\n")
    assert codes(lab.audit("pipeline")) == ["classes_mismatch"]
    moved = lab.json("diff", "toy")["splits"][0]["classes"]
    assert [(each["class"], each["before"], each["after"]) for each in moved] == [("crane", 3, 2), ("émeu", 0, 1)]


def test_a_thousand_classes_show_their_ends_and_link_to_all(lab, data, connect):
    write(data / "train.csv", "label\n" + "".join(f"c{at}\n" for at in [*range(1000), 7]))
    lab.register()
    lab.audit("pipeline")
    web = connect()
    page = web.get("/datasets/toy")
    assert page.text.count("<progress") == 16
    assert web.get(link(page, "and 984 in between")).text.count("<progress") == 1000


def test_a_pause_hides_neither_damage_nor_a_dead_mount(lab, web):
    lab.audit("stat")
    lab.run("pause", "toy", "--for", "1h", "--reason", "restoring")
    assert "1 dataset is damaged; 1 cannot be audited" in words(web.get("/"))
    for status in ("failed", "inconclusive", "paused"):
        assert "/datasets/toy" in part(web.get(f"/?status={status}"), "datasets", "table")
        assert [each["status"] for each in web.get(f"/api/v1/datasets?status={status}").json()["datasets"]] == [
            "paused"
        ]
    for path in ("/incidents", "/incidents/1"):
        assert re.search(r"Alerts are paused until [^.]*UTC[.:] restoring", words(web.get(path)))
    assert "open, paused" in lab.run("incidents").stdout


def test_a_daemon_that_hangs_says_so_on_every_page(lab, data, connect):
    shards(data)
    lab.register()
    lab.audit()
    web = connect(trouble="the runs loop hangs")
    assert all("the runs loop hangs" in web.get(path).text for path in ("/", "/datasets/toy", "/incidents"))
    assert "Every dataset passed" not in web.get("/").text


def test_coverage_on_the_overview_and_of_a_dataset(lab, data, connect):
    write(data / "train.csv", "a\n" + "1\n" * 3999), write(data / "notes.bin", b"x"), write(data / "a.tmp", b"x" * 1999)
    lab.register_all(
        {"toy": {"splits": {"train": {"files": "train.csv"}}, "ignore": ["*.tmp"]}, "new": {"path": "none"}}
    )
    lab.audit("scan"), lab.audit("stat"), lab.audit("stat", "new")
    web = connect()
    text = words(web.get("/"))
    assert "80% of 10.0 kB 1 byte unguarded. 2.0 kB ignored. 1 dataset of unknown size." in text
    assert re.search(r"Oldest bytes read \d+ s ago, in toy 1 dataset never read in full", text)
    text = words(part(web.get("/datasets/toy"), "coverage"))
    assert "1 file (8.0 kB) parsed, but not decoded 1 file (1 byte) unguarded" in text


def test_a_feeds_chart_marks_gaps_and_keeps_the_counts_of_the_deep_run(lab, data, connect):
    four_weeks(data, newest=2)
    shutil.rmtree(data / f"date={day(9)}")
    orders(data, 3, rows=20)
    lab.register(changes="append", feed=DAILY | {"late": "1s"})
    lab.audit("scan"), lab.audit("stat")
    web = connect()
    chart = part(web.get("/datasets/toy"), "feed-train")
    assert re.findall(r'<g class="(missing|unusual|late)"><title>([^<]*)', chart) == [
        ("missing", f"{day(9)}: missing"),
        ("unusual", f"{day(3)}: unusual; 20 records, in 1 file"),
        ("late", f"{day(1)}: late"),
    ]
    assert "1 unusual" in words(web.get("/datasets/toy"))
    lab.run("accept", "toy", "--reason", "a strike")
    lab.audit("scan")
    chart = part(web.get("/datasets/toy"), "feed-train")
    assert f"{day(9)}: absent, but accepted or waived" in chart
    assert "unusual" not in chart


def test_a_dataset_tells_when_it_broke_and_recovered(lab, data, connect):
    path = shards(data)[0]
    lab.register()
    for _ in range(4):
        lab.audit()
        flip(path, 99)
    web = connect()
    text = words(part(web.get("/datasets/toy"), "history"))
    assert re.search(
        r"Incident 2. Found damaged .* still open.* Incident 1. Found damaged .* UTC; recovered on .* UTC, after", text
    )
    assert "It has since been resolved" in web.get("/incidents/1").text
    assert "is not well now" in web.get("/incidents/1").text
    assert link(web.get("/runs/2"), "Incident 1") == "/incidents/1"


@pytest.mark.parametrize(
    ("summary", "text"),
    [
        ({"min": 1234567, "max": 2**62 + 1, "mean": 1234570.0}, f"min 1234567, max {2**62 + 1}, mean 1234570"),
        ({"min": 1e-9, "max": 98765432.0, "mean": 0.1234567}, "min 1e-09, max 98765432, mean 0.123457"),
        ({"height": [480, 720], "width": [640, 1280]}, "images of 640x480 to 1280x720"),
    ],
)
def test_figures_read_as_people_write_them(summary, text):
    assert profile_text(summary) == text


@pytest.mark.parametrize("name", ["a`b", "`a`.csv", "a`b`c", "the `best` one.csv"])
def test_a_backtick_in_a_name_stays(name):
    assert with_code(f"{name} is gone. Set `files`.", [name]) == f"{name} is gone. Set <code>files</code>."


def test_a_prune_changes_nothing_that_stands(any_lab, connect):
    lab, web = any_lab, connect(database=any_lab.database)
    many_splits(lab, 3)
    for name, is_flipped in (("s01", True), ("s02", True), ("s02", False), ("s00", True), ("s01", True)):
        if is_flipped:
            flip(lab.data / f"{name}.tfrecord", 50)
        lab.run("audit", "toy", "--split", name, "--depth", "scan", code=None)
    lab.audit("stat")
    before = splits_in_status(lab)
    upkeep.prune(lab.database, 0)
    assert splits_in_status(lab) == before == {"s00": ("failed", 2), "s01": ("passed", 3), "s02": ("failed", 2)}
    linked = set(re.findall(r'href="(/runs/\d+)"', web.get("/incidents/1").text))
    assert len(linked) > 2
    assert all(web.get(path).status_code == 200 for path in linked)


def test_a_pass_says_if_nothing_was_read_or_the_entry_is_another(lab, data, connect):
    write(data / "train.csv", "a\n1\n")
    lab.register()
    lab.audit("stat")
    web = connect()
    assert "No run of all splits at scan depth" in web.get("/").text
    assert "No run of all splits" in web.get("/datasets/toy").text
    lab.audit(), lab.audit("stat")
    assert not re.search("The gate would say unknown", web.get("/datasets/toy").text)
    lab.register(splits={"train": 999})
    assert lab.audit("stat").status == "passed"
    assert "another registry entry" in web.get("/datasets/toy").text
