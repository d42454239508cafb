"""What a solver is asked for, and what it gives back."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from longaxis.blocks.block import DOUBLE, SINGLE, Array


class Accuracy(NamedTuple):
    """The worst relative error of an eigenvalue λ, and the worst residual |Cv - λv| / λ."""

    eigenvalue: float
    residual: float

    def shortfall(self, allowed: Accuracy) -> float:
        """How many times too large the errors are; at most 1 if they are allowed."""
        return max(self.eigenvalue / allowed.eigenvalue, self.residual / allowed.residual)


PROMISE = {DOUBLE: Accuracy(1e-9, 1e-6), SINGLE: Accuracy(1e-4, 1e-3)}
UNKNOWN = Accuracy(np.inf, np.inf)


class Goal(NamedTuple):
    """`most` components, or as few of them as hold more than `share` of the variance."""

    most: int
    share: float | None
    accuracy: Accuracy

    def is_few_of(self, rank: int) -> bool:
        """If not, the weakest components are wanted too, and they seldom survive a shortcut."""
        return self.share is not None or 2 * self.most < rank

    def how_many(self, values: Array, total: float) -> int:
        """How many to keep. More than `len(values)` means that these do not suffice."""
        if self.share is None:
            return self.most
        return min(self.most, count_for_share(values / total, self.share))


def count_for_share(shares: Array, share: float) -> int:
    """The fewest that add up to strictly more."""
    return int(np.searchsorted(np.cumsum(shares), share, side="right")) + 1


class Eigenpairs(NamedTuple):
    """Falling eigenvalues, with a vector a row. Components without variance are left off."""

    values: Array
    vectors: Array
    total: float  # Of all the eigenvalues.
    accuracy: Accuracy
    rest: float | None = None  # The other eigenvalues' sum, if known better than by subtraction.
    rest_squares: float = 0.0  # The sum of their squared shares of the total; 0 if unknown.
