"""Tables that name media files."""

import gzip
import json
import shutil

import pyarrow as pa
import pytest

from auditor.app.config.targets import bare
from auditor.layouts.installed import FORMATS
from auditor.plan import planner
from auditor.storage.tree import unwatched
from tests.support.lab import codes, files, levels, only, warnings
from tests.support.labelled import images, parquet, put
from tests.support.media import sound, wav
from tests.support.writers import write

IDS = [f"a{index:02d}f" for index in range(12)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(header, row, ids=IDS):
    return header + "".join(row.format(each) for each in ids)


def speech(lab):
    put(lab.data, {f"wavs/{each}.wav": wav(at) for at, each in enumerate(IDS)})


OF_IMAGES = {
    "train/metadata.csv": table("file_name,text\n", "{}.jpg,a cat\n"),
    "train/metadata.jsonl": lines({"file_name": f"{each}.jpg", "objects": {"bbox": [[1, 2]]}} for each in IDS),
    "train.csv": table("id,label\n", "{},3\n"),
    "labels.csv": table("\ufeffpath;label\r\n\r\n", "C:\\sets\\train\\{}.jpg;3\r\n"),
    "headless.tsv": table("", "train/{}.jpg\t3\n"),
    "captions.txt": table("image,caption\n", "{0}.jpg,A cat.\n{0}.jpg,A pet.\n"),
    "items.json": json.dumps([{"meta": {"image": f"/mnt/old/train/{each}.jpg"}} for each in IDS]),
}
OF_SOUND = {
    "nemo.json": lines({"audio_filepath": f"/raid/wavs/{each}.wav", "duration": 0.5} for each in IDS).encode(),
    "recordings.jsonl.gz": gzip.compress(
        lines({"id": each, "sources": [{"source": f"x/wavs/{each}.wav"}], "duration": 0.5} for each in IDS).encode()
    ),
    "metadata.csv": table("", '{}|"Quoted," she said|the same\n').encode(),
}


@pytest.mark.parametrize("name", OF_IMAGES)
def test_a_row_needs_its_image(lab, name):
    put(lab.data, images(*(f"train/{each}.jpg" for each in IDS)) | {name: OF_IMAGES[name].encode()})
    run = lab.check("scan")
    assert (run.format, run.findings, levels(run)) == ("imagefolder", (), {"parsed": 13})
    (lab.data / "train/a00f.jpg").unlink()
    fault = only(lab.check("scan"), "file_missing")
    assert (fault.severity, fault.file, name in fault.message) == ("error", "train/a00f.jpg", True)


@pytest.mark.parametrize("name", OF_SOUND)
def test_a_row_needs_its_recording_and_a_recording_without_a_row_warns(lab, name):
    speech(lab)
    write(lab.data / name, OF_SOUND[name])
    assert not lab.check("scan").findings
    (lab.data / "wavs/a00f.wav").rename(lab.data / "wavs/other.wav")
    run = lab.check("scan")
    assert (codes(run), files(run, "file_missing")) == (["file_missing"], ["wavs/a00f.wav"])
    assert files(run, "file_unexpected") == ["wavs/other.wav"]


@pytest.mark.parametrize(("duration", "wanted"), [(0.35, []), (0.45, ["annotation_invalid"])])
@pytest.mark.parametrize("ending", ["wav", "flac"])
def test_a_segment_must_end_within_its_recording(lab, duration, wanted, ending):
    write(lab.data / f"a.{ending}", sound(ending, seconds=0.5))
    write(lab.data / "train.json", lines([{"audio_filepath": f"a.{ending}", "offset": 0.2, "duration": duration}]))
    assert codes(lab.check()) == wanted


def test_durations_in_another_unit_are_no_error(lab):
    speech(lab)
    write(lab.data / "clips.csv", table("path,duration\n", "{}.wav,500\n"))
    run = lab.check("scan")
    assert (codes(run), warnings(run)) == ([], ["oddity"])


def test_a_file_of_the_same_name_in_another_class_is_not_taken_for_a_lost_one(lab):
    names = [f"{label}/{at}.jpg" for label in ("cat", "dog") for at in range(4)]
    put(lab.data, images(*names[1:]) | {"labels.csv": table("path\n", "/old/{}\n", names)})
    assert files(lab.check("scan"), "file_missing") == ["cat/0.jpg"]


@pytest.mark.parametrize(
    "text", ["class,name\n0,cat\n1,dog\n", table("url\n", "https://example.org/{}.png\n", range(20)), 'a,"b\n1\0']
)
def test_other_tables_name_no_files(lab, text):
    put(lab.data, images(*(f"train/{each}.jpg" for each in IDS)) | {"other.csv": text})
    run = lab.check("scan")
    assert (run.findings, levels(run)["parsed"]) == ((), 12 if "\0" in text else 13)


def test_a_subset_of_the_identifiers_gets_one_warning_until_the_listing_is_stated(lab):
    put(lab.data, images(*(f"train_images/{each}.jpg" for each in IDS[:6])) | {"train.csv": OF_IMAGES["train.csv"]})
    assert only(lab.check("scan"), "file_missing").severity == "warning"
    assert not lab.check("scan", listings=[]).findings
    run = lab.check("scan", listings=[{"files": "train.csv", "column": "id", "template": "train_images/{}.jpg"}])
    assert (run.status, files(run, "file_missing")) == ("failed", [f"train_images/{each}.jpg" for each in IDS[6:]])


@pytest.mark.parametrize(
    ("listing", "code"),
    [
        ({"files": "absent.csv", "column": "id"}, "file_missing"),
        ({"files": "train.csv", "column": "ID"}, "schema_mismatch"),
    ],
)
def test_a_stated_listing_must_be_there(lab, listing, code):
    put(lab.data, images(*(f"train/{each}.jpg" for each in IDS)) | {"train.csv": OF_IMAGES["train.csv"]})
    assert codes(lab.check("scan", listings=listing)) == [code]


def test_a_cut_manifest_fails(lab):
    speech(lab)
    write(lab.data / "nemo.json", OF_SOUND["nemo.json"][:-20])
    assert files(lab.check("scan"), "file_truncated") == ["nemo.json"]


def numbered(*folders):
    return images(*(f"{folder}/{at}.png" for folder in folders for at in range(1, 13)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("train/metadata.csv", table("file_name\n", "{}.png\n", range(1, 13))),
        ("train.csv", table("image\n", "{}.png\n", range(1, 13))),
        ("labels.csv", table("image\n", "train/{}.png\n", range(1, 13))),
    ],
)
def test_a_lost_folder_is_not_found_in_one_with_equal_names(lab, name, text):
    put(lab.data, numbered("test") | {name: text})
    assert codes(lab.check("scan")) == ["file_missing"]


@pytest.mark.parametrize(("key", "wanted"), [("source", ["file_missing"]), ("original", [])])
@pytest.mark.parametrize("ending", ["png", "jpg"])
def test_a_second_field_needs_its_folder_unless_it_tells_of_the_past(lab, key, wanted, ending):
    rows = ({key: f"source/{at}.{ending}", "target": f"target/{at}.png"} for at in range(1, 13))
    put(lab.data, numbered("target") | {"pairs.jsonl": lines(rows)})
    assert codes(lab.check("scan")) == wanted


def test_a_lost_image_is_its_own_splits(lab):
    put(lab.data, numbered("train", "test") | {"trainLabels.csv": table("id,label\n", "{},cat\n", range(1, 13))})
    (lab.data / "train/7.png").unlink()
    fault = only(lab.check("scan"), "file_missing")
    assert (fault.file, fault.split) == ("train/7.png", "train")
    shutil.rmtree(lab.data / "train")
    assert only(lab.check("scan"), "file_missing").file == "trainLabels.csv"


@pytest.mark.parametrize(("name", "severity"), [("train/metadata.csv", "error"), ("train.csv", "warning")])
@pytest.mark.parametrize("text", ["", "file_name,text\n"])
def test_a_table_without_rows_is_named(lab, name, severity, text):
    put(lab.data, numbered("train") | {name: text})
    assert only(lab.check("scan"), "file_empty").severity == severity


def test_a_path_that_the_hubs_loader_would_not_find_warns(lab):
    put(lab.data, numbered("train") | {"train/metadata.csv": table("file_name\n", "images/{}.png\n", range(1, 13))})
    assert "Hugging Face" in only(lab.check("scan"), "oddity").message


def test_folders_of_patients_are_no_classes_where_tables_have_the_labels(lab):
    for split, patients in (("train", "ab"), ("valid", "cd")):
        own = [f"{split}/patient_{each}/view.jpg" for each in patients]
        put(lab.data, images(*own) | {f"{split}.csv": table("Path,Edema\n", "{},1\n", own)})
    assert not lab.check("scan").findings
    (lab.data / "valid.csv").unlink()
    assert codes(lab.check("scan")) == ["classes_mismatch"]


def test_a_folder_of_labels_beside_that_of_the_images_is_no_class(lab):
    put(lab.data, numbered("training/image_2", "testing/image_2") | {"training/label_2/1.txt": "Car 0 0 1.5"})
    assert not lab.check("scan").findings


@pytest.mark.parametrize("duration", [-1, float("nan"), "abc"])
def test_a_manifests_duration_must_be_one(lab, duration):
    put(lab.data, {"a.wav": wav(), "train.jsonl": lines([{"audio_filepath": "a.wav", "duration": duration}])})
    assert codes(lab.check("scan")) == ["annotation_invalid"]


def test_beside_an_onset_the_offset_is_the_end(lab):
    speech(lab)
    write(lab.data / "events.csv", table("file,onset,offset,duration\n", "{}.wav,0.1,0.45,0.35\n"))
    assert not lab.check("scan").findings


def test_backups_and_former_names_promise_no_files(lab):
    rows = "".join(f"{at}.png,{at if at > 2 else f'IMG_{at}'}.png\n" for at in range(1, 13))
    tables = {"metadata.csv": f"file_name,original_name\n{rows}", "removed_files.csv": "file\n1.png\n99.png\n"}
    put(lab.data, numbered("train"))
    put(lab.data / "train", tables)
    assert not lab.check("scan").findings


def test_label_studios_links_are_decoded(lab):
    tasks = [{"data": {"image": f"/data/local-files/?d=images/my%20pic%20{at}.jpg"}} for at in range(3)]
    put(lab.data, images("images/my pic 0.jpg", "images/my pic 1.jpg") | {"tasks.json": json.dumps(tasks)})
    assert files(lab.check("scan"), "file_missing") == ["images/my pic 2.jpg"]


def test_a_row_that_the_hubs_loader_cannot_parse_fails(lab):
    put(lab.data, images("a.jpg", "b.jpg") | {"metadata.csv": "file_name,text\na.jpg,a cat\nb.jpg,a cat, a dog\n"})
    assert "line 3" in only(lab.check("scan"), "file_corrupt").message


PLAIN_LISTS = {
    "filelist.txt": "wavs/{}.wav|0|Words, and more|\n",
    "train.lst": "wavs/{}.wav 3\n",
    "wav.scp": "speaker-1 /elsewhere/wavs/{}.wav\n",
    "chapter.trans.txt": "{} SOME WORDS\n",
    "names.txt": "{}.wav\r\n",
    "token.txt": "{}.wav#0\tSome words\n",
    "pairs.txt": "wavs/a00f.wav wavs/{}.wav 1\n",
    "pairs.csv": "3,wavs/a00f.wav; wavs/{}.wav\n",
}


@pytest.mark.parametrize("line", ["Recordings of May", "# path and text", "the rest of a text", "-----"])
@pytest.mark.parametrize("at", [0, 5])
def test_one_line_without_bars_does_not_hide_a_list(lab, line, at):
    speech(lab)
    rows = [f"wavs/{each}.wav|Words, and more" for each in IDS]
    write(lab.data / "filelist.txt", "\n".join([*rows[:at], line, *rows[at:]]))
    (lab.data / "wavs/a07f.wav").unlink()
    taken_for_files = {line} if at else set()  # as a loader takes it
    assert set(files(lab.check("scan"), "file_missing")) == {"wavs/a07f.wav", *taken_for_files}


@pytest.mark.parametrize("name", PLAIN_LISTS)
def test_a_plain_list_needs_its_files(lab, name):
    speech(lab)
    write(lab.data / name, table("", PLAIN_LISTS[name]))
    assert lab.check("scan").findings == ()
    (lab.data / "wavs/a07f.wav").unlink()
    assert (codes(run := lab.check("scan")), files(run, "file_missing")) == (["file_missing"], ["wavs/a07f.wav"])


def test_names_with_spaces_and_lists_that_promise_little(lab):
    put(lab.data, images(*(f"my {each}.jpg" for each in IDS)))
    put(lab.data, {"some.txt": table("", "7 my {}.jpg cat\n", IDS[:4]), "bad_files.txt": "my a00f.jpg\nmy gone.jpg\n"})
    put(lab.data, {"notes.txt": "See my a01f.jpg for an example\nof what was taken.\nIt was a fine day.\n"})
    assert lab.check("scan").findings == ()
    (lab.data / "my a02f.jpg").unlink()
    assert files(lab.check("scan"), "file_missing") == ["my a02f.jpg"]


@pytest.mark.parametrize(("name", "column"), [("train/metadata.parquet", "file_name"), ("train.parquet", "image_path")])
def test_a_listing_in_parquet(lab, name, column):
    put(lab.data, images(*(f"train/{each}.jpg" for each in IDS)))
    write(lab.data / name, parquet(pa.table({column: [f"{each}.jpg" for each in IDS]})))
    assert lab.check("scan").findings == ()
    (lab.data / "train/a03f.jpg").unlink()
    assert files(lab.check("scan"), "file_missing") == ["train/a03f.jpg"]


@pytest.mark.parametrize(("header", "mark"), [("", "|"), ("id,text\n", ",")])
def test_a_stray_quote_that_swallows_rows_is_named(lab, header, mark):
    speech(lab)
    rows = [f"{each}{mark}some words" for each in IDS]
    rows[3], rows[8] = rows[3].replace("some", '"some'), rows[8] + '"'
    write(lab.data / "texts.csv", header + "\n".join(rows))
    assert f"stray quotation mark in line {4 + bool(header)}" in only(lab.check("scan"), "oddity").message
    assert lab.check("scan", quoting=False).findings == ()


@pytest.mark.parametrize("has_own_media", [False, True])
@pytest.mark.parametrize("start", ["..", "{}"])
def test_a_listing_that_leads_outside_is_followed(lab, start, has_own_media):
    put(lab.folder, {f"audio/x{each}.wav": wav(at) for at, each in enumerate(IDS)})
    paths = [f"{start.format(lab.folder)}/audio/x{each}.wav" for each in IDS]
    if has_own_media:
        speech(lab)
        paths += (f"wavs/{each}.wav" for each in IDS)
    write(lab.data / "train.jsonl", lines({"audio_filepath": each} for each in paths))
    lab.register()
    assert lab.audit().findings == ()
    (lab.folder / "audio/xa05f.wav").unlink()
    assert files(lab.audit(changed=True), "file_missing") == [str(lab.folder / "audio/xa05f.wav")]
    shutil.rmtree(lab.folder / "audio")
    assert files(lab.check("scan"), "file_missing")


@pytest.mark.parametrize(
    ("cell", "is_embedded"),
    [
        (lambda path: path, False),
        (lambda path: {"path": path}, False),
        (lambda path: {"bytes": wav(len(path) + int(path[-7:-5])), "path": path}, True),
    ],
)
def test_records_in_parquet_lead_outside_unless_they_embed_their_files(lab, cell, is_embedded):
    put(lab.folder, {f"audio/{each}.wav": wav(at) for at, each in enumerate(IDS)})
    cells = [cell(f"{lab.folder}/audio/{each}.wav") for each in IDS]
    columns = {"audio": cells, "vector": [[at, 0.5] for at in range(len(IDS))]}
    write(lab.data / "train.parquet", parquet(pa.table(columns)))
    assert lab.check("scan").findings == ()
    (lost := lab.folder / "audio/a05f.wav").unlink()
    assert files(lab.check("scan"), "file_missing") == ([] if is_embedded else [str(lost)])


@pytest.mark.parametrize(
    ("name", "text", "is_a_listing"),
    [
        ("train.csv", "path,label\n" + "/data/a.wav,1\n" * 3, True),
        ("train.tsv", "label\tpath\n" + "1\t../a.wav\n" * 3, True),
        ("train.json", json.dumps([{"images": ["/data/a.png"], "n": 1}] * 3, indent=1), True),
        ("train.jsonl", lines([{"text": 'See /img/a.png, or <img src="/img/a.png">'}] * 3), False),
        ("train.csv", "text,label\n" + "words,1\n" * 5 + '"see /img/a.png or ""/img/a.png""",1\n', False),
    ],
)
def test_records_that_only_mention_a_path_are_not_read_again_as_a_listing(lab, name, text, is_a_listing):
    write(lab.data / name, text)
    plan = planner.plan(bare(str(lab.data)), FORMATS, unwatched)
    assert bool(plan.label_shards()) == is_a_listing


@pytest.mark.parametrize("row", ["{}.wav 1\n", "{} 1\n"])
def test_titles_and_addresses_name_no_files(lab, row):
    speech(lab)
    put(
        lab.data,
        {
            "attributes.txt": table("12\nclip_id loud\n", row),
            "web.txt": table("", "https://example.org/{}.wav\n", [*IDS, "gone"]),
        },
    )
    assert lab.check("scan").findings == ()


def test_a_list_whose_files_are_all_lost_is_known_by_the_others(lab):
    for chapter in range(5):
        put(lab.data, {f"{chapter}/19-{chapter}-{at}.wav": wav(9 * chapter + at) for at in range(3) if chapter != 2})
        write(lab.data / f"{chapter}/19-{chapter}.trans.txt", "".join(f"19-{chapter}-{at} WORDS\n" for at in range(3)))
    assert files(lab.check("scan"), "file_missing") == ["2/19-2.trans.txt"]


def test_paths_of_where_records_came_from_only_warn(lab):
    (lab.folder / "uploads").mkdir()
    write(lab.data / "train.jsonl", lines({"text": each, "scan": f"{lab.folder}/uploads/{each}.png"} for each in IDS))
    assert [each.severity for each in lab.check("scan").findings] == ["warning"]
