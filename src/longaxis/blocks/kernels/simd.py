"""Short vectors for Numba, which does not find them by itself in the loops that matter here."""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
REGISTER_BYTES = 64 if "+avx512f" in _FEATURES else 32 if "+avx" in _FEATURES else 16
LINE_BYTES = 64

# A tile of sums is two registers wide, and as tall as fills half of the processor's registers.
PANEL_BYTES = 2 * REGISTER_BYTES
TILE_ROWS = 8 if REGISTER_BYTES == 64 else 4

_INT32 = ir.IntType(32)
_BYTE_POINTER = ir.IntType(8).as_pointer()
_FUSED = ("contract",)  # Allows fused multiply-add, and nothing that would hide a NaN.


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, without the GIL or reference counts: kernels allocate nothing."""
    compiled: Callable[..., Any]
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, "forceinline": True}
    try:
        compiled = numba.njit(function, cache=True, **options)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        compiled = numba.njit(function, **options)
    return compiled


class Vector(types.Type):
    """A fixed number of floats that `+`, `-` and `*` treat lane by lane."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


class _View:
    """The code generator's handle on an array whose last axis is contiguous or is not read."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self.builder = builder
        self.start = builder.bitcast(array.data, _BYTE_POINTER)
        self.shape = cgutils.unpack_tuple(builder, array.shape)
        self.strides = cgutils.unpack_tuple(builder, array.strides)
        self.element = context.get_data_type(kind.dtype)
        self.dtype, self.itemsize = kind.dtype, kind.dtype.bitwidth // 8

    def pointer(self, target: Any, *index: Any) -> Any:
        address = self.start
        for position, stride in zip(index, self.strides, strict=False):
            address = self.builder.gep(address, [self.builder.mul(position, stride)])
        return self.builder.bitcast(address, target.as_pointer())

    def clamped(self, axis: int, position: int) -> Any:
        """`position`, or 0 past the array's edge, so that a ragged tile reads valid memory."""
        length = self.shape[axis]
        inside = self.builder.icmp_signed("<", length.type(position), length)
        return self.builder.select(inside, length.type(position), length.type(0))

    def load(self, target: Any, *index: Any) -> Any:
        """Part of a row, converted to the vector of floats `target`."""
        stored = ir.VectorType(self.element, target.count)
        return self._converted(self.builder.load(self.pointer(stored, *index), align=1), target)

    def load_padded(self, target: Any, *index: Any) -> Any:
        """The same, with zeros past the row's end."""
        builder, lanes = self.builder, target.count
        stored = ir.VectorType(self.element, lanes)
        length = builder.sub(self.shape[-1], index[-1])
        numbers = ir.Constant(ir.VectorType(length.type, lanes), list(range(lanes)))
        mask = builder.icmp_signed("<", numbers, _splat(builder, length, lanes))
        name = f"llvm.masked.load.v{lanes}{self.element.intrinsic_name}.p0"
        arguments = [self.pointer(stored, *index), _INT32(1), mask, stored(None)]
        return self._converted(_call(builder, name, stored, arguments), target)

    def _converted(self, vector: Any, target: Any) -> Any:
        builder = self.builder
        if isinstance(self.dtype, types.Integer):
            return (builder.sitofp if self.dtype.signed else builder.uitofp)(vector, target)
        return vector if vector.type == target else builder.fpext(vector, target)

    def add(self, vector: Any, *index: Any) -> None:
        target = ir.VectorType(self.element, vector.type.count)
        if target != vector.type:
            vector = self.builder.fpext(vector, target)
        pointer = self.pointer(target, *index)
        total = self.builder.fadd(self.builder.load(pointer, align=1), vector, flags=_FUSED)
        self.builder.store(total, pointer, align=1)


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    order = ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes)
    return builder.shuffle_vector(first, second, order)


