"""The TIFF files that Pillow would misread: those of over 8 bits, or with several images."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from longaxis.errors import InputError, importing_extra
from longaxis.uses.media.kinds import Picture, check_size, upright

with importing_extra("media"):
    import tifffile
    from tifffile import EXTRASAMPLE, PHOTOMETRIC

_COLOURS = {PHOTOMETRIC.MINISWHITE: 1, PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.RGB: 3}


@contextmanager
def tiff_in(file: BinaryIO) -> Iterator[Any]:
    """tifffile only logs that a file is cut short, and gives fewer images or black ones."""
    losses = []

    def hear(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        is_loss = record.levelno >= logging.ERROR or re.search("missing|failed", message)
        if is_loss and "TiffTag" not in message:  # Instruments write odd tags of their own.
            losses.append(ValueError(re.sub(r"^<.*?> ", "", message)))
            raise losses[0]
        return False

    file.seek(0)
    tifffile.logger().addFilter(hear)
    try:
        with tifffile.TiffFile(file) as tiff:
            yield tiff
    finally:
        tifffile.logger().removeFilter(hear)
    if losses:  # It may have caught the error and carried on.
        raise losses[0]


def read_tiff(path: Path, file: BinaryIO) -> Picture:
    with tiff_in(file) as tiff:
        page, *others = (page for page in tiff.pages if not page.is_reduced)  # No thumbnails.
        if others or page.imagedepth > 1:
            raise InputError(
                f"{path}: it holds several pictures. Save each as a file or, to denoise a stack of"
                " one scene, add --matrix."
            )
        check_size(path, page.imagelength, page.imagewidth)
        extras = page.samplesperpixel - _COLOURS.get(page.photometric, -9)
        if extras not in (0, 1) or EXTRASAMPLE.ASSOCALPHA in page.extrasamples:
            raise InputError(f"{path}: save it as grey or RGB, and any alpha not premultiplied.")
        pixels = np.concatenate(page.asarray(squeeze=False)[:, 0], axis=-1)
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            pixels[..., 0] = 2**page.bitspersample - 1 - pixels[..., 0]
        details = {"icc_profile": page.iccprofile}
        if page.resolutionunit != tifffile.RESUNIT.NONE:
            details["dpi"] = page.get_resolution(tifffile.RESUNIT.INCH)
        return Picture(upright(pixels, page.tags.valueof("Orientation", 1)), details)


def write_tiff(picture: Picture, file: BinaryIO) -> None:
    pixels, details = picture
    tifffile.imwrite(
        file,
        pixels[..., 0] if pixels.shape[2] == 1 else pixels,
        photometric="rgb" if pixels.shape[2] > 2 else "minisblack",
        extrasamples=["unassalpha"] * picture.has_alpha,
        iccprofile=details.get("icc_profile"),
        resolution=details.get("dpi"),
    )
