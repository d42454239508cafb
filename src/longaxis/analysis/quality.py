"""How much each column and row makes of each component, and how well each is shown by it.

Tables have a row for each column or row of the data, and a column for each component.
"""

from __future__ import annotations

import numpy as np

from longaxis.analysis.study import Study, share
from longaxis.blocks.block import DOUBLE, Array
from longaxis.fitted.model import Model

_ROUNDING = 1e-28  # A constant column's share of the variance is no more than this.


def correlations(study: Study) -> Array:
    """The loadings as correlations between columns and scores. 0 for a constant column."""
    model, shares = study.model, study.column_shares
    covariances = model.components.T * np.sqrt(model.explained_variance_ratio)
    spreads = np.sqrt(np.where(shares > _ROUNDING, shares, 0))
    return np.asarray(np.clip(share(covariances, spreads[:, None]), -1, 1))


def column_cos2(study: Study) -> Array:
    """The share of each column's variance that lies along each component."""
    return correlations(study) ** 2


def communalities(study: Study) -> Array:
    """The share of each column's variance that the components keep between them."""
    return np.asarray(np.minimum(column_cos2(study).sum(axis=1), 1))


def column_contributions(model: Model) -> Array:
    """The columns' shares in each component, which add up to 1."""
    return np.asarray(model.components.T.astype(DOUBLE) ** 2)


def standard_scores(study: Study) -> Array:
    """Scores in standard deviations; 0 along a component without variance."""
    return np.asarray(study.scores * study.model.whitening)


def row_contributions(study: Study) -> Array:
    """The rows' shares in each component's variance, which add up to 1."""
    return np.asarray(standard_scores(study) ** 2 * (study.weights / study.model.divisor)[:, None])


def row_distances(study: Study) -> Array:
    """Each row's distance from the centre."""
    scores = study.scores.astype(DOUBLE, copy=False)
    return np.asarray(np.sqrt(np.vecdot(scores, scores) + study.squared_errors))


def row_cos2(study: Study) -> Array:
    """The share of each row's squared distance from the centre that lies along each component."""
    return share(study.scores, row_distances(study)[:, None]) ** 2
