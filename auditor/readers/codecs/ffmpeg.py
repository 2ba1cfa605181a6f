"""Decodes every frame of a recording. FFmpeg conceals damage, so its errors, flags and log are all checked."""

import re
from dataclasses import dataclass, field
from typing import Any

import av

from auditor.core.limits import MAX_PIXELS
from auditor.core.text import brief
from auditor.readers.codecs import holes
from auditor.readers.codecs.container import Container, Length
from auditor.readers.codecs.description import CONSTANT, VARIED, Recording, Undecoded, check_pixels, undecodable
from auditor.readers.codecs.framing.source import Source
from auditor.storage.tree import Progress

Log = list[tuple[int, str, str]]  # level, author, message

_BOUNDED = {"max_pixels": str(MAX_PIXELS)}
_NOTHING_ELSE_OPENS = {"protocol_whitelist": "none", "enable_drefs": "0"}
# From version 19 on, av takes tags that are not UTF-8 by itself, and has no such option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
_CHECKS = "crccheck+bitstream+buffer+explode"
# With all the checks, these decoders reject valid files: a clip cut from an open group of pictures, legal stuffing
# bits, a webcam's own headers.
_FEWER_CHECKS = {"h264": "crccheck+bitstream+buffer", "mp3float": "crccheck+explode", "mjpeg": "bitstream+buffer"}
_HARMLESS = re.compile(
    r"""
    h264:\ (mmco:\ unref\ short|number\ of\ reference\ frames|co\ located\ POCs|SEI\ type)
    | mpeg4:\ warning:\ first\ frame\ is\ no\ keyframe
    | mjpeg:\ unable\ to\ decode\ APP\ fields
    | vorbis:\ Overread
    """,
    re.X,
)
_TAG_BETWEEN_FRAMES = "Header missing"
_SLACK_SECONDS = {Length.EXACT: 2e-6, Length.ROUGH: 0.5}
_BUFFER_BYTES = 1 << 18
_INAUDIBLE = 1e-6  # lossy codecs do not give zeros back exactly

# Some damage shows only in the log, which is off by default and skips a message that the previous file also had.
av.logging.set_level(max(av.logging.get_level() or 0, av.logging.ERROR))
av.logging.set_skip_repeated(False)


class _Complaint(Exception):
    pass


@dataclass
class _Track:
    decoder: Any
    is_sound: bool
    packets: int = 0
    frames: int = 0
    seconds: float = 0.0  # of sound
    first_frame: Any = None
    forms: set[Any] = field(default_factory=set)  # its sample rates, or its sizes
    is_silent: bool = True  # so far
    end: float = 0.0  # in seconds
    key_time: int | None = None  # of the first packet, if decoding can start there
    doubt: str | None = None  # an error in the latest packet, excused if that is the last one


