"""Products of a dense matrix that is shifted and scaled on its way into the cache.

Like BLAS, these loops copy a window of the matrix into a narrow panel and multiply panels in
registers. Unlike BLAS they adjust the values during that copy, which is then free, and they add
each panel's product to a sum that may be of higher precision.

A matrix is `(values, row_anchor, row_scale, column_anchor, column_scale)`. An empty vector is
absent, and `values` is contiguous along one axis. Outputs have room for whole tiles.
"""

from typing import Any

from longaxis.blocks.block import Array
from longaxis.blocks.kernels.simd import (
    TILE_ROWS,
    add_tile,
    add_to,
    kernel,
    load_for,
    load_row,
    prefetch,
    store,
    transpose_strip,
)

Matrix = tuple[Array, Array, Array, Array, Array]


@kernel
def _window(matrix: Matrix, rows: slice, columns: slice) -> Matrix:
    values, row_anchor, row_scale, column_anchor, column_scale = matrix
    return (
        values[rows, columns],
        row_anchor[rows],
        row_scale[rows],
        column_anchor[columns],
        column_scale[columns],
    )


@kernel
def _transposed(matrix: Matrix) -> Matrix:
    values, row_anchor, row_scale, column_anchor, column_scale = matrix
    return values.T, column_anchor, column_scale, row_anchor, row_scale


@kernel
def _is_row_major(values: Array) -> Any:
    return values.strides[1] == values.itemsize


