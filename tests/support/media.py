"""Photographs, sound and video, written by Pillow, the standard library and FFmpeg."""

import io
import wave
from fractions import Fraction

import av
import numpy as np
from PIL import Image

_SOUND = {  # container and codec, by extension
    "flac": ("flac", "flac"),
    "mp3": ("mp3", "libmp3lame"),
    "ogg": ("ogg", "libopus"),
    "opus": ("ogg", "libopus"),
    "m4a": ("mp4", "aac"),
    "aac": ("adts", "aac"),
    "webm": ("webm", "libopus"),
    "aiff": ("aiff", "pcm_s16be"),
}
_VIDEO = {
    "mp4": ("mp4", "libx264"),
    "mov": ("mov", "libx264"),
    "mkv": ("matroska", "libx264"),
    "webm": ("webm", "libvpx-vp9"),
    "avi": ("avi", "mpeg4"),
    "wmv": ("asf", "wmv2"),
}
SOUND_TYPES = ("wav", "flac", "mp3", "opus", "m4a", "aac")
VIDEO_TYPES = ("mp4", "mov", "mkv", "webm", "avi")


def scene(seed=0, size=(96, 64)):
    """Soft shapes with grain, which compress as a photograph does."""
    rng = np.random.default_rng(seed)
    shapes = Image.fromarray(rng.integers(25, 230, (5, 7, 3), np.uint8)).resize(size, Image.Resampling.BICUBIC)
    grain = rng.normal(0, 7, (size[1], size[0], 1))
    return Image.fromarray((np.asarray(shapes) + grain).clip(0, 255).astype(np.uint8))


def saved(image, kind="JPEG", **options):
    image.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def photo(seed=0, size=(320, 240), **options):
    return saved(scene(seed, size), **{"quality": 90} | options)


def samples(seed, count, channels=1):
    rng = np.random.default_rng(seed)
    tone = 8000 * np.sin(np.arange(count) * rng.uniform(0.03, 0.2))
    return (tone[:, None] + rng.normal(0, 700, (count, channels))).astype("<i2")


def wav(seed=0, seconds=0.5, rate=16000, channels=1):
    with wave.open(out := io.BytesIO(), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(samples(seed, int(seconds * rate), channels).tobytes())
    return out.getvalue()


def _add_sound(file, stream, seed, seconds):
    values = samples(seed, int(seconds * stream.rate), stream.layout.nb_channels).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(values, format="s16", layout=stream.layout.name)
    frame.sample_rate, frame.pts = stream.rate, 0
    file.mux(stream.encode(frame))
    file.mux(stream.encode())


def sound(extension, seed=0, seconds=2, rate=16000, channels=1):
    if extension == "wav":
        return wav(seed, seconds, rate, channels)
    container, codec = _SOUND[extension]
    with av.open(out := io.BytesIO(), "w", container) as file:
        _add_sound(file, file.add_stream(codec, rate=rate, layout=("mono", "stereo")[channels - 1]), seed, seconds)
    return out.getvalue()


def film(extension, seed=0, frames=20, size=(96, 64), fps=10, codec=None, with_sound=False, **options):
    """`options` go to the container."""
    container, usual = _VIDEO[extension]
    with av.open(out := io.BytesIO(), "w", container, options) as file:
        stream = file.add_stream(codec or usual, rate=Fraction(fps), width=size[0], height=size[1])
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        track = with_sound and file.add_stream("libopus" if extension == "webm" else "aac", rate=16000, layout="mono")
        for index in range(frames):
            file.mux(stream.encode(av.VideoFrame.from_image(scene(seed * 1000 + index, size))))
        file.mux(stream.encode())
        if track:
            _add_sound(file, track, seed, frames / fps)
    return out.getvalue()