def _splat(builder: Any, scalar: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, 1)(None), scalar, _INT32(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _generator(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `emit(builder, *arguments)`, which takes arrays as views, to Numba's convention."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            _View(context, builder, kind, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        return emit(builder, *arguments)

    return generate


def _vector_of(array: Any, size: int) -> Vector:
    return Vector(array.dtype, 8 * size // array.dtype.bitwidth)


@intrinsic
def load_for(_: Any, panel: Any, row: Any) -> Any:
    """The start of a row, converted and padded to fit a row of `panel`."""
    vector = _vector_of(panel, PANEL_BYTES)

    def emit(builder: Any, panel: _View, row: _View) -> Any:
        target, start = ir.VectorType(panel.element, vector.lanes), cgutils.intp_t(0)
        result = cgutils.alloca_once(builder, target)
        is_whole = builder.icmp_signed(">=", row.shape[0], cgutils.intp_t(vector.lanes))
        with builder.if_else(is_whole) as branches:  # Many processors are slow to mask a load.
            for branch, load in zip(branches, (row.load, row.load_padded), strict=True):
                with branch:
                    builder.store(load(target, start), result)
        return builder.load(result)

    return vector(panel, row), _generator(emit)


def _load(vector: Vector) -> Callable[..., Any]:
    def emit(builder: Any, view: _View, *_: Any) -> Any:
        return view.load(ir.VectorType(view.element, vector.lanes))

    return _generator(emit)


@intrinsic
def load_row(_: Any, row: Any) -> Any:
    """A row of a panel."""
    vector = _vector_of(row, PANEL_BYTES)
    return vector(row), _load(vector)


@intrinsic
def load_line(_: Any, row: Any) -> Any:
    """The first `LINE_BYTES` of a row that has as many."""
    vector = _vector_of(row, LINE_BYTES)
    return vector(row), _load(vector)


@intrinsic
def load_lanes(_: Any, row: Any, lanes: Any) -> Any:
    """As many of a row's values as the tuple `lanes` has, whose length is part of its type."""
    vector = Vector(row.dtype, len(lanes))
    return vector(row, lanes), _load(vector)


@intrinsic
def store(_: Any, row: Any, vector: Any) -> Any:
    """Write a vector over the start of a row."""

    def emit(builder: Any, view: _View, value: Any) -> None:
        builder.store(value, view.pointer(value.type), align=1)

    return types.void(row, vector), _generator(emit)


@intrinsic
def add_to(_: Any, row: Any, vector: Any) -> Any:
    """Add a vector to the start of a row, which may be of higher precision."""
    return types.void(row, vector), _generator(lambda _, view, value: view.add(value))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Define an operation between a vector and another, or a number."""

    @intrinsic
    def lanewise(_: Any, vector: Any, other: Any) -> Any:
        is_vector = isinstance(other, Vector)

        def emit(builder: Any, left: Any, right: Any) -> Any:
            right = right if is_vector else _splat(builder, right, vector.lanes)
            return getattr(builder, instruction)(left, right, flags=_FUSED)

        return vector(vector, other if is_vector else vector.dtype), _generator(emit)

    @overload(operation, strict=False)
    def _(vector: Any, other: Any) -> Any:
        if isinstance(vector, Vector):
            return lambda vector, other: lanewise(vector, other)
        return None


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


@intrinsic
def transpose_strip(_: Any, out: Any, source: Any) -> Any:
    """Write the transpose of `source`'s first rows, a register's worth, to `out`'s left edge."""
    side = _vector_of(out, REGISTER_BYTES).lanes
    woven = [lane for i in range(side) for lane in (i, side + i)]

    def emit(builder: Any, out: _View, source: _View) -> None:
        vector, number = ir.VectorType(out.element, side), cgutils.intp_t
        positions = [source.clamped(0, i) for i in range(side)]

        def transpose_square(start: Any, load: Callable[..., Any]) -> None:
            rows = [load(vector, position, start) for position in positions]
            for _ in range(side.bit_length() - 1):  # log₂(side) perfect shuffles make a transpose.
                rows = [
                    _shuffle(builder, rows[i], rows[side // 2 + i], half)
                    for i in range(side // 2)
                    for half in (woven[:side], woven[side:])
                ]
            for i, row in enumerate(rows):
                builder.store(row, out.pointer(vector, builder.add(start, number(i))), align=1)

        whole = builder.and_(source.shape[1], number(-side))
        with cgutils.for_range_slice(builder, number(0), whole, number(side)) as (start, _):
            transpose_square(start, source.load)
        with builder.if_then(builder.icmp_signed("<", whole, source.shape[1])):
            transpose_square(whole, source.load_padded)

    return types.void(out, source), _generator(emit)


@intrinsic
def add_tile(_: Any, out: Any, left: Any, panel: Any, upcoming: Any) -> Any:
    """`out[:TILE_ROWS] += left[:, :TILE_ROWS].T @ panel`, summed in registers.

    Meanwhile `upcoming` is drawn into the cache, so that memory and arithmetic work at once.
    """
    lanes = _vector_of(panel, PANEL_BYTES).lanes

    def emit(builder: Any, out: _View, left: _View, panel: _View, upcoming: _View) -> None:
        vector = ir.VectorType(panel.element, lanes)
        columns = [left.clamped(1, i) for i in range(TILE_ROWS)]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in columns]
        prefetch_next = _prefetcher(builder, upcoming)
        with cgutils.for_range(builder, left.shape[0]) as loop:
            prefetch_next()
            row = builder.load(panel.pointer(vector, loop.index), align=1)
            for column, total in zip(columns, sums, strict=True):
                factor = builder.load(left.pointer(left.element, loop.index, column))
                term = builder.fmul(_splat(builder, factor, lanes), row, flags=_FUSED)
                builder.store(builder.fadd(builder.load(total), term, flags=_FUSED), total)
        for i, total in enumerate(sums):
            out.add(builder.load(total), cgutils.intp_t(i))

    return types.void(out, left, panel, upcoming), _generator(emit)


@intrinsic
def prefetch(_: Any, row: Any) -> Any:
    """Start drawing a row's first cache line into the cache."""
    emit = _generator(lambda builder, view: _prefetch(builder, view.start))
    return types.void(row), emit


def _prefetch(builder: Any, address: Any) -> None:
    read, second_level, data = _INT32(0), _INT32(2), _INT32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, read, second_level, data])


def _prefetcher(builder: Any, view: _View) -> Callable[[], None]:
    """Code that asks for the next panel's width of a matrix, row by row, and stops at its end."""
    number = cgutils.intp_t
    row, column = (cgutils.alloca_once_value(builder, number(0)) for _ in range(2))

    def prefetch_next() -> None:
        i, j = builder.load(row), builder.load(column)
        with builder.if_then(builder.icmp_signed("<", i, view.shape[0])):
            start = view.pointer(ir.IntType(8), i, j)
            for offset in range(0, PANEL_BYTES, LINE_BYTES):
                _prefetch(builder, builder.gep(start, [number(offset)]))
            j = builder.add(j, number(PANEL_BYTES // view.itemsize))
            row_done = builder.icmp_signed(">=", j, view.shape[1])
            builder.store(builder.select(row_done, number(0), j), column)
            builder.store(builder.add(i, builder.zext(row_done, number)), row)

    return prefetch_next