@kernel
def _window_count(values: Array, panel: Array) -> Any:
    return -(-values.shape[0] // panel.shape[0]) * -(-values.shape[1] // panel.shape[1])


@kernel
def _corner(values: Array, panel: Array, step: int) -> tuple[int, int]:
    """Where a window starts, when windows are numbered in the order that memory holds them."""
    height, lanes = panel.shape
    down, across = -(-values.shape[0] // height), -(-values.shape[1] // lanes)
    i, j = (step // across, step % across) if _is_row_major(values) else (step % down, step // down)
    return i * height, j * lanes


@kernel
def _pack(panel: Array, matrix: Matrix, top: int, left: int) -> None:
    """Fill a panel with the adjusted values from `[top, left]` on."""
    height, lanes = panel.shape
    window = _window(matrix, slice(top, top + height), slice(left, left + lanes))
    values, row_anchor, row_scale, column_anchor, column_scale = window
    depth, width = values.shape
    row_major = _is_row_major(values)
    if not row_major:
        for j in range(0, width, lanes // 2):
            transpose_strip(panel[:, j:], values[:, j:].T)
    anchors, scales = load_for(panel, column_anchor), load_for(panel, column_scale)
    for i in range(depth):
        row = (load_for(panel, values[i]) if row_major else load_row(panel[i])) - anchors
        if len(row_anchor):
            row = row - row_anchor[i]
        if len(column_scale):
            row = row * scales
        if len(row_scale):
            row = row * row_scale[i]
        store(panel[i], row)


@kernel
def _add_moments(sums: Array, squares: Array, panel: Array, row_scale: Array) -> None:
    total = square = load_for(panel, panel[0, :0])
    for i in range(len(panel)):
        row = load_row(panel[i])
        total = total + (row * row_scale[i] if len(row_scale) else row)
        square = square + row * row
    add_to(sums, total)
    add_to(squares, square)


@kernel
def moments(sums: Array, squares: Array, matrix: Matrix, panel: Array) -> None:
    """Add each column's weighted sum and sum of squares."""
    values, row_scale = matrix[0], matrix[2]
    for step in range(_window_count(values, panel)):
        top, left = _corner(values, panel, step)
        _pack(panel, matrix, top, left)
        _add_moments(sums[left:], squares[left:], panel[: len(values) - top], row_scale[top:])


@kernel
def gram(tiles: Array, sums: Array, squares: Array, matrix: Matrix, panels: Array) -> None:
    """Add the moments, and to `tiles` the products of panels `h <= g`, in the order met."""
    values, row_scale = matrix[0], matrix[2]
    count, height, lanes = panels.shape
    products = count * (count + 1) // 2 * (lanes // TILE_ROWS)
    for top in range(0, values.shape[0], height):
        depth = min(height, values.shape[0] - top)
        for g in range(count):
            left = g * lanes
            _pack(panels[g], matrix, top, left)
            _add_moments(sums[left:], squares[left:], panels[g, :depth], row_scale[top:])
        upcoming = values[top + height : top + 2 * height]
        upcoming = upcoming if _is_row_major(values) else upcoming.T
        share = -(-len(upcoming) // products)
        for g in range(count):
            for h in range(g + 1):
                tile = tiles[g * (g + 1) // 2 + h]
                for i in range(0, min(lanes, values.shape[1] - h * lanes), TILE_ROWS):
                    add_tile(tile[i:], panels[h, :depth, i:], panels[g], upcoming[:share])
                    upcoming = upcoming[share:]


@kernel
def narrow_gram(products: Array, sums: Array, matrix: Matrix, panels: Array) -> None:
    """Add the sums, and the products of columns `i <= j`, each spread over a row of lanes.

    A row of so few columns would leave most lanes empty, so the lanes run down the columns.
    """
    (rows, columns), row_scale, (count, _, lanes) = matrix[0].shape, matrix[2], panels.shape
    flipped, zeros = _transposed(matrix), load_for(panels[0], row_scale[:0])
    step = lanes // 2 // columns
    for top in range(0, rows, count * lanes):
        depth = min(count, -(-(rows - top) // lanes))
        for d in range(depth):
            _pack(panels[d], flipped, 0, top + d * lanes)
            upcoming = matrix[0][top + (count + d) * lanes :]
            for j in range(columns):  # About a cache line each, whichever the layout.
                prefetch(upcoming[j * step :, j])
                prefetch(upcoming[j * step + lanes // 2 :, j])
        if top + depth * lanes > rows:
            panels[depth - 1, :, rows % lanes :] = 0
        for j in range(columns):
            total = zeros
            for d in range(depth):
                term = load_row(panels[d, j])
                if len(row_scale):
                    term = term * load_for(panels[0], row_scale[top + d * lanes :])
                total = total + term
            add_to(sums[j], total)
            for i in range(j + 1):
                total = zeros
                for d in range(depth):
                    total = total + load_row(panels[d, i]) * load_row(panels[d, j])
                add_to(products[i, j], total)


@kernel
def unfold(out: Array, tiles: Array) -> None:
    """Write out the symmetric matrix of which `gram` made one triangle."""
    size, lanes = len(out), tiles.shape[2]
    for g in range(-(-size // lanes)):
        for h in range(g + 1):
            tile = tiles[g * (g + 1) // 2 + h]
            for i in range(min(lanes, size - h * lanes)):
                for j in range(min(lanes, size - g * lanes)):
                    row, column = h * lanes + i, g * lanes + j
                    out[row, column] = out[column, row] = tile[i, j]


@kernel
def _combine_rows(out: Array, thin: Array, matrix: Matrix, panel: Array) -> None:
    """`out += thin @ matrix`."""
    values = matrix[0]
    height, lanes = panel.shape
    for step in range(_window_count(values, panel)):
        top, left = _corner(values, panel, step)
        _pack(panel, matrix, top, left)
        next_top, next_left = _corner(values, panel, step + 2)
        upcoming = values[next_top : next_top + height, next_left : next_left + lanes]
        upcoming = upcoming if _is_row_major(values) else upcoming.T
        for i in range(0, len(thin), TILE_ROWS):
            add_tile(out[i:, left:], thin[i:, top : top + height].T, panel, upcoming)
            upcoming = upcoming[:0]


@kernel
def project(out: Array, thin: Array, matrix: Matrix, panel: Array) -> None:
    """`out = thin @ matrix.T`."""
    out[:] = 0
    _combine_rows(out, thin, _transposed(matrix), panel)


@kernel
def gram_times(out: Array, thin: Array, matrix: Matrix, panel: Array, scores: Array) -> None:
    """`out += thin @ matrix.T @ matrix`, a few rows at a time so that memory is read once."""
    rows, columns = matrix[0].shape
    for top in range(0, rows, scores.shape[1]):
        height = min(scores.shape[1], rows - top)
        slab = _window(matrix, slice(top, top + height), slice(0, columns))
        project(scores, thin, slab, panel)
        _combine_rows(out, scores[: len(thin), :height], slab, panel)
