"""Files that hold a bare matrix: NPY, MATLAB and Matrix Market."""

from pathlib import Path
from typing import Any

import numpy as np

from longaxis.files.containers import damage_reported
from longaxis.files.wording import Origin, quoted, some_names

FORMAT_NAMES = {"npy": "NPY", "mat": "MATLAB", "mtx": "Matrix Market"}
_NOT_NUMBERS = {"char", "cell", "struct", "object", "function", "opaque", "unknown"}


def read_matrix(
    path: Path, kind: str, origin: Origin, variable: str | None
) -> tuple[Any, list[str]]:
    """The matrix, dense or sparse, and notes on how it was chosen."""
    notes: list[str] = []
    with damage_reported(origin, FORMAT_NAMES[kind]):
        if kind == "npy":
            matrix = np.load(path, mmap_mode="r", allow_pickle=False)
        elif kind == "mat":
            matrix = _read_matlab(path, origin, variable, notes)
        else:
            from scipy.io import mmread

            with path.open("rb") as file:
                matrix = mmread(file, spmatrix=False)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise origin.error(f"its shape is {matrix.shape}. Save a matrix with a row a sample.")
    if matrix.dtype.kind not in "biuf":
        raise origin.error(f"it holds values of type {matrix.dtype}. Save real numbers.")
    return matrix, notes


def _read_matlab(path: Path, origin: Origin, variable: str | None, notes: list[str]) -> Any:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise origin.error("MATLAB's -v7.3 format is not read. Save it with the -v7 option.")
        file.seek(0)
        sizes = {
            name: shape[0] * shape[1]
            for name, shape, kind in whosmat(file)
            if len(shape) == 2 and min(shape) > 1 and kind not in _NOT_NUMBERS
        }
        if not sizes:
            raise origin.error("it holds no matrix of numbers. Save one as a plain variable.")
        if variable is None:
            variable = max(sizes, key=sizes.__getitem__)
            if len(sizes) > 1:
                notes.append(
                    f"Read {quoted(variable)}, the largest of the matrices {some_names([*sizes])} "
                    "(else use --variable)."
                )
        elif variable not in sizes:
            choices = some_names([*sizes], 12)
            raise origin.error(f"there is no matrix {quoted(variable)}. Choose {choices}.")
        file.seek(0)
        return loadmat(file, variable_names=[variable], spmatrix=False)[variable]
