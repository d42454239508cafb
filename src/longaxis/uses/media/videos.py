"""Video files to RGB frames and back, a frame at a time."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from longaxis import threads
from longaxis.errors import InputError, importing_extra
from longaxis.files.containers import damage_reported
from longaxis.files.wording import Origin
from longaxis.text import counted
from longaxis.uses.media.kinds import MOST_FRAME_PIXELS, Frame, Playback, Video, check_size
from longaxis.uses.media.opening import opened

with importing_extra("media"):
    import av
    from av.video.reformatter import VideoReformatter

_BT709, _LIMITED_RANGE = 1, 1
_MOST_THREADS = 6  # Each holds frames of its own.
# Before version 19, PyAV refuses a file whose title is not UTF-8.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}
)
_ENCODERS = {
    # Lossless H.264 is twice as fast as FFV1, which would take longer than decoding does.
    ".mkv": ("matroska", "libx264rgb", {"qp": "0", "preset": "ultrafast"}),
    ".mp4": ("mp4", "libx264", {"crf": "15", "preset": "superfast"}),
}


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    with opened(path) as file:
        with _parsing(path, "a video or a picture"):
            # Without protocols, a playlist cannot have FFmpeg fetch what it names.
            container = av.open(file, "r", options={"protocol_whitelist": "none"}, **_ANY_TAGS)
        with container:
            yield _video_in(container, path)


@contextmanager
def _parsing(path: Path, kind: str) -> Iterator[None]:
    with damage_reported(Origin(str(path)), kind):
        try:
            yield
        except av.MemoryError:  # FFmpeg refuses to ask for over 2 GB.
            raise ValueError("it gives an impossible length") from None


def _video_in(container: Any, path: Path) -> Video:
    stream = container.streams.best("video")
    # FFmpeg would draw a text file as a film of a terminal, and give one tile of a phone's HEIC.
    is_heif = "mif1" in container.metadata.get("compatible_brands", "")
    if stream is None or container.format.name == "tty" or is_heif:
        raise InputError(f"{path}: it holds no video. If it is a picture, save it as PNG or JPEG.")
    if (decoder := stream.codec_context) is None:
        raise InputError(f"{path}: FFmpeg has no decoder for this video. Save it as H.264.")
    check_size(path, decoder.height, decoder.width, is_video=True)
    # For frames that grow later. FFmpeg counts their padding too.
    decoder.options = {"max_pixels": str(2 * MOST_FRAME_PIXELS)}
    decoder.thread_type = "AUTO"
    decoded = _decoded(container, stream, path)
    first = next(decoded, None)
    if first is None:
        raise InputError(f"{path}: its video has no frames that can be read. Copy it again.")
    check_size(path, first.height, first.width, is_video=True)

    seconds = (container.duration or 0) / av.time_base
    # A bare stream has no duration, and FFmpeg then gives 25 as the average of any rate.
    rate = _fraction((seconds and stream.average_rate) or stream.guessed_rate or Playback().rate)
    (turns, is_mirrored), aspect = _orientation(first), _fraction(stream.sample_aspect_ratio or 1)
    playback = Playback(
        rate,
        _fraction(stream.time_base or 1 / rate),
        1 / aspect if turns % 2 else aspect,
        first.color_primaries,
        first.color_trc,
    )
    notes = list(_losses(container.streams, first.format))
    inspected = _inspected(first, decoded, stream.frames, seconds, notes)
    frames = _upright(inspected, first, turns, playback)
    if is_mirrored:
        frames = (Frame(time, pixels[:, ::-1]) for time, pixels in frames)
    return Video(frames, playback, stream.frames or round(seconds * rate), notes)


def _fraction(ratio: Any) -> Fraction:
    """PyAV has a type of its own for these."""
    return Fraction(ratio.numerator, ratio.denominator)


def _orientation(frame: Any) -> tuple[int, bool]:
    """How a player shows the frame: quarter turns to the left, and then perhaps a mirror."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 0, False
    (a, b), (c, d) = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].tolist()
    is_mirrored = a * d < b * c
    return round(math.atan2(-b, -a if is_mirrored else a) / (math.pi / 2)), is_mirrored


def _decoded(container: Any, stream: Any, path: Path) -> Iterator[Any]:
    with _parsing(path, "a video"):
        yield from container.decode(stream)


