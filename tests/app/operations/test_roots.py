"""A whole server: new data under the registry's roots, and what is none."""

import json

import pytest

from auditor.app.config.registry import load
from tests.support.calendar import calendar_of
from tests.support.needs import eventually
from tests.support.timelines import TEAM, mail_number
from tests.support.writers import image_folders, picture, shards, write

LINE = b'{"text": "one"}\n'


def discovered(lab, *arguments):
    return {each["name"] for each in lab.json("discover", *arguments)["datasets"]}


@pytest.mark.parametrize(
    "text",
    [
        "# Ours\ndatasets:\n    old: data/old  # first\n\n# Watched\nroots: [data]\n",
        "roots:\n- path: data\ndatasets:\n  old:\n    path: data/old",
        "---\nroots: data\ndatasets: &all\n  old: {path: data/old, splits: {train: 40}}\n  # more?\n...\n",
        "roots: [data]\r\ndatasets:\r\n  old: data/old\r\n# é\r\n",
        "roots: [data]\ndatasets: {old: data/old}\n",
        json.dumps({"roots": [{"path": "data"}], "datasets": {"old": "data/old"}}, indent=2),
        '{"roots": ["data"]}',
        "datasets:  # none yet\nroots: [data]\n",
        "roots: [data]  # all\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_update_adds_what_is_new_and_leaves_the_text_alone(lab, data, text, encoding):
    shards(data / "old")
    write(data / "new/train.jsonl", LINE)
    lab.registry.write_bytes(text.encode(encoding))
    lab.registry.chmod(0o640)
    lab.run("discover", "--update")
    assert load(lab.registry)["new"].split("train").min_size == 1
    assert set(load(lab.registry)) == {"old", "new"}
    rest = iter(updated := lab.registry.read_bytes().decode(encoding))
    assert all(each in rest for each in text)
    assert lab.registry.stat().st_mode & 0o777 == 0o640
    assert not discovered(lab, "--update")
    assert lab.registry.read_bytes().decode(encoding) == updated


def test_what_discover_prints_can_be_updated_and_appended_to(lab, data):
    for name in ("one/first", "one/other", "two/second", "two/third"):
        write(data / name / "train.jsonl", LINE)
    lab.registry.write_text(lab.run("discover", data / "one", "--exclude", "other", REGISTRY="").stdout)
    lab.registry.write_text(lab.registry.read_text() + lab.run("discover", data / "two").stdout)
    for name in ("one/more", "two/most"):
        write(data / name / "train.jsonl", LINE)
    lab.run("discover", "--update")
    assert set(load(lab.registry)) == {"first", "second", "third", "more", "most"}


def test_in_a_folder_the_shared_defaults_stay_shared_and_a_roots_people_are_told(lab, data, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK", "https://example.org/secret")
    write(data / "new/train.jsonl", LINE)
    write(tmp_path / "all/site.yaml", b'defaults: {timeout: 1m}\nroots: [{path: ../data, notify: "${HOOK}"}]\n')
    lab.run("discover", "--update", "--registry", tmp_path / "all")
    entry = load(tmp_path / "all")["new"]
    assert (entry.timeout, entry.notify) == (60, ("https://example.org/secret",))
    assert "secret" not in (tmp_path / "all/discovered.yaml").read_text()


def test_a_neighbour_of_a_registered_dataset_is_found(lab, data):
    for name in ("2025", "2026"):
        shards(data / "logs_by_year" / name)
    lab.register(path="data/logs_by_year/2025")
    assert discovered(lab, data) == {"logs_by_year/2026"}


def test_what_was_removed_is_proposed_only_if_it_is_named(lab, data):
    for name in ("kept", "gone"):
        shards(data / name)
    lab.register_all({name: f"data/{name}" for name in ("kept", "gone")})
    lab.run("audit", "--all", "--depth", "stat")
    lab.register_all({"kept": "data/kept"})
    assert lab.json("discover", data)["left_out"] == [f"{data}/gone: it was removed from the registry"]
    assert discovered(lab, data / "gone") == {"gone"}


def test_scratch_space_and_checkpoints_are_left_out_with_a_comment(lab, data):
    for name in (
        "scratch/a/train.jsonl",
        "chat/train.jsonl",
        "chat/tmp/x.jsonl",
        "exp/metrics.json",
        "private/a.jsonl",
    ):
        write(data / name, LINE)
    for name in (
        "exp/checkpoint-500/model.safetensors",
        "chat/runs/a/weights/last.pt",
        "ml/r18/epoch_3.pth",
        "chat/best.pt",
    ):
        write(data / name, b"weights")
    image_folders(data / "steel", classes=("scratch", "dent"))
    write(data / "steel/train/dent/private/0.jpg", picture("JPEG"))
    lab.registry.write_text(text := lab.run("discover", data, "--exclude", "private", REGISTRY="").stdout)
    assert {name: each.ignore for name, each in load(lab.registry).items()} == {
        "chat": ("/runs", "/tmp"),
        "steel": ("private",),
    }
    assert f"# - {data}/scratch: scratch space\n" in text
    assert f"# - {data}/exp: the output of training\n" in text


def test_data_is_not_left_out_for_a_name_or_for_one_checkpoint_beside_it(lab, data):
    for label in ("glass", "trash"):
        for number in range(3):
            write(data / f"docs/{label}/{number}.txt", f"about {label} {number}\n".encode())
        write(data / f"sensors/{label}/readings.csv", f"a,{label}\n1,2\n".encode())
    write(data / "lm/corpus.txt", b"a line\n" * 50)
    write(data / "lm/best_model.pth", b"weights")
    write(data / "scratch/coco/train.jsonl", LINE)
    (data / "coco").symlink_to("scratch/coco")
    write(data / f"remote/files/md5/0a/{'5' * 30}", LINE)
    lab.register_all({})
    found = lab.json("discover", data)
    assert found["left_out"] == [f"{data}/remote: a cache or remote of DVC", f"{data}/scratch: scratch space"]
    assert {"docs", "lm", "coco"} <= {each["name"] for each in found["datasets"]}


def test_an_exclusion_holds_from_a_subfolder_and_through_a_link(lab, data):
    for name in ("users/bo/private", "users/bo/open", "users/al/own"):
        write(data / name / "train.jsonl", LINE)
    (data / "shortcut").symlink_to("users/bo/private")
    lab.registry.write_text("roots: [{path: data, exclude: /users/*/private}]")
    assert discovered(lab, data) == {"users/bo/open", "users/al/own"}
    assert discovered(lab, data / "users") == {"bo/open", "al/own"}
    assert discovered(lab, data / "users/bo/private") == {"private"}
    lab.registry.write_text(lab.registry.read_text() + lab.run("discover", data).stdout)
    assert len(load(lab.registry)) == 2


@pytest.mark.parametrize("is_registered", [False, True])
def test_a_link_to_another_dataset_is_followed_only_where_it_is_a_part(lab, data, is_registered):
    image_folders(data / "photos")
    write(data / "chat/train.jsonl", LINE)
    (data / "chat/pets").symlink_to("../photos")
    write(data / "captions/train.csv", b"file,text\nimages/0.jpg,a cat\nimages/1.jpg,one\nimages/2.jpg,more\n")
    (data / "captions/images").symlink_to("../photos/train/cat")
    lab.register_all({"photos": "data/photos"} if is_registered else {})
    lab.run("discover", data, "--update")
    entries = load(lab.registry)
    assert [each.path for each in entries.values() if "photos" in each.path or "pets" in each.path] == [
        f"{data}/photos"
    ]
    assert (entries["captions"].path, entries["captions"].ignore) == (f"{data}/captions", ())
    lab.run("audit", "--all", "--depth", "scan")
    write(data / "photos/val/dog/new.jpg", picture("JPEG"))
    runs = lab.json("audit", "--all", "--depth", "scan", code=1)["runs"]
    assert [each["dataset"] for each in runs if each["status"] == "failed"] == ["photos"]


def test_an_entry_is_known_under_a_root_that_is_a_link(lab, data):
    for name in ("part/train.jsonl", "part/old/train.jsonl", "new/train.jsonl"):
        write(data / name, LINE)
    (lab.folder / "mount").symlink_to("data")
    lab.register(path="data/part", ignore="/old")
    assert discovered(lab, lab.folder / "mount") == {"new"}


def test_coverage_names_what_was_left_out_beside_loose_files(lab, data):
    for name in ("notes.xyz", "set/train.jsonl", "scratch/a.jsonl"):
        write(data / name, LINE)
    lab.register_all({"loose": {"ignore": "/*/**"}, "set": "data/set"})
    assert [each["path"] for each in lab.json("coverage", data)["unregistered"]] == [f"{data}/scratch"]


@pytest.mark.parametrize(
    ("roots", "message"),
    [("[{pth: a}]", "unknown key `roots.pth`. Did you mean"), ("[{exclude: a}]", "roots.path: is required")],
)
def test_a_wrong_root_names_its_line(lab, roots, message):
    lab.registry.write_text(f"datasets: {{}}\nroots: {roots}\n")
    assert f"registry.yaml:2: {message}" in lab.run("registry", "check", code=2).stderr


def test_new_data_is_told_once_and_at_most_daily(lab, data):
    shards(data / "toy")
    lab.registry.write_text(f"defaults: {{notify: {TEAM}, schedule: never}}\nroots: [{{path: data, exclude: mine}}]\n")
    lab.run("discover", data / "toy", "--update")

    def told_after(*names, **span):
        for name in names:
            write(data / name / "train.jsonl", LINE)
        calendar.turn(**span)
        calendar.start_a_daemon()
        return [[each["path"].rpartition("/")[2] for each in own["payload"]["new_data"]] for own in calendar.messages()]

    with calendar_of(lab) as calendar:
        assert told_after("mine", "scratch", days=1) == []
        assert told_after("first", "other", days=1) == [["first", "other"]]
        assert told_after("third", hours=1) == []
        assert told_after(days=1) == [["third"]]
        assert told_after(days=2) == []


@pytest.mark.slow
def test_the_daemon_mails_of_new_data_and_watches_it_once_it_is_added(any_lab, mailbox, webhook):
    lab = any_lab
    shards(lab.data / "toy")
    roots = ["gone", {"path": "data", "notify": [TEAM, webhook.url]}]
    lab.registry.write_text(json.dumps({"defaults": {"schedule": {"scan": "every 1d"}}, "roots": roots}))
    lab.serve(SMTP_URL=mailbox.url)
    assert mail_number(mailbox, 1)["Subject"] == "[auditor] New data at local: 1 dataset that no entry covers"
    assert eventually(lambda: webhook.posts)[0]["new_data"][0]["files"] == 4
    assert "gone cannot be listed" in lab.run("discover", "--update", code=2).stderr
    eventually(lambda: lab.status() == "passed")
