"""`longaxis.decompress`."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.files.atomic import check_destinations, replacing
from longaxis.uses.codec import container
from longaxis.uses.codec.groups import Decoder
from longaxis.uses.codec.layout import GROUP_FRAMES
from longaxis.uses.media.kinds import VIDEO_SUFFIXES, Frame, Picture, Playback
from longaxis.uses.media.opening import opened

Name = str | PathLike[str]
Progress = Callable[[float], None] | None

_LARGEST_PROFILE = 1 << 26


class _Contents(NamedTuple):
    path: Path
    header: container.Header
    length: int
    alpha: Array | None
    profile: bytes


@overload
def decompress(
    file: Name, output: None = None, *, progress: Progress = None
) -> Iterator[Array]: ...
@overload
def decompress(file: Name, output: Name, *, progress: Progress = None) -> list[Path]: ...
def decompress(
    file: Name, output: Name | None = None, *, progress: Progress = None
) -> Iterator[Array] | list[Path]:
    """Decode a file that `compress` wrote. A damaged one is refused before anything is written.

    Parameters
    ----------
    output
        A `.mkv` file (lossless), an `.mp4` file (which loses a little more), or a picture such as
        `.png`. A video's pictures are numbered: `out.png` gives `out-000001.png` and so on, or the
        name may hold a pattern such as `%04d`. The result is then the list of files written.
        Without `output`, the result yields the frames, as arrays of bytes.
    progress
        Called with the share of the work that is done.
    """
    contents = _checked_contents(Path(file))
    frames = _frames(contents, progress)
    if output is None:
        pictures = (_picture(contents, frame).pixels for frame in frames)
        return (np.array(pixels[..., 0] if pixels.shape[2] == 1 else pixels) for pixels in pictures)
    is_video = Path(output).suffix.lower() in VIDEO_SUFFIXES
    return (_save_video if is_video else _save_pictures)(contents, frames, Path(output))


def _save_video(contents: _Contents, frames: Iterator[Frame], output: Path) -> list[Path]:
    from longaxis.uses.media.videos import write_video

    if contents.alpha is not None:
        raise InputError(f"{output}: a video would lose the picture's transparency. Use .png.")
    check_destinations([output], [contents.path])
    with replacing(output) as file:
        write_video(frames, contents.header.playback or Playback(), output, file)
    return [output]


def _save_pictures(contents: _Contents, frames: Iterator[Frame], output: Path) -> list[Path]:
    from longaxis.uses.media.pictures import format_for, write_picture

    if contents.header.playback and output.suffix.lower() != ".png":
        raise InputError(f"{output}: end the name in .mkv (lossless), .mp4 or .png.")
    paths = _numbered(output, contents.length)
    for path in paths:
        check_destinations([path], [contents.path])
    for path, frame in zip(paths, frames, strict=True):
        picture = _picture(contents, frame)
        with replacing(path) as file:
            write_picture(picture, format_for(path, picture), file)
    return paths


def _checked_contents(path: Path) -> _Contents:
    parts: dict[bytes, bytes] = {}
    length = 0
    with opened(path) as file:
        for kind, data in container.records(file, path):
            with _fitting_together(path):
                if not parts:
                    header = container.Header.unpacked(data)
                if kind == container.GROUP:
                    length += len(container.unpacked_group(data, header.layout)[0])
                parts[kind] = data
    with _fitting_together(path):
        if not length:
            raise ValueError("no frames")
        height, width, _ = header.layout
        profile, alpha = _inflated(parts.get(container.PROFILE, b""), _LARGEST_PROFILE), None
        if container.ALPHA in parts:
            data = _inflated(parts[container.ALPHA], height * width)
            alpha = np.frombuffer(data, np.uint8).reshape(height, width, 1)
    return _Contents(path, header, length, alpha, profile)


@contextmanager
def _fitting_together(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception:  # JSON, struct, zlib and NumPy each have errors of their own.
        raise container.damaged(path, "its parts do not fit together") from None


def _inflated(data: bytes, most: int) -> bytes:
    return zlib.decompressobj().decompress(data, most)


def _frames(contents: _Contents, progress: Progress) -> Iterator[Frame]:
    """Frames whose memory is used again for later ones."""
    layout, done = contents.header.layout, 0
    decoder, pixels = Decoder(layout), layout.padded_frames(min(GROUP_FRAMES, contents.length))
    with opened(contents.path) as file:
        for kind, data in container.records(file, contents.path):
            if kind == container.GROUP:
                times, group = container.unpacked_group(data, layout)
                decoder.decode(group, pixels[: len(times)])
                yield from map(Frame, times, pixels[:, : layout.height, : layout.width])
                done += len(times)
                if progress:
                    progress(done / contents.length)


def _picture(contents: _Contents, frame: Frame) -> Picture:
    pixels = frame.pixels[..., :1] if contents.header.grey else frame.pixels
    if contents.alpha is not None:
        pixels = np.dstack([pixels, contents.alpha])
    return Picture(pixels, {"icc_profile": contents.profile} if contents.profile else {})


def _numbered(output: Path, count: int) -> list[Path]:
    if pattern := re.fullmatch(r"(.*)%(0\d)?d(.*)", output.name):
        before, digits, after = pattern.groups("")
    elif count > 1:
        before, digits, after = f"{output.stem}-", "06", output.suffix
    else:
        return [output]
    return [output.with_name(f"{before}{i + 1:{digits}d}{after}") for i in range(count)]
