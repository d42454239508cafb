"""Files that hold a bare matrix: NPY, NPZ, MATLAB and Matrix Market."""

import io
import re
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from longaxis.files.containers import damage_reported
from longaxis.files.formats.isolation import isolated
from longaxis.files.options import MAX_EMPTY_LINES
from longaxis.files.wording import Origin, quoted, some_names

FORMAT_NAMES = {"npy": "NPY", "npz": "NPZ", "mat": "MATLAB", "mtx": "Matrix Market"}
_NOT_NUMBERS = {"char", "cell", "struct", "object", "function", "opaque", "unknown"}

Noted = tuple[Any, list[str]]


def read_matrix(path: Path, kind: str, origin: Origin, variable: str | None) -> Noted:
    """The matrix, dense or sparse, and notes on how it was chosen."""
    notes: list[str] = []
    with damage_reported(origin, FORMAT_NAMES[kind]):
        try:
            if kind == "npy":
                matrix = np.load(path, mmap_mode="r", allow_pickle=False)
            elif kind == "npz":
                matrix, notes = _read_npz(path, origin, variable)
            elif kind == "mat":
                # SciPy's reader faults on some damaged tags.
                matrix, notes = isolated(_read_matlab, path, origin, variable)
            else:
                matrix = _read_matrix_market(path)
        except MemoryError:
            raise ValueError("it is damaged, or too large for the memory") from None
        if not isinstance(matrix, np.ndarray):
            _check_sparse(matrix)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise origin.error(f"its shape is {matrix.shape}. Save a matrix with a row a sample.")
    if matrix.dtype.kind not in "biuf":
        raise origin.error(f"it holds values of type {matrix.dtype}. Save real numbers.")
    return matrix, notes


def _check_sparse(matrix: Any) -> None:
    """SciPy's readers trust a file's indices, and its loops would follow them out of bounds."""
    if hasattr(matrix, "indptr"):
        matrix.check_format(full_check=True)
        if (np.diff(matrix.indptr) < 0).any():  # That skips a matrix with no entries.
            raise ValueError("its index pointers fall")
    if max(matrix.shape) - matrix.nnz > MAX_EMPTY_LINES:
        raise ValueError(f"over {MAX_EMPTY_LINES:,} of its rows or columns are empty")


def _read_npz(path: Path, origin: Origin, variable: str | None) -> Noted:
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        for name in filter(lambda name: name.endswith(".npy"), archive.namelist()):
            with archive.open(name) as member:
                np.lib.format.read_magic(member)
                shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            shapes[name.removesuffix(".npy")] = shape if dtype.kind in "biuf" else ()
    if any(name.startswith("longaxis_") for name in shapes):
        raise origin.error("this is a saved fit, not a table. Give the data in its place.")
    with path.open("rb") as file:
        if {"format", "shape", "data"} <= shapes.keys():
            from scipy.sparse import load_npz

            return load_npz(file), []
        name, notes = _chosen(shapes, variable, origin)
        return np.load(file, allow_pickle=False)[name], notes


def _read_matlab(path: Path, origin: Origin, variable: str | None) -> Noted:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        if file.read(10) == b"MATLAB 7.3":
            raise origin.error("MATLAB's -v7.3 format is not read. Save it with the -v7 option.")
        shapes = {name: shape for name, shape, kind in whosmat(file) if kind not in _NOT_NUMBERS}
        name, notes = _chosen(shapes, variable, origin)
        return loadmat(file, variable_names=[name], spmatrix=False)[name], notes


def _read_matrix_market(path: Path) -> Any:
    from scipy.io import mmread

    # SciPy stops at the comma of 1,5 without a word, and overruns a last line that has no end.
    content = path.read_bytes()
    content += b"" if content.endswith(b"\n") else b"\n"
    comments = re.match(rb"(\s*%.*\n)*", content)
    stray, allowed = (
        text.translate(None, b"0123456789+-.eE \t\r\nnaifNAIF")
        for text in (content, comments[0] if comments else b"")
    )
    if len(stray) > len(allowed):
        raise ValueError(f"it has {quoted(chr(stray[len(allowed)]))} among its numbers")
    return mmread(io.BytesIO(content), spmatrix=False)


def _chosen(
    shapes: Mapping[str, tuple[int, ...]], variable: str | None, origin: Origin
) -> tuple[str, list[str]]:
    """The variable that was asked for, or else the largest matrix and a note to say so."""
    names = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    if not names:
        raise origin.error("it holds no matrix of numbers. Save one as a plain variable.")
    if variable is None:
        largest = max(names, key=lambda name: shapes[name][0] * shapes[name][1])
        note = f"Read {quoted(largest)}, the largest of {some_names(names)} (else use --variable)."
        return largest, [note] * (len(names) > 1)
    if variable not in names:
        choices = some_names(names, 12)
        raise origin.error(f"there is no matrix {quoted(variable)}. Choose {choices}.")
    return variable, []
