"""Sound and video, one file at a time."""

import io
import random
import socket
import struct
import tracemalloc

import av
import pytest

from auditor.core.plan import Shard
from auditor.core.read_options import ReadOptions
from auditor.layouts.installed import FORMATS
from auditor.readers.codecs.description import Recording, Undecoded
from auditor.readers.codecs.recordings import medium_of
from auditor.storage.locations import tree_at
from tests.readers.checked.files import checked, damaged
from tests.readers.codecs import faults
from tests.readers.codecs.verdicts import is_damaged, outcome
from tests.readers.reading import observe
from tests.support.media import SOUND_TYPES, VIDEO_TYPES, film, photo, sound, wav
from tests.support.writers import write


def tag(length):
    body = b"TIT2" + length.to_bytes(4) + b"\0\0\0" + b"x" * (length - 1)
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


class Pipe(io.RawIOBase):
    """A muxer cannot go back to fill in lengths."""

    def __init__(self):
        self.data = b""

    def writable(self):
        return True

    def write(self, data):
        self.data += data
        return len(data)


def copied(data, container, out):
    with av.open(io.BytesIO(data)) as source, av.open(out, "w", container) as target:
        stream = target.add_stream_from_template(source.streams[0])
        for packet in (each for each in source.demux() if each.size):
            packet.stream = stream
            target.mux(packet)
    return out


@pytest.mark.parametrize("extension", [*SOUND_TYPES, "webm", "aiff"])
def test_a_sound_is_described(extension):
    seen = outcome(sound(extension, seconds=2, rate=24000, channels=2), "audio")
    assert seen[1:8] == (24000, 48000 if extension in ("opus", "webm") else 24000, 2, 0, 0, 0, 0)
    assert seen.seconds == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("with_sound", [False, True])
@pytest.mark.parametrize("extension", VIDEO_TYPES)
def test_a_video_is_described(extension, with_sound):
    seen = outcome(film(extension, frames=20, fps=10, with_sound=with_sound), "video")
    assert (seen.frames, seen.height, seen.width, seen.fps, seen.channels) == (20, 64, 96, 10, with_sound)
    assert seen.seconds == pytest.approx(2, abs=0.25)


def aiff_without_lengths(data):
    data, common, samples = bytearray(data), data.index(b"COMM"), data.index(b"SSND")
    for at, length in ((4, 0x7F00002E), (common + 10, 0x3F800000), (samples + 4, 0x7F000008)):
        data[at : at + 4] = length.to_bytes(4)
    return bytes(data)


UNUSUAL = {
    "a WAV from a pipe": lambda: copied(wav(), "wav", Pipe()).data,
    "a FLAC from a pipe": lambda: copied(sound("flac"), "flac", Pipe()).data,
    "an MP3 from a pipe": lambda: copied(sound("mp3"), "mp3", Pipe()).data,
    "a CAF from a pipe": lambda: copied(wav(seconds=1.1), "caf", Pipe()).data,
    "an AIFF from SoX's pipe": lambda: aiff_without_lengths(sound("aiff")),
    "raw MPEG-4": lambda: copied(film("avi"), "m4v", Pipe()).data,
    "a live WebM": lambda: copied(film("webm"), "webm", Pipe()).data,
    "a WAV with a tag behind": lambda: wav() + b"id3 " + struct.pack("<I", 120) + tag(100),
    "a tag in Latin-1": lambda: film("webm").replace(b"Lavf", b"\xe9t\xe9 "),
    "an MP3 between tags": lambda: tag(5000) + sound("mp3") + b"TAG" + bytes(125),
    "a FLAC behind a tag": lambda: tag(300) + sound("flac"),
    "two MP3 files joined": lambda: sound("mp3") + sound("mp3", 1),
    "two Ogg files joined": lambda: sound("opus") + sound("opus", 1),
    "silence": lambda: wav()[:44] + bytes(16000),
    "a fragmented MP4": lambda: film("mp4", movflags="frag_keyframe+empty_moov"),
    "an MP4 with a trailer": lambda: film("mp4") + b"\0\0\x01\x0aSEFH" + bytes(20),
    "one frame": lambda: film("mp4", frames=1),
    "H.265": lambda: film("mp4", codec="libx265", frames=5),
    "Motion JPEG": lambda: film("avi", codec="mjpeg", frames=5),
}


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_files_are_sound(name):
    data = UNUSUAL[name]()
    assert isinstance(outcome(data, medium_of(data)), Recording)