def _losses(streams: Any, pixel_format: Any) -> Iterator[str]:
    if streams.audio:
        yield "The audio was dropped."
    if streams.subtitles:
        yield "The subtitles were dropped."
    if len(streams.video) > 1:
        yield f"Only the main one of {len(streams.video)} video streams was kept."
    if any(component.is_alpha for component in pixel_format.components):
        yield "Any transparency was dropped."
    if (bits := max(component.bits for component in pixel_format.components)) > 8:
        yield f"Colour was reduced from {bits} bits to 8, and the PSNR is measured against that."


def _inspected(
    first: Any, others: Iterator[Any], listed: int, seconds: float, notes: list[str]
) -> Iterator[Any]:
    """Pass the frames on, and note the faults that FFmpeg would play through without a word."""
    count, damaged, resized = 0, 0, 0
    for frame in chain([first], others):
        count += 1
        damaged += frame.is_corrupt
        resized += (frame.width, frame.height) != (first.width, first.height)
        yield frame
    if damaged:
        notes.append(f"The source has {counted(damaged, 'damaged frame')}, kept as they look.")
    if resized:
        notes.append(f"The frame size changes. All are scaled to {first.width}x{first.height}.")
    if count < listed:
        notes.append(f"The source lists {listed:,} frames, but only {count:,} of them play.")
    elif not listed and frame.time is not None and frame.time + 0.25 < 0.95 * seconds:
        notes.append(
            f"The source claims {seconds:.1f} s, but its last frame is at {frame.time:.1f}."
        )


def _upright(frames: Iterable[Any], first: Any, turns: int, playback: Playback) -> Iterator[Frame]:
    """Frames in RGB at the first one's size, with times that start at 0 and always rise."""
    reformatter, interval = (
        VideoReformatter(),
        max(1, round(1 / playback.rate / playback.time_base)),
    )
    time = -interval
    for frame in frames:
        stated = (frame.pts or 0) - (first.pts or 0)
        time = stated if stated > time else time + interval
        rgb = reformatter.reformat(frame, first.width, first.height, "rgb24", threads=1)
        yield Frame(time, np.rot90(rgb.to_ndarray(), turns))


def write_video(frames: Iterable[Frame], playback: Playback, path: Path, file: BinaryIO) -> None:
    try:
        _write(frames, playback, path.suffix.lower(), file)
    except av.FFmpegError as error:
        raise InputError(
            f"{path}: this format cannot hold frames of this size or timing ({error.strerror})."
            " Use .png."
        ) from None


def _write(frames: Iterable[Frame], playback: Playback, suffix: str, file: BinaryIO) -> None:
    """Each frame is copied before the next is asked for."""
    form, codec, options = _ENCODERS[suffix]
    reformatter = VideoReformatter()
    with av.open(file, "w", format=form) as container:
        stream: Any = container.add_stream(codec, playback.rate, options)
        for time, pixels in frames:
            frame = av.VideoFrame.from_numpy_buffer(pixels, "rgb24")
            if not stream.codec_context.is_open:
                _configure(stream, frame, playback, is_rgb=suffix == ".mkv")
            if suffix != ".mkv":
                frame = reformatter.reformat(
                    frame,
                    format=stream.codec_context.pix_fmt,
                    dst_colorspace=_BT709,
                    dst_color_range=_LIMITED_RANGE,
                )
            frame.pts, frame.time_base = time, playback.time_base
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def _configure(stream: Any, frame: Any, playback: Playback, is_rgb: bool) -> None:
    encoder = stream.codec_context
    encoder.width, encoder.height = frame.width, frame.height
    stream.time_base = encoder.time_base = playback.time_base
    encoder.sample_aspect_ratio = playback.pixel_aspect
    encoder.color_primaries, encoder.color_trc = playback.primaries, playback.transfer
    encoder.thread_type = "FRAME"  # The encoder then works while the next frames are decoded.
    encoder.thread_count = min(threads.available() + 1, _MOST_THREADS)
    if is_rgb:
        encoder.pix_fmt = "rgb24"
    else:
        # Every player knows colour at half the resolution, but it needs sides of even length.
        encoder.pix_fmt = "yuv444p" if frame.width % 2 or frame.height % 2 else "yuv420p"
        encoder.colorspace, encoder.color_range = _BT709, _LIMITED_RANGE
