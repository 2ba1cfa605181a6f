"""Folders of photographs, sound and video, against the tools that people would use. Above 1, we are faster."""

from tests.benchmarks import workloads
from tests.benchmarks.measure import Figure, audit, best, peak_memory, rates
from tests.benchmarks.speed import baseline

PHOTOS = 20_000
RECORDINGS = {"flac": 400, "mp3": 400, "opus": 200, "mp4": 16, "webm": 16}


def photos(root):
    folders = [workloads.photos(root, count) for count in (PHOTOS, 16)]
    for depth, runs, floors in (("scan", 7, {"b3sum": 0.75}), ("pipeline", 2, {"photos": 2.0, "jpeginfo": 1.1})):
        theirs = [baseline(kind, each) for kind in floors for each in folders]
        whole, start, *others = best(runs, *(audit(each, depth) for each in folders), *theirs)
        yield from rates(f"{depth}, marginal", folders[0], PHOTOS, whole - start)
        for (kind, floor), full, least in zip(floors.items(), others[::2], others[1::2], strict=True):
            name = "tf.data" if kind == "photos" else kind
            yield Figure(f"{depth}, marginal, against {name}", (full - least) / (whole - start), "x", floor)
            if kind == "photos":
                yield Figure(f"{depth} ({whole:.1f} s), whole, against {name}", full / whole, "x", 1.4)


def recordings(root):
    """`ffmpeg` gets many files in one command, or starting it would be most of its time."""
    for extension, count in RECORDINGS.items():
        full, least = (workloads.recordings(root, extension, each) for each in (count, 1))
        commands = (
            audit(full, "pipeline"),
            audit(least, "pipeline"),
            baseline("ffmpeg", full),
            baseline("ffmpeg", least),
        )
        whole, start, theirs, their_start = best(3, *commands)
        yield from rates(f"{extension}, whole", full, count, whole)
        yield Figure(f"{extension} ({whole:.1f} s), whole, against ffmpeg", theirs / whole, "x")
        yield Figure(f"{extension}, marginal, against ffmpeg", (theirs - their_start) / (whole - start), "x", 0.8)


def film(root):
    clip, long = (peak_memory(audit(workloads.film(root, seconds), "pipeline"))[0] for seconds in (10, 7200))
    yield Figure(f"memory for a film of two hours ({long:.0f} MB) over a clip's", long / clip, "x", most=1.1)
