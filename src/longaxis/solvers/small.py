"""The textbook route, for a small table: centre a copy, square it, and decompose the square.

Planning and block-wise reading would cost such a job more than its arithmetic. Only the easy case
is answered here; anything doubtful is left to `solve`, which also explains what was wrong.
"""

from __future__ import annotations

from contextlib import nullcontext

import numpy as np

from longaxis import threads
from longaxis.blocks.block import DOUBLE, ROUNDING, Array
from longaxis.blocks.dense import needs_split_digits
from longaxis.blocks.device import HOST
from longaxis.solvers.components import fix_signs
from longaxis.solvers.direct import LAPACK_ROUNDING
from longaxis.solvers.goal import PROMISE, Accuracy, Goal
from longaxis.solvers.moments import Centre
from longaxis.solvers.plan import is_small
from longaxis.solvers.problem import SAFE_SQUARES
from longaxis.solvers.solve import LEAST_REST, Method, Solution
from longaxis.sources.source import Source


@np.errstate(all="ignore")
def solve_small(source: Source, weights: Array | None, scale: bool, goal: Goal) -> Solution | None:
    rows, size = source.shape
    if rows <= size or not goal.most or not is_small(rows, size) or source.device is not HOST:
        return None
    values = source.copy()
    values = values.toarray() if source.is_sparse else values
    anchor = values[0 if weights is None else weights.argmax()]
    if needs_split_digits(values.dtype, anchor):
        return None
    # A column in each row, so that NumPy's inner loops are long.
    columns = np.subtract(values.T, anchor[:, None], dtype=DOUBLE, order="C")
    offset = columns.sum(axis=1) / rows if weights is None else np.average(columns, 1, weights)
    columns -= offset[:, None]
    if weights is not None:
        columns *= np.sqrt(weights)

    # BLAS would wake its threads for these, which takes longer than the work.
    with threads.serial_blas() if size > 32 or rows * size**2 > 2**18 else nullcontext():
        gram = columns.dot(columns.T)
        squares, (low, high) = gram.diagonal().tolist(), SAFE_SQUARES[DOUBLE]
        if not (low < (min if scale else max)(squares) and sum(squares) < high):
            return None
        lengths = np.sqrt(squares) if scale else None
        if lengths is not None:
            gram /= lengths * lengths[:, None]
        spectrum, vectors = np.linalg.eigh(gram)

    total, spectrum = size if scale else sum(squares), spectrum[::-1]
    count, shares = goal.how_many(spectrum, total), spectrum / total
    components, rest = vectors.T[::-1][:count].copy(), shares[count:].tolist()
    if not (shares[count - 1] > 0 and (not rest or sum(rest) > LEAST_REST)):
        return None
    # As on the direct route: the square's rounding, by the columns that each component is made of.
    errors = ROUNDING[DOUBLE] * np.square(components).dot(gram.diagonal()) + LAPACK_ROUNDING * total
    error = max((errors / spectrum[:count]).tolist())
    if error > PROMISE[DOUBLE].eigenvalue:
        return None
    accuracy = Accuracy(error, ROUNDING[DOUBLE] / float(shares[count - 1]) + error)
    fix_signs(components, spectrum[:count], accuracy)
    return Solution(
        np.sqrt(spectrum[:count]),
        shares[:count],
        components,
        total**0.5,
        (sum(rest) * total) ** 0.5,
        Centre.of(anchor, offset),
        lengths,
        Method("covariance", f"the {size} by {size} matrix is small", *accuracy),
        sum(share * share for share in rest),
    )
