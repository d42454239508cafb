"""Turning whatever the user passes into a source, once, so that nothing else asks what it was."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, Block
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.device import HOST, Device
from longaxis.errors import InputError
from longaxis.sources.frames import Frame, as_frame, is_instance
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source

Features = tuple[Hashable, ...]


class Input(NamedTuple):
    source: Source
    features: Features | None = None
    frame: Frame | None = None
    home: Device = HOST

    def like(self, values: Array, names: Sequence[Hashable]) -> Any:
        """Results with a row for each of this input's, in the kind of container that it came in."""
        if self.frame is None:
            return self.home.put(values)
        return self.frame.like(values, names, self.features or ())


class NotNumberError(InputError, TypeError):
    """A cell holds text or some other object."""


def is_stream(data: Any) -> bool:
    """Whether `data` is an iterable of blocks of rows, rather than one matrix."""
    if isinstance(data, list | tuple):
        return bool(data) and len(getattr(data[0], "shape", ())) == 2
    is_matrix = hasattr(data, "shape") or hasattr(data, "__array__")
    return not is_matrix and isinstance(data, Iterable) and not isinstance(data, str | bytes | dict)


def is_device_array(data: Any) -> bool:
    """Whether `data` is a writable array of an array-API library other than NumPy."""
    if isinstance(data, np.ndarray) or not hasattr(data, "__dlpack__"):
        return False
    from array_api_compat import is_array_api_obj, is_writeable_array

    return bool(is_array_api_obj(data) and is_writeable_array(data))


def on_host(data: Any) -> Array:
    return Device.of(data).get(data) if is_device_array(data) else np.asarray(data)


def read_input(
    data: Any,
    features: Sequence[Hashable] | None = None,
    or_by_position: bool = False,
    device: Any = None,
) -> Input:
    """Open one matrix. `features` picks a table's columns by name, or names an array's."""
    frame, home = as_frame(data), HOST
    source: Source
    if frame is not None:
        if or_by_position and features and set(features).isdisjoint(frame.names):
            features = frame.names if len(frame.names) == len(features) else features
        chosen = frame.select(features)
        source, features = _routed(DenseBlock(chosen.values()), device), chosen.names
    elif is_instance(data, "dask.array", "Array"):
        from longaxis.sources.chunked import Chunked

        _require_real_matrix(data.shape, data.dtype)
        source = Chunked.of(data)
    else:
        home = Device.of(data) if is_device_array(data) else HOST
        source = _routed(read_block(data), device)
    if features is not None and len(features) != source.shape[1]:
        raise wrong_width(source.shape[1], len(features))
    return Input(source, None if features is None else tuple(features), frame, home)


def read_block(data: Any) -> Block:
    if is_instance(data, "scipy.sparse", "sparray", "spmatrix"):
        from longaxis.blocks.sparse import SparseBlock

        _require_real_matrix(data.shape, data.dtype)
        usable = data.dtype.kind != "f" or data.dtype.itemsize in (4, 8)
        return SparseBlock.of(data if usable else data.astype(DOUBLE))
    if is_device_array(data):
        from longaxis.blocks.on_device import DeviceBlock, dtype_of

        if "sparse" in str(getattr(data, "layout", "")):
            raise InputError("Sparse tensors are not supported. Pass a SciPy sparse matrix.")
        data = data.detach() if hasattr(data, "detach") else data
        if not _is_plain_host_tensor(data):
            _require_real_matrix(tuple(data.shape), dtype_of(data))
            return DeviceBlock.of(data, Device.of(data))
    return DenseBlock(_as_array(data))


def _is_plain_host_tensor(data: Any) -> bool:
    """Then NumPy can share its memory, and the kernels for the host are the quickest."""
    return getattr(data, "is_cpu", False) and hasattr(np, str(data.dtype).rpartition(".")[2])


def _routed(block: Block, device: Any) -> Source:
    if device is None:
        return InMemory(block)
    from longaxis.blocks.on_device import DeviceBlock

    if not isinstance(block, DenseBlock) or block.dtype.itemsize > 8:
        raise InputError("device= is for dense data in the host's memory. Leave it out.")
    return InMemory(DeviceBlock.of(block.values, Device.named(device)))


def stacked(matrices: Sequence[Any]) -> Source:
    """One source for these arrays or sparse matrices, one below the other."""
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return read_input(np.concatenate(matrices) if len(matrices) > 1 else matrices[0]).source
    import scipy.sparse

    return read_input(scipy.sparse.vstack(list(map(scipy.sparse.csr_array, matrices)))).source


def wrong_width(found: int, expected: int) -> InputError:
    return InputError(
        f"The data has {found} columns where {expected} are expected."
        " Pass the same columns, in the same order, with a sample in each row."
    )


def _as_array(data: Any) -> Array:
    try:
        if isinstance(data, list | tuple) and any(_is_masked(row) for row in data):
            data = np.ma.stack(data)
        array = np.asarray(data)
    except ValueError as error:
        raise InputError("The rows are not all the same length. Fill gaps with NaN.") from error
    _require_real_matrix(array.shape, array.dtype)
    if array.dtype.kind in "OSUT":
        array = _parse_cells(array)
    if _is_masked(data) and np.ma.is_masked(data):
        array = np.where(
            data.mask, np.nan, _as_floats(array) if array.dtype.kind in "iu" else array
        )
    return array.view(np.uint8) if array.dtype.kind == "b" else array


def _is_masked(data: Any) -> bool:
    return is_instance(data, "numpy.ma", "MaskedArray")


def _require_real_matrix(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if dtype.kind == "c":
        raise InputError(
            "Complex data not supported. Make columns of the real and imaginary parts."
        )
    if not shape and dtype.kind in "OU":
        raise InputError(
            "This needs an array, a sparse matrix or a table in memory. Open a file with"
            " longaxis.read(path), and collect a lazy table first."
        )
    if len(shape) != 2:
        raise InputError(
            f"Expected a 2D array with a sample in each row, but the shape is {shape}."
            " Reshape your data: .reshape(1, -1) makes one sample, .reshape(-1, 1) one feature,"
            " and .reshape(len(images), -1) flattens images."
        )
    if dtype.kind in "mMV":
        raise InputError(f"The array holds {dtype}. Convert it to plain numbers first.")


def _as_floats(array: Array) -> Array:
    """In extended precision if float64 would round large whole numbers, such as timestamps."""
    floats = array.astype(DOUBLE)
    if (are_large := np.isfinite(floats) & (np.abs(floats) >= 2**53)).any():
        floats = floats.astype(np.longdouble)
        floats[are_large] = array[are_large]
    return floats


def _parse_cells(array: Array) -> Array:
    try:
        return _as_floats(array)
    except (TypeError, ValueError, OverflowError):
        for (row, column), cell in np.ndenumerate(array.astype(object)):
            try:
                float(np.nan if cell is None else cell)
            except (TypeError, ValueError, OverflowError) as error:
                raise NotNumberError(
                    f"Row {row} (counting from 0), column {column}, is not a number ({error})."
                    " Correct it, or leave that column out."
                ) from None
        raise