@pytest.mark.parametrize("start", [0, 100], ids=["from its first frame", "from inside a frame"])
def test_an_mp3_without_a_tag_is_checked_beside_records(tmp_path, start):
    tagged = sound("mp3", rate=48000, channels=2)
    with av.open(io.BytesIO(tagged)) as file:
        bare = b"".join(map(bytes, file.demux()))[start:]
    seen = checked(tmp_path, {"bare.mp3": bare, "tagged.mp3": tagged})
    assert (seen.findings, list(seen.checked)) == ((), ["bare.mp3", "tagged.mp3"])
    assert damaged(checked(tmp_path, {"bare.mp3": bare[:-50]})) == ["bare.mp3"]


@pytest.mark.parametrize("extension", ["wav", "flac", "mp3", "opus", "m4a"])
def test_every_cut_of_a_sound_is_found(extension):
    rng, data = random.Random(1), sound(extension)
    assert all(is_damaged(faults.cut(data, rng), "audio") for _ in range(60))


@pytest.mark.parametrize("extension", VIDEO_TYPES)
def test_every_cut_and_every_hole_of_a_video_is_found(extension):
    rng, data = random.Random(2), film(extension, size=(160, 120))
    assert all(is_damaged(faults.cut(data, rng), "video") for _ in range(40))
    assert all(is_damaged(faults.holed(data, rng), "video") for _ in range(20))


@pytest.mark.parametrize("extension", ["flac", "mp3", "opus", "m4a", "aac"])
def test_a_hole_in_compressed_sound_is_found(extension):
    rng, data = random.Random(3), sound(extension, seconds=8)
    assert all(is_damaged(faults.holed(data, rng), "audio") for _ in range(20))


