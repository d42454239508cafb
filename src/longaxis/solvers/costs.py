"""Estimated seconds for the solvers' own work. Blocks and sources estimate the passes.

The constants were fitted with `benchmarks/planner.py`. Only their ratios matter.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from longaxis import threads
from longaxis.blocks.block import Precision
from longaxis.blocks.compiled_dense import CompiledDenseBlock
from longaxis.blocks.dense import DenseBlock
from longaxis.blocks.device import HOST, Device
from longaxis.solvers.goal import Goal

THREADED_LAPACK_SIZE = 700  # Below this, waking BLAS's threads costs more than they save.
LOOKING_SECONDS = 7e-5  # Python's share of a test for convergence.


class Alternative(NamedTuple):
    """The time of another route: a fixed part, then the quicker of two ways to decompose."""

    fixed: float
    dense: float = 0.0
    iterating: float = math.inf

    def seconds(self, slowdown: float = 1) -> float:
        """A spectrum that slows one iteration by this factor slows any other as much."""
        return self.fixed + min(self.dense, slowdown * self.iterating)


def eigh_seconds(size: int, count: int | None = None) -> float:
    """LAPACK's symmetric eigensolver, for the top `count` vectors or all."""
    seconds = 1.15e-10 * size**3 + 3e-8 * size**2
    if count is not None:
        reduction = 3.3e-11 * size**3 + 1.3e-8 * size**2
        seconds = min(seconds, reduction + count * (3.3e-7 * size + 1.5e-10 * size**2))
    if size >= THREADED_LAPACK_SIZE:
        seconds /= threads.available() ** 0.4
    return float(seconds + 1e-5)


def device_eigh_seconds(size: int) -> float:
    """A GPU's eigensolver, which waits on each column in turn, as measured on an H200."""
    return 2e-4 + 8e-6 * size + 2e-9 * size**2 + 8e-13 * size**3


def finishing_seconds(size: int, device: Device) -> float:
    """Adding up, centring and probing a square matrix, on one core."""
    return 6e-9 * size**2 if device is HOST else 0.0


def qr_seconds(size: int) -> float:
    """The careful route, after its Gram matrix is made."""
    return 4 * eigh_seconds(size)


def thin_product_seconds(
    rows: int, size: int, width: int, precision: Precision, compiled: bool
) -> float:
    """A few vectors times a matrix that the solver holds."""
    kind = CompiledDenseBlock if compiled else DenseBlock
    work = 1e-9 * rows * size * (0.15 + kind.MULTIPLY_COST * width) * precision.itemsize / 8
    return 3e-5 + (work if work < 3e-4 else work / threads.available() ** 0.7)


def orthogonalising_seconds(
    rows: int, size: int, width: int, precision: Precision, compiled: bool
) -> float:
    """One Lanczos step against a basis of `rows`, apart from its product."""
    within_block = 1.5e-4 + 1e-9 * size * width * (6 + 0.25 * width) * precision.itemsize / 8
    return within_block + 2 * thin_product_seconds(rows, size, width, precision, compiled)


def ample_basis(count: int, width: int) -> int:
    """The size at which a Lanczos basis is restarted, if memory allows."""
    return max(4 * count, count + 24 * width)


def lanczos_steps(count: int, width: int, goal: Goal) -> float:
    """For a spectrum that decays like a power law, as that of most real data does."""
    blocks, digits = count / width, -math.log10(goal.accuracy.residual)
    return 2.5 + 2.3 * blocks + 0.6 * digits * (1 + 0.08 * blocks)


def lanczos_steps_in_noise(count: int, width: int, goal: Goal, size: int) -> float:
    """Near the edge of pure noise, the j-th eigenvalue lies (3πj / 16 size)^⅔ of the way down."""
    gap = (3 * math.pi / 16 / size) ** (2 / 3) * ((count + width) ** (2 / 3) - count ** (2 / 3))
    return float(2 * count / width + 0.42 * math.log(10 / goal.accuracy.residual) / math.sqrt(gap))


def lanczos_seconds(
    product: float,
    size: int,
    count: int,
    width: int,
    precision: Precision,
    goal: Goal,
    compiled: bool,
) -> float:
    steps = lanczos_steps(count, width, goal)
    rows = int(min(steps * width, ample_basis(count, width)))
    step = product + orthogonalising_seconds(rows // 2, size, width, precision, compiled)
    return steps * step + 2.5 * eigh_seconds(rows)


def likely_count(size: int, goal: Goal) -> int:
    """A hopeful guess for a share: the first steps of Lanczos show when it is wrong."""
    return goal.most if goal.share is None else min(goal.most, int(2 / (1 - goal.share)), size // 8)
