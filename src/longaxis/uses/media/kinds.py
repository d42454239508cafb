"""Pictures and video in memory."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from longaxis.blocks.block import Array
from longaxis.errors import InputError

MOST_PIXELS, MOST_FRAME_PIXELS, LONGEST_SIDE = 150_000_000, 40_000_000, 100_000
VIDEO_SUFFIXES = ".mkv", ".mp4"
_UNSPECIFIED = 2  # In the numbering of ITU-T H.273.


class NotPictureError(InputError):
    """The file is not a still picture, though it may be a video."""


class Picture(NamedTuple):
    pixels: Array
    """(height, width, channels), upright: grey, grey and alpha, RGB or RGBA."""
    details: dict[str, Any]
    """Any of `icc_profile`, `exif` and `dpi`, as Pillow names them."""

    @property
    def has_alpha(self) -> bool:
        return self.pixels.shape[2] in (2, 4)


class Playback(NamedTuple):
    """What a player needs beside the pixels."""

    rate: Fraction = Fraction(25)
    time_base: Fraction = Fraction(1, 25)
    pixel_aspect: Fraction = Fraction(1)
    primaries: int = _UNSPECIFIED
    transfer: int = _UNSPECIFIED


class Frame(NamedTuple):
    time: int
    """In units of the time base."""
    pixels: Array


class Video(NamedTuple):
    frames: Iterator[Frame]
    playback: Playback
    length: int
    """In frames, roughly."""
    notes: list[str]
    """Complete once the frames have been read."""


def check_size(name: object, height: int, width: int, is_video: bool = False) -> None:
    most = MOST_FRAME_PIXELS if is_video else MOST_PIXELS
    if height * width > most or max(height, width) > LONGEST_SIDE:
        raise InputError(
            f"{name}: it is {width}x{height}, and the limit is {most // 10**6} megapixels and"
            f" {LONGEST_SIDE:,} pixels a side. Crop it or scale it down."
        )


def upright(pixels: Array, orientation: int) -> Array:
    """By the numbering of TIFF and EXIF."""
    pixels = pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels
    pixels = pixels[:, ::-1] if orientation in (2, 3, 6, 7) else pixels
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def pixels_of(image: Any) -> Array:
    """An array, or a Pillow image whose numbers are grey or RGB, and not a palette's or inks'."""
    if getattr(image, "mode", None) in ("P", "PA", "CMYK", "LAB", "HSV", "YCbCr"):
        raise InputError(f'The image is in mode {image.mode}. Pass image.convert("RGB").')
    return np.asarray(image)
