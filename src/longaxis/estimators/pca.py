"""`PCA`, which stands in for scikit-learn's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from longaxis.errors import InputError, require_choice
from longaxis.estimators.base import Estimator
from longaxis.fitting.entry import fit
from longaxis.fitting.settings import Components, checked_weights
from longaxis.sources.gaps import Missing
from longaxis.sources.inputs import on_host

_SVD_SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")


class PCA(Estimator):
    """Principal component analysis, with the interface of `sklearn.decomposition.PCA`.

    Parameters
    ----------
    n_components : int, float, "auto", "mle" or None
        A count, a share of the variance, those above the noise, Minka's choice, or all.
    whiten : bool
        Whether scores are divided by their standard deviations.
    center, scale : bool
        Whether to subtract each column's mean, and whether to divide by its standard deviation.
    missing : "error", "drop" or "impute"
        Whether rows with NaN are refused, left out and given NaN scores, or completed by EM.
    copy, svd_solver, tol, iterated_power, n_oversamples, power_iteration_normalizer, random_state
        Accepted, and without effect: the input is never changed, and the result is exact and
        repeatable by whichever route is quickest.

    Attributes
    ----------
    model_ : Model
        The fit. scikit-learn's attributes, such as `components_`, are copies of its arrays.
    """

    def __init__(
        self,
        n_components: Components = None,
        *,
        copy: bool = True,
        whiten: bool = False,
        svd_solver: str = "auto",
        tol: float = 0.0,
        iterated_power: int | str = "auto",
        n_oversamples: int = 10,
        power_iteration_normalizer: str = "auto",
        random_state: Any = None,
        center: bool = True,
        scale: bool = False,
        missing: Missing = "error",
    ) -> None:
        self.n_components = n_components
        self.copy = copy
        self.whiten = whiten
        self.svd_solver = svd_solver
        self.tol = tol
        self.iterated_power = iterated_power
        self.n_oversamples = n_oversamples
        self.power_iteration_normalizer = power_iteration_normalizer
        self.random_state = random_state
        self.center = center
        self.scale = scale
        self.missing = missing

    @property
    def n_samples_(self) -> int:
        return self._fitted.n_samples

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the components of `X`. `y` is ignored."""
        require_choice("svd_solver", self.svd_solver, _SVD_SOLVERS)
        model = fit(
            self._unambiguous(X),
            self.n_components,
            center=self.center,
            scale=self.scale,
            whiten=self.whiten,
            missing=self.missing,
            weights=sample_weight,
        )
        self._remember(X, model.features, model.n_features)
        self.model_ = model
        return self

    def score_samples(self, X: Any) -> Any:
        """Each row's log-likelihood under probabilistic PCA."""
        return self._fitted.log_likelihood(self._matched(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The mean log-likelihood of the rows, leaving out any that are dropped for gaps."""
        scores = self.score_samples(X)
        scores = np.concatenate(list(scores)) if isinstance(scores, Iterator) else scores
        values = on_host(scores)
        used, weights = ~np.isnan(values), checked_weights(sample_weight, len(values))
        if not used.any():
            raise InputError("There is no complete row to score.")
        return float(np.average(values[used], weights=None if weights is None else weights[used]))
