"""Matrices and stacks of images, in NPY and TIFF files."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np

from longaxis.blocks.block import Array
from longaxis.errors import InputError, importing_extra
from longaxis.files.containers import damage_reported
from longaxis.files.wording import Origin
from longaxis.machine import working_bytes
from longaxis.uses.media.opening import opened
from longaxis.uses.media.tiffs import tiff_in

with importing_extra("media"):
    import tifffile


def is_tiff(path: Path) -> bool:
    if path.suffix.lower() not in (".npy", ".tif", ".tiff"):
        raise InputError(f"{path}: --matrix works on .npy and .tif files. Use one of those.")
    return path.suffix.lower() != ".npy"


def read_stack(path: Path) -> Array:
    with (
        opened(path) as file,
        damage_reported(Origin(str(path)), "a TIFF stack" if is_tiff(path) else "NPY"),
    ):
        if not is_tiff(path):  # Mapping it first finds a shape that the file is too short for.
            mapped = np.lib.format.open_memmap(path, "r")
            _check_memory(path, mapped.size)
            return np.array(mapped)
        with tiff_in(file) as tiff:
            first, shape = tiff.pages[0], tiff.series[0].shape
            _check_memory(path, max(math.prod(shape), len(tiff.pages) * first.size))
            stack = tiff.asarray(key=slice(None) if len(tiff.series) > 1 else None)
        if stack.ndim <= len(first.shape):
            raise InputError(f"{path}: this is one picture. Leave out --matrix.")
        return np.asarray(stack)


def _check_memory(path: Path, values: int) -> None:
    if 8 * values > working_bytes():
        raise InputError(
            f"{path}: its {values:,} values would not fit in memory. Split or crop it."
        )


def write_stack(stack: Array, path: Path, file: BinaryIO) -> None:
    if is_tiff(path):
        is_colour = stack.ndim > 3 and stack.shape[-1] in (3, 4)
        tifffile.imwrite(file, stack, photometric="rgb" if is_colour else "minisblack")
    else:
        np.save(file, stack)
