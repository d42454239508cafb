"""How many components to keep, by each of the usual rules."""

from __future__ import annotations

from numbers import Real
from typing import NamedTuple

import numpy as np

from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitting.assembly import auto_count
from longaxis.solvers.minka import most_likely_count
from longaxis.solvers.noise import threshold_count

_TITLES = (
    "auto",
    "{:.0%} of the variance",
    "Kaiser",
    "Parallel analysis",
    "Gavish-Donoho",
    "Minka",
)
_LARGEST_SIDE = 6000
_MOST_TRIALS, _TRIAL_BUDGET = 200, 2e9  # Larger matrices vary less, and need fewer trials.


class Ranks(NamedTuple):
    """The count that each rule gives, and what the rules looked at."""

    auto: int
    share: int
    """The fewest components that hold more than the share asked for."""
    kaiser: int
    """Those with more than the mean variance, which is 1 for a tall table that is scaled."""
    parallel: int
    """Horn's parallel analysis: those above what uncorrelated columns give 95% of the time."""
    gavish_donoho: int
    minka: int | None
    """None if there are more columns than rows."""
    shares: Array
    """Every component's share of the variance."""
    chance_shares: Array
    """The line that parallel analysis compares them with."""
    share_asked: float

    @property
    def counts(self) -> dict[str, int | None]:
        return {rule: getattr(self, rule) for rule in self._fields[:6]}

    def table(self) -> list[tuple[str, int, float]]:
        """Each rule that applies, its count, and the share of the variance that those hold."""
        held, rules = np.cumsum([0, *self.shares]), zip(_TITLES, self.counts.values(), strict=True)
        return [
            (title.format(self.share_asked), count, float(held[min(count, len(self.shares))]))
            for title, count in rules
            if count is not None
        ]

    def __repr__(self) -> str:
        lines = (f"{rule:<20}{count:>11,}{held:>10.1%}" for rule, count, held in self.table())
        return "\n".join([f"{'Rule':<20}{'Components':>11}{'Variance':>10}", *lines])


def ranks(study: Study, share: float = 0.9) -> Ranks:
    if not (isinstance(share, Real) and 0 < share < 1):
        raise InputError(f"The share of the variance must be between 0 and 1, not {share!r}.")
    rows, columns = study.sample_size - study.model.center, study.model.n_features
    if study.model.noise_deviation and min(study.model.n_samples, columns) > _LARGEST_SIDE:
        raise InputError(
            f"These rules need every component, and there are more than {_LARGEST_SIDE:,}."
            ' Use n_components="auto", which needs only the first.'
        )
    every = study.spectrum.explained_variance_ratio
    size = max(1, min(int(rows), study.model.n_samples - study.model.center, columns))
    shares = np.append(every, np.zeros(size))[:size]
    chance = _chance_shares(study, rows, size)
    varying = int(np.count_nonzero(study.column_shares > 1e-28))
    return Ranks(
        auto=auto_count(study.spectrum),
        share=min(size, int(np.searchsorted(np.cumsum(shares), share, side="right")) + 1),
        kaiser=int(np.count_nonzero(shares * min(size, varying) > 1 + 1e-12)),
        parallel=int(np.argmin(np.append(shares > chance * (1 + 1e-12), False))),
        gavish_donoho=threshold_count(shares, rows, columns),
        minka=most_likely_count(shares, study.sample_size) if size == columns else None,
        shares=shares,
        chance_shares=chance,
        share_asked=share,
    )


def _chance_shares(study: Study, rows: float, size: int) -> Array:
    """The 95th percentile of each share, for independent normal columns of the same variances."""
    variances, rng = study.column_shares, np.random.default_rng(0)
    is_tall = size == len(variances)
    # Many unequal columns give the rows the same products as a smaller number of equal ones.
    freedom = rows if is_tall else 1 / (variances @ variances)
    trials = int(np.clip(_TRIAL_BUDGET / size**3 / 5, 2, _MOST_TRIALS))
    # Bartlett's factor of a Wishart matrix costs the same however many rows it stands for.
    steps = np.arange(min(size, int(np.ceil(freedom))))
    factors = np.tril(rng.standard_normal((trials, size, len(steps))), -1)
    factors[:, steps, steps] = np.sqrt(rng.chisquare(freedom - steps, (trials, len(steps))))
    if is_tall:
        factors *= np.sqrt(variances / np.vecdot(factors, factors))[..., None]
    values = np.linalg.eigvalsh(factors @ factors.mT)[:, ::-1]
    return np.asarray(np.quantile(values / values.sum(axis=1, keepdims=True), 0.95, axis=0))
