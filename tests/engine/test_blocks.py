"""Every kind of block gives the products of the same matrix written out."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from longaxis.blocks.block import DOUBLE, SINGLE, Adjustment
from longaxis.sources.inputs import read_block


def with_long_indices(values):
    matrix = scipy.sparse.csr_array(values)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


FORMS = {
    "by rows": np.ascontiguousarray,
    "by columns": np.asfortranarray,
    "every other": lambda values: values.repeat(2, axis=1)[:, ::2],
    "upside down": lambda values: values[::-1].copy()[::-1],
    "half precision": lambda values: values.astype(np.float16),
    "signed bytes": lambda values: np.asfortranarray(values, np.int8),
    "csr": scipy.sparse.csr_array,
    "csc": scipy.sparse.csc_array,
    "long indices": with_long_indices,
}


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (1031, 7), (129, 17), (300, 70), (20, 600)])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("compile_it", [False, True])
def test_products(compile_it, form, shape):
    random = np.random.default_rng(0)
    values = random.integers(-99, 99, shape) * (random.random(shape) < 0.1) * 1.0
    roots, units = random.random(shape[0]), random.random(shape[1])
    anchor, thin = 3.0 * (np.arange(shape[1]) == 0), random.random((11, shape[1]))
    matrix = roots[:, None] * (values - anchor) * units
    block = read_block(FORMS[form](values))
    block = (block.compiled() if compile_it else block).adjusted(
        Adjustment(None, roots, anchor, units)
    )

    def close(actual, expected):
        assert_allclose(actual, expected, atol=1e-13 * np.abs(expected).max())

    for sums, squares in (block.moments(DOUBLE), block.gram(DOUBLE)):
        close(sums, roots @ matrix)
        close(squares, (matrix**2).sum(axis=0) if squares.ndim == 1 else matrix.T @ matrix)
    close(block.T.gram(DOUBLE)[1], matrix @ matrix.T)
    close(sum(part.gram_times(thin) for part in block.split(3)), thin @ matrix.T @ matrix)
    block.project(thin, scores := np.empty((11, shape[0])))
    close(scores, thin @ matrix.T)


@pytest.mark.parametrize("compile_it", [False, True])
@pytest.mark.parametrize("columns", [3, 40, 300])
def test_bytes_multiply_exactly_in_single_precision(compile_it, columns):
    values = np.random.default_rng(0).choice(np.array([255, 253, 0], np.uint8), (3001, columns))
    block = read_block(values).compiled() if compile_it else read_block(values)
    assert_array_equal(block.gram(SINGLE)[1], values.T.astype(int) @ values)