@pytest.mark.parametrize("extension", ["flac", "opus"])
def test_a_flip_under_a_checksum_is_found(extension):
    rng, data = random.Random(4), sound(extension)
    assert all(is_damaged(faults.flipped(data, rng, len(data) // 3), "audio") for _ in range(60))


def test_ogg_in_segments_has_no_end_mark_and_is_only_odd(lab, data):
    options = {"segment_time": "1", "segment_format": "ogg"}
    with (
        av.open(io.BytesIO(sound("opus", seconds=3))) as source,
        av.open(f"{data}/%d.opus", "w", "segment", options) as target,
    ):
        stream = target.add_stream_from_template(source.streams[0])
        for packet in (each for each in source.demux() if each.size):
            packet.stream = stream
            target.mux(packet)
    write(data / "whole.opus", sound("opus"))
    run = lab.check()
    assert (run.status, run.splits[0].found) == ("passed", len(list(data.iterdir())))
    assert {each.file for each in run.findings} == {each.name for each in data.iterdir()} - {"whole.opus"}


@pytest.mark.parametrize(("coding", "bits", "more", "expected"), [(1, 16, b"", Recording), (7, 8, bytes(2), Undecoded)])
def test_big_endian_wav_is_no_damage_unless_it_is_cut(coding, bits, more, expected):
    description = struct.pack(">4sIHHIIHH", b"fmt ", 16 + len(more), coding, 1, 8000, 1000 * bits, bits // 8, bits)
    body = b"WAVE" + description + more + b"data" + (800).to_bytes(4) + random.Random(5).randbytes(800)
    data = b"RIFX" + len(body).to_bytes(4) + body
    assert isinstance(outcome(data, "audio"), expected)
    assert is_damaged(data[:-100], "audio")


def test_a_flac_that_ends_between_frames_is_held_against_its_header():
    data = sound("flac")
    with av.open(io.BytesIO(data)) as file:
        last = [each.pos for each in file.demux() if each.size][-2]
    assert "but its header says 2 s" in outcome(data[:last], "audio").what


@pytest.mark.parametrize(
    ("reader", "data"),
    [
        *(("audiofolder", sound(each)) for each in ("wav", "mp3", "opus", "m4a")),
        *(("videofolder", film(each)) for each in VIDEO_TYPES),
        ("videofolder", film("mp4", movflags="frag_keyframe+empty_moov")),
    ],
    ids=lambda value: value if isinstance(value, str) else value[:8].hex(),
)
def test_a_scan_finds_a_cut_without_decoding(tmp_path, reader, data):
    write(tmp_path / "whole", data)
    write(tmp_path / "cut", data[: len(data) * 2 // 3])
    assert observe(tmp_path, "whole", reader).findings == ()
    assert [each.code for each in observe(tmp_path, "cut", reader).findings] == ["file_truncated"]


def test_a_codec_that_is_lacking_is_no_damage():
    data = film("mkv").replace(b"V_MPEG4/ISO/AVC", b"V_FUTURE/ISO/AB")
    assert isinstance(outcome(data, "video"), Undecoded)


def test_amr_with_pauses_is_no_damage():
    speech, pause = b"\x3c" + bytes(range(31)), b"\x44" + bytes(5)
    assert isinstance(outcome(b"#!AMR\n" + speech * 5, "audio"), Recording)
    assert not is_damaged(b"#!AMR\n" + speech * 5 + pause + speech, "audio")  # only a newer FFmpeg decodes it


def test_lost_packets_of_a_wmv_are_found():
    rng, data = random.Random(5), film("wmv", frames=60, size=(160, 120))
    assert outcome(data, "video").frames == 60
    assert all(is_damaged(faults.cut(data[:-2000], rng), "video") for _ in range(20))
    assert all(is_damaged(faults.holed(data[:-2000], rng) + data[-2000:], "video") for _ in range(20))


def test_a_change_of_rate_or_size_on_the_way_is_noted():
    assert not outcome(sound("aac") + sound("aac"), "audio").changes_rate
    assert outcome(sound("aac") + sound("aac", rate=44100), "audio").changes_rate
    parts = [copied(film("avi", size=size), "m4v", Pipe()).data for size in ((96, 64), (48, 32))]
    assert not outcome(parts[0] * 2, "video").changes_size
    assert outcome(b"".join(parts), "video").changes_size


def test_a_picture_is_no_recording():
    assert "is an image, not a video" in outcome(photo(), "video").what


def with_reference(data, target):
    """A MOV whose frames are said to lie in another file."""
    alias = bytes(10) + bytes(28) + bytes(12) + bytes(64) + bytes(16) + b"\0\1\0\1" + bytes(16)
    alias += b"\0\2" + len(target).to_bytes(2) + target + bytes(len(target) % 2) + b"\xff\xff\0\0"
    entry = (12 + len(alias)).to_bytes(4) + b"alis" + bytes(4) + alias
    at = data.rindex(b"dref") + 12
    data, grown = bytearray(data[:at] + entry + data[at + 12 :]), len(entry) - 12
    for name in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        start = data.rindex(name, 0, at) - 4
        data[start : start + 4] = (int.from_bytes(data[start : start + 4]) + grown).to_bytes(4)
    return bytes(data)


def test_a_file_never_makes_the_decoder_open_another(tmp_path):
    real = write(tmp_path / "real.mov", film("mov"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        for data in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}\n#EXT-X-ENDLIST\n".encode(),
            f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{real}\n#EXT-X-ENDLIST\n".encode(),
            b"ffconcat version 1.0\nfile real.mov\n",
            tag(20) + b"ffconcat version 1.0\nfile real.mov\n",
            with_reference(real.read_bytes(), bytes(real)),
            with_reference(real.read_bytes(), url.encode()),
        ):
            assert is_damaged(data, "video")
        with pytest.raises(BlockingIOError):
            server.accept()


def examine(folder, name, progress):
    tree = tree_at(str(folder))
    shard = Shard((tree.stat(name),), reader="audiofolder")
    reading = FORMATS.reading(tree, shard, ReadOptions(records=True, contents=False, examine=True), progress)
    (block,) = FORMATS.read(reading)
    return next(iter(block.columns["outcome"]))


def test_a_long_recording_is_streamed_and_shows_progress(tmp_path):
    size, reports = write(tmp_path / "long.aiff", sound("aiff", seconds=200, rate=48000, channels=2)).stat().st_size, []
    tracemalloc.start()
    try:
        seen = examine(tmp_path, "long.aiff", lambda read: read and reports.append(read))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert seen.seconds == pytest.approx(200)
    assert peak < size / 8
    assert sum(reports) == size
    assert len(reports) > 30
