"""`longaxis.compress`."""

import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from longaxis.errors import InputError
from longaxis.files.atomic import check_destinations, replacing
from longaxis.text import counted
from longaxis.uses.codec import container
from longaxis.uses.codec.groups import Encoder
from longaxis.uses.codec.layout import GROUP_FRAMES, Layout
from longaxis.uses.media.kinds import (
    Frame,
    NotPictureError,
    Picture,
    Playback,
    Video,
    check_size,
    pixels_of,
)

_LOWEST_PSNR, _HIGHEST_PSNR = 10, 100
_MEDIA_SUFFIX = r"\.(mkv|mp4|m4v|mov|avi|mpe?g|web[mp]|png|jpe?g|tiff?|gif|bmp|avif|hei[cf])"


class Compression(NamedTuple):
    """What `compress` achieved. Printing it gives a summary."""

    frames: int
    width: int
    height: int
    size: int
    """Of the whole file, in bytes."""
    ratio: float
    """How many times smaller that is than the raw pixels, at a byte a channel."""
    psnr: float
    """In dB, over all the values that `decompress` will give."""
    notes: tuple[str, ...]

    def __str__(self) -> str:
        quality = f"PSNR {self.psnr:.2f} dB" if self.psnr < math.inf else "no loss"
        return (
            f"{counted(self.frames, 'frame')} of {self.width}x{self.height} in {self.size:,} bytes:"
            f" ratio {self.ratio:,.1f} to 1 against raw pixels, {quality}"
        )


class _Source(NamedTuple):
    video: Video
    picture: Picture | None = None


def compress(
    source: Any,
    output: str | PathLike[str],
    psnr: float = 40.0,
    *,
    progress: Callable[[float], None] | None = None,
) -> Compression:
    """Compress a video or a picture into a file that `decompress` reads.

    Parameters
    ----------
    source
        The path of a video or a picture; or an array of bytes, (height, width) or (height, width,
        channels) for a picture, or (frames, height, width, 3) for a video of 25 frames a second.
    output
        The file to write, by custom with a name that ends in `.lax`.
    psnr
        The least peak signal-to-noise ratio to reach, in dB, over red, green and blue.
    progress
        Called with the share of the work that is done.
    """
    output = Path(output)
    if not isinstance(psnr, Real) or not _LOWEST_PSNR <= psnr <= _HIGHEST_PSNR:
        raise InputError(
            f"The PSNR is {psnr!r}. Give one from {_LOWEST_PSNR} to {_HIGHEST_PSNR} dB:"
            " 30 is rough, 40 is good, and 50 looks perfect."
        )
    check_destinations([output], [Path(source)] if isinstance(source, str | PathLike) else [])
    if re.fullmatch(_MEDIA_SUFFIX, output.suffix.lower()):
        raise InputError(f"{output}: no player could open the result. End its name in .lax.")

    with _opened(source) as (video, picture), replacing(output) as file:
        first = next(video.frames)
        frames, (height, width, channels) = chain([first], video.frames), first.pixels.shape
        layout, writer = Layout.of(height, width), container.Writer(file)
        header = container.Header(layout, None if picture else video.playback, channels == 1)
        writer.record(container.HEADER, header.packed())
        if picture and (profile := picture.details.get("icc_profile")):
            writer.record(container.PROFILE, zlib.compress(profile))
        if picture and picture.has_alpha:
            writer.record(container.ALPHA, zlib.compress(picture.pixels[..., -1].tobytes()))

        encoder, count = Encoder(layout, 255**2 / 10 ** (psnr / 10)), 0
        pixels = layout.padded_frames(1 if picture else GROUP_FRAMES)
        while times := _fill(pixels[:, :height, :width], frames):
            group = encoder.encode(pixels[: len(times)])
            writer.record(container.GROUP, container.packed_group(times, group))
            count += len(times)
            if progress and video.length:
                progress(min(count / video.length, 1))
        writer.record(container.END)

    raw = picture.pixels.size if picture else encoder.values
    error = encoder.squared_error / encoder.values
    reached = 10 * math.log10(255**2 / error) if error else math.inf
    notes = tuple(video.notes)
    return Compression(count, width, height, writer.size, raw / writer.size, reached, notes)


def _fill(slots: Any, frames: Iterator[Frame]) -> list[int]:
    """Copy in the next few frames, and return their times."""
    times = []
    for slot, frame in zip(slots, islice(frames, len(slots)), strict=False):
        slot[:] = frame.pixels
        times.append(frame.time)
    return times


@contextmanager
def _opened(source: Any) -> Iterator[_Source]:
    if not isinstance(source, str | PathLike):
        yield _from_array(pixels_of(source))
        return
    from longaxis.uses.media.pictures import read_picture

    try:
        picture = read_picture(Path(source))
    except NotPictureError:
        picture = None
    if picture:
        yield _from_picture(picture, str(source))
    else:
        from longaxis.uses.media.videos import open_video

        with open_video(Path(source)) as video:
            yield _Source(video)


def _from_array(array: Any) -> _Source:
    if array.dtype == np.uint8 and array.size:
        if array.ndim == 4 and array.shape[3] == 3:
            check_size("The array", array.shape[1], array.shape[2], is_video=True)
            frames = (Frame(time, pixels) for time, pixels in enumerate(array))
            return _Source(Video(frames, Playback(), len(array), []))
        if array.ndim in (2, 3) and np.atleast_3d(array).shape[2] <= 4:
            check_size("The array", *array.shape[:2])
            return _from_picture(Picture(np.atleast_3d(array), {}), "The array")
    raise InputError(
        f"The array is {array.dtype} of shape {array.shape}. Pass uint8 of (height, width),"
        " (height, width, 1 to 4 channels) or (frames, height, width, 3)."
    )


def _from_picture(picture: Picture, name: str) -> _Source:
    pixels, notes = picture.pixels, []
    if pixels.dtype == np.uint16:
        pixels = np.rint(pixels / np.float32(257)).astype(np.uint8)
        notes.append("Colour was reduced from 16 bits to 8, and the PSNR is measured against that.")
    if pixels.dtype != np.uint8:
        raise InputError(f"{name}: its pixels are {pixels.dtype}. Save it with 8 bits a channel.")
    if "exif" in picture.details:
        notes.append("The EXIF data, such as the date and the camera, was dropped.")
    frame = Frame(0, pixels[..., : 3 if pixels.shape[2] > 2 else 1])
    return _Source(Video(iter([frame]), Playback(), 1, notes), picture._replace(pixels=pixels))
