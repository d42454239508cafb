"""Whether the columns are correlated enough to be worth reducing: KMO, and Bartlett's test."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from longaxis.analysis.study import Study, share
from longaxis.blocks.block import DOUBLE
from longaxis.errors import InputError
from longaxis.text import abridged


class Adequacy(NamedTuple):
    kmo: float
    """Kaiser, Meyer and Olkin's measure: below 0.5 is poor, and above 0.8 good."""
    column_kmo: Any
    chi_squared: float
    """Bartlett's statistic for the hypothesis that no two columns are correlated."""
    degrees_of_freedom: int
    p_value: float


def adequacy(study: Study) -> Adequacy:
    from scipy.special import chdtrc

    columns, size = study.model.n_features, study.sample_size
    if columns < 2 or min(size, study.model.n_samples) <= columns:
        raise InputError(
            "KMO and Bartlett's test need two columns or more, and more rows than that."
        )
    model = study.model
    if model.noise_deviation or not model.scaled or not model.center:
        model = Study(replace(model, center=True), study.data, study.given_weights).refit(
            None, scale=True
        )
    axes = model.components.astype(DOUBLE)
    if not model.whitening.all():
        involved = np.flatnonzero(np.abs(axes[model.whitening == 0]).max(axis=0) > 1e-4)
        names = abridged(repr(study.features[column]) for column in involved.tolist())
        raise InputError(
            "KMO and Bartlett's test are undefined where a column is constant or follows exactly"
            f" from others. Leave out one of: {names}."
        )
    # Rescaling to a unit diagonal removes any weights of the columns.
    values = model.explained_variance.astype(DOUBLE)
    covariance, precision = (axes.T * values) @ axes, (axes.T / values) @ axes
    plain, partial = (
        (matrix**2 / np.outer(np.diag(matrix), np.diag(matrix)) - np.eye(columns)).sum(axis=0)
        for matrix in (covariance, precision)
    )
    log_determinant = np.log(values).sum() - np.log(np.diag(covariance)).sum()
    statistic = max(0.0, -float(log_determinant) * (size - 1 - (2 * columns + 5) / 6))
    freedom = columns * (columns - 1) // 2
    return Adequacy(
        float(share(plain.sum(), plain.sum() + partial.sum())),
        share(plain, plain + partial),
        statistic,
        freedom,
        float(chdtrc(freedom, statistic)),
    )