class _Decoding:
    def __init__(self, opened: Any, container: Container, log: Log, threads: int, *, open_ended: bool) -> None:
        self._opened, self._container, self._log = opened, container, log
        self._open_ended = open_ended
        self.stated = (
            None if open_ended or container.length is Length.GUESSED else (opened.duration or 0) / av.time_base
        )
        self._excuses_ends = container.cuts_frames or bool(container.length is Length.EXACT and self.stated)
        self.reached = 0.0  # in seconds
        self._lacking: str | None = None
        self._tracks: dict[int, _Track] = {}
        for stream in opened.streams:
            if stream.type in ("audio", "video") and not stream.disposition & av.stream.Disposition.attached_pic:
                self._add(stream, threads)
        log.clear()  # messages on tags and covers are harmless, and those on frames will be repeated

    def _add(self, stream: Any, threads: int) -> None:
        decoder = stream.codec_context
        if decoder is None or (self._container.name, decoder.name) == ("WAV", "amrnb"):  # FFmpeg misreads NMS ADPCM
            self._lacking = f"{'sound' if stream.type == 'audio' else 'video'} in a codec that FFmpeg lacks here"
            return
        track = self._tracks[stream.index] = _Track(decoder, stream.type == "audio")
        if not track.is_sound:
            check_pixels(decoder.width * decoder.height)
        decoder.options = _BOUNDED | {"err_detect": _FEWER_CHECKS.get(decoder.name, _CHECKS)}
        decoder.thread_type, decoder.thread_count = "FRAME", 1 if track.is_sound else threads

    def run(self, progress: Progress) -> None:
        latest: dict[int, int] = {}
        for packet in self._opened.demux():
            progress(0)
            if packet.size:
                index = packet.stream_index
                latest[index] = max(latest.get(index, 0), (packet.pts or 0) + (packet.duration or 0))
                if track := self._tracks.get(index):
                    self._take(packet, track)
        for track in self._tracks.values():
            self._count(track.decoder.decode(None), track)
        self._listen()
        ends = {index: float(end * self._opened.streams[index].time_base) for index, end in latest.items()}
        for index, track in self._tracks.items():
            track.end = ends.get(index, 0.0)
        sound = (track.seconds for track in self._tracks.values())
        self.reached = max((*sound, *(() if self._container.length is Length.EXACT else ends.values())), default=0.0)

    def _take(self, packet: Any, track: _Track) -> None:
        if track.doubt:
            raise _Complaint(track.doubt)
        track.packets += 1
        if track.packets == 1 and packet.has_sidedata("encryption_info"):
            raise Undecoded(f"an encrypted {self._container.name} file")
        if track.is_sound:
            self._take_sound(packet, track)
            return
        if track.packets == 1 and packet.is_keyframe:
            track.key_time = packet.pts
        if track.decoder.name in holes.CODECS and holes.has_hole(
            bytes(packet), track.decoder.name, track.decoder.extradata
        ):
            raise _Complaint("a frame has a run of zeros, as a lost block of a disk leaves")
        # A clip that was cut without re-encoding may keep a few frames that depend on what was cut off.
        if track.frames or None in (packet.pts, track.key_time) or packet.pts >= track.key_time:
            self._decode(packet, track)

    def _take_sound(self, packet: Any, track: _Track) -> None:
        self._listen()
        try:
            self._decode(packet, track)
        except (_Complaint, av.FFmpegError) as error:
            own = [each for each in self._log if each[1] == track.decoder.name]
            cause = _cause(error, own)
            is_a_tag = self._container.name == "MP3" and cause == _TAG_BETWEEN_FRAMES
            if not (self._excuses_ends or is_a_tag):
                raise
            self._log[:] = [each for each in self._log if each not in own]
            if track.packets > 1 and not is_a_tag:
                track.doubt = cause

    def _decode(self, packet: Any, track: _Track) -> None:
        if packet.is_corrupt and not self._open_ended:
            raise _Complaint("a packet is cut or damaged")
        self._count(packet.decode(), track)
        self._listen()

    def _count(self, frames: list[Any], track: _Track) -> None:
        for frame in frames:
            if frame.is_corrupt:
                raise _Complaint("a frame is damaged")
            track.frames += 1
            track.first_frame = track.first_frame or frame
            if track.is_sound:
                track.seconds += frame.samples / (rate := frame.sample_rate)
                track.is_silent = track.is_silent and _is_silent(frame)
            track.forms.add(rate if track.is_sound else (frame.height, frame.width))

    def _listen(self) -> None:
        while self._log:
            if _is_serious(self._log[0]):
                raise _Complaint(self._log[0][2])
            del self._log[0]

    @property
    def has_frames(self) -> bool:
        return any(track.frames for track in self._tracks.values())

    def recording(self) -> Recording:
        if self._lacking:
            raise Undecoded(self._lacking)
        if any(track.packets and not track.frames for track in self._tracks.values()):
            raise _Complaint("a track gives no frames")
        used = [(index, track) for index, track in self._tracks.items() if track.frames]
        if not used:
            raise undecodable("has a header, but no sound or picture.")
        described = Recording()
        if sound := next((track for _, track in used if track.is_sound), None):
            rate, channels = sound.first_frame.sample_rate, sound.first_frame.layout.nb_channels
            described = Recording(
                sound.seconds,
                _original_rate(sound.decoder) or rate,
                rate,
                channels,
                changes_rate=len(sound.forms) > 1,
                content=CONSTANT if sound.is_silent else VARIED,
            )
        for index, track in [each for each in used if not each[1].is_sound][:1]:
            stream, frame = self._opened.streams[index], track.first_frame
            start = float((stream.start_time or 0) * stream.time_base)
            fps = float(stream.guessed_rate or stream.average_rate or 0)
            described = described._replace(
                seconds=max(each.end for _, each in used) - start,
                frames=track.frames,
                height=frame.height,
                width=frame.width,
                fps=fps,
                changes_size=len(track.forms) > 1,
                content=VARIED,  # a film may be silent
            )
        return described


def _is_silent(frame: Any) -> bool:
    samples = frame.to_ndarray()
    return not samples.size or float(samples.max()) - float(samples.min()) < _INAUDIBLE


def _original_rate(decoder: Any) -> int:
    header = decoder.extradata or b""
    return int.from_bytes(header[12:16], "little") if header.startswith(b"OpusHead") else 0


def _is_serious(entry: tuple[int, str, str]) -> bool:
    level, author, message = entry
    return level <= av.logging.ERROR and not _HARMLESS.match(f"{author}: {message}")


def _cause(error: Exception, log: Log) -> str:
    said = next((each[2] for each in log if _is_serious(each)), None)
    return brief(said or getattr(error, "strerror", None) or error, 150).rstrip(". ")


def decode(source: Source, container: Container, progress: Progress, threads: int) -> Recording:
    open_ended = container.is_open_ended(source)
    source.file.seek(0)
    decoding = None
    with av.logging.Capture(local=threads == 1) as log:
        try:
            with av.open(
                source.file,
                "r",
                container.demuxer,
                _NOTHING_ELSE_OPENS | _BOUNDED,
                buffer_size=_BUFFER_BYTES,
                **_ANY_TAGS,
            ) as opened:
                decoding = _Decoding(opened, container, log, threads, open_ended=open_ended)
                decoding.run(progress)
                recording = decoding.recording()
        except (_Complaint, av.FFmpegError) as error:
            # After the first frames, "patch welcome" means unsupported only in AMR (pauses). Elsewhere it may be
            # damage.
            is_of_its_kind = container.name == "AMR" or not (decoding and decoding.has_frames)
            if isinstance(error, av.error.PatchWelcomeError) and is_of_its_kind:
                raise Undecoded(f"a kind of {container.name} that FFmpeg does not read") from None
            raise undecodable(f"does not decode as {container.name}: {_cause(error, log)}.") from None
    if decoding.stated and decoding.reached < decoding.stated - _SLACK_SECONDS[container.length]:
        raise undecodable(f"lasts {decoding.reached:.6g} s, but its header says {decoding.stated:.6g} s.")
    return recording
