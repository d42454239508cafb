"""Loops over compressed sparse rows, given as `(values, columns, row_starts)`."""

from numba import uint64

from longaxis.blocks.block import Array
from longaxis.blocks.kernels.simd import add_to, kernel, load_lanes, prefetch, store

_SHORT_ROW = 256
_NEAR_BYTES = 2**18  # Vectors larger than this are not all in the core's own cache.

Rows = tuple[Array, Array, Array]
Lanes = tuple[bool, ...]  # An item for each column of `thin`, so that the compiler knows how many.


@kernel
def _row(rows: Rows, i: int) -> tuple[Array, Array]:
    values, columns, starts = rows
    return values[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]


@kernel
def moments(sums: Array, squares: Array, rows: Rows, row_scale: Array) -> None:
    """Add each column's weighted sum and sum of squares."""
    for i in range(len(row_scale)):
        values, columns = _row(rows, i)
        for entry in range(len(values)):
            value, column = 1.0 * values[entry], uint64(columns[entry])
            sums[column] += value * row_scale[i]
            squares[column] += value * value


@kernel
def upper_gram(out: Array, rows: Rows) -> None:
    """Add the products of each row's entries above the diagonal."""
    for i in range(len(rows[2]) - 1):
        values, columns = _row(rows, i)
        for first in range(len(values)):
            value, target = 1.0 * values[first], out[columns[first]]
            later_values, later_columns = values[first + 1 :], columns[first + 1 :]
            for second in range(len(later_values)):
                target[uint64(later_columns[second])] += value * later_values[second]


@kernel
def _short_score(values: Array, columns: Array, thin: Array, lanes: Lanes) -> Array:
    """Entries times `thin`, in two chains of additions so that neither waits for the other."""
    even = odd = load_lanes(thin[0], lanes) * 0
    for pair in range(len(values) // 2):
        even = even + load_lanes(thin[uint64(columns[2 * pair])], lanes) * values[2 * pair]
        odd = odd + load_lanes(thin[uint64(columns[2 * pair + 1])], lanes) * values[2 * pair + 1]
    if len(values) % 2:
        even = even + load_lanes(thin[columns[-1]], lanes) * values[-1]
    score: Array = even + odd
    return score


@kernel
def _score(values: Array, columns: Array, thin: Array, lanes: Lanes) -> Array:
    """A row times `thin`. Kahan's summation keeps a long row from drifting in float32."""
    score: Array = _short_score(values[:_SHORT_ROW], columns[:_SHORT_ROW], thin, lanes)
    excess = score * 0
    for start in range(_SHORT_ROW, len(values), _SHORT_ROW):
        some = slice(start, start + _SHORT_ROW)
        term = _short_score(values[some], columns[some], thin, lanes) - excess
        total = score + term
        score, excess = total, (total - score) - term
    return score


@kernel
def times(out: Array, rows: Rows, thin: Array, lanes: Lanes) -> None:
    """`out = matrix @ thin`."""
    for i in range(len(out)):
        values, columns = _row(rows, i)
        store(out[i], _score(values, columns, thin, lanes))


@kernel
def gram_times(out: Array, rows: Rows, thin: Array, lanes: Lanes) -> None:
    """`out += matrix.T @ matrix @ thin`."""
    far = out.size * out.itemsize > _NEAR_BYTES
    for i in range(len(rows[2]) - 1):
        values, columns = _row(rows, i)
        score = _score(values, columns, thin, lanes)
        upcoming = rows[1][rows[2][i + 1] :][: len(values) if far else 0]
        for entry in range(len(values)):
            add_to(out[uint64(columns[entry])], score * values[entry])
            if entry < len(upcoming):
                prefetch(thin[uint64(upcoming[entry])])
                prefetch(out[uint64(upcoming[entry])])
