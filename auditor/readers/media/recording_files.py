"""One file of sound or video. It is streamed, so a film needs no more memory than a clip."""

import io
from typing import BinaryIO, cast

from auditor.core.machine import cores
from auditor.core.vocabulary import Code
from auditor.readers.codecs import measuring, recordings
from auditor.readers.codecs.description import Outcome, Recording, outcome_of
from auditor.readers.codecs.framing.source import Source
from auditor.readers.impostors import HEAD_BYTES
from auditor.readers.media import media_files
from auditor.readers.reading import Reading

_HELD_WHOLE = 16 << 20  # smaller files are read into memory, since framing and decoding each need a pass
_BUFFER_BYTES = 1 << 18
_BYTES_WORTH_THREADS = 1 << 20
_MOST_THREADS = 4
_TRUSTED_NAMES = {"wav": ("WAV", "NIST SPHERE", "Wave64"), "flac": ("FLAC",)}  # others are opened by their content


def look(reading: Reading, name: str, content: media_files.Content) -> media_files.Seen:
    options, data = reading.options, None
    is_wanted = options.records and options.contents
    if isinstance(content, bytes) or is_wanted or content.size <= _HELD_WHOLE:
        source = Source.of(data := media_files.whole(content, "a recording"))
    else:
        source = Source(cast(BinaryIO, io.BufferedReader(content, _BUFFER_BYTES)), content.size)
    if not (found := recordings.find(source, expected=True)):
        expected = "a video" if reading.traits.features[0].type == "video" else "a sound"
        raise media_files.not_a(reading, expected, source.at(0, HEAD_BYTES))
    kind, extension = found.container.name, name.rpartition(".")[2]
    if kind not in _TRUSTED_NAMES.get(extension.lower(), (kind,)):
        reading.report(
            Code.ODDITY, name, f"is {kind}, but is named .{extension}.", advice="Loaders that trust the name will fail."
        )
    outcome: Outcome | None = recordings.outline(source, found)
    if found.container.lacks_end_mark(source):
        advice = "`ffmpeg -f segment` writes such files, but a cut can leave one too."
        reading.report(Code.ODDITY, name, f"ends without {kind}'s end-of-stream mark.", advice=advice)
    if options.examine and not outcome:
        threads = min(cores(), _MOST_THREADS) if source.size >= _BYTES_WORTH_THREADS else 1
        outcome = outcome_of(recordings.decode, source, found, reading.progress, threads=threads)
    if options.measure and isinstance(outcome, Recording):
        reading.measures[name] = measuring.of_recording(outcome)
    return (None, outcome) if options.examine else (data if is_wanted else None, None)
