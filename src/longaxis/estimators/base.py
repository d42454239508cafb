"""What the estimators share: scikit-learn's names for what a `Model` has and does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from longaxis.blocks.block import DOUBLE, SINGLE, Array
from longaxis.blocks.device import HOST, Device
from longaxis.errors import InputError
from longaxis.estimators.edits import EFFECTIVE, Editable, Edits
from longaxis.fitted.model import Model
from longaxis.sources.frames import as_frame
from longaxis.sources.gaps import Missing
from longaxis.sources.inputs import Features, is_device_array, is_stream, on_host
from longaxis.sources.lazy import is_lazy


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    model_: Model
    missing: Missing
    whiten: bool

    components_ = Editable(lambda self: self.model_.components)
    explained_variance_ = Editable(lambda self: self.model_.explained_variance)
    explained_variance_ratio_ = Editable(lambda self: self.model_.explained_variance_ratio)
    singular_values_ = Editable(lambda self: self.model_.singular_values)
    mean_ = Editable(lambda self: self.model_.mean)
    noise_variance_ = Editable(lambda self: self.model_.noise_variance)
    n_components_ = Editable(lambda self: self.model_.n_components)

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Any:
        """Fit, and give the same rows' scores."""
        if isinstance(X, Iterator):
            raise InputError("An iterator can be read only once. Call fit, then transform anew.")
        return self.fit(X, y, **options)._fitted.scores(X)

    def transform(self, X: Any) -> Any:
        """Each row's scores."""
        model = self._fitted
        if self._home is not HOST and get_config()["array_api_dispatch"] and not is_device_array(X):
            raise InputError(
                f"With array_api_dispatch, {type(self).__name__}.transform() and fit must use the"
                " same namespace. Move the data to the device that was fitted on."
            )
        return model.scores(self._matched(X))

    def inverse_transform(self, X: Any) -> Any:
        """The points in the original space that have these scores."""
        return self._fitted.inverse_transform(X.to_numpy() if hasattr(X, "to_numpy") else X)

    def get_covariance(self) -> Any:
        """The covariance matrix that the model implies."""
        model = self._fitted
        largest = model.total_deviation * (1 if model.scale is None else model.scale.max())
        in_single = self._was_single() and _fits_single(float(largest) * float(largest))
        return self._home.put(model.covariance(SINGLE if in_single else DOUBLE))

    def get_precision(self) -> Any:
        """The inverse of that covariance matrix."""
        return self._home.put(self._as_fitted(self._fitted.precision()))

    @property
    def _fitted(self) -> Model:
        """The model, with any change since the fit to its attributes or to `whiten`."""
        self._require_fit()
        model, own = self.model_, vars(self)
        held = {name: on_host(own[name]) for name in EFFECTIVE if name in own}
        if not held and self.whiten == model.whiten:
            return model
        return self._edits.applied(model, bool(self.whiten), held)

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            name = type(self).__name__
            raise NotFittedError(f"This {name} instance is not fitted yet. Call 'fit' first.")

    @property
    def _n_features_out(self) -> int:
        return self._fitted.n_components

    def _as_fitted(self, values: Array) -> Array:
        """In float32 if the data was, unless that loses the values."""
        if values.dtype == DOUBLE and self._was_single():
            largest = max(values.max(initial=0), -values.min(initial=0))
            return values.astype(SINGLE) if _fits_single(largest) else values
        return values

    def _was_single(self) -> bool:
        return self.model_.resolution > 1e-10

    def _remember(self, X: Any, features: Features | None, count: int) -> None:
        self._forget_edits()
        self._home = Device.of(X) if is_device_array(X) else HOST
        self._features, self.n_features_in_ = features, count
        if features is not None and _are_names(features):
            self.feature_names_in_ = np.array(features, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _forget_edits(self) -> None:
        self._edits = Edits()
        for name in list(vars(self)):
            if isinstance(getattr(type(self), name, None), Editable):
                delattr(self, name)

    def _matched(self, X: Any) -> Any:
        """Let scikit-learn object, in its own words, to other columns than those fitted."""
        if is_lazy(X) or is_stream(self._unambiguous(X)):
            return X
        shape = getattr(X, "shape", None) or np.asarray(X).shape
        frame, fitted = as_frame(X), self._features
        names = None if frame is None else frame.names
        if len(shape) == 2 and (names != fitted or shape[1] != self.n_features_in_):
            validate_data(self, X, reset=False, skip_check_array=True)
            # It has warned if only one side has names. Then, as for it, position decides.
            if frame is not None and fitted and _are_names(frame.names) != _are_names(fitted):
                return np.asarray(frame.values())
        return X

    @staticmethod
    def _unambiguous(X: Any) -> Any:
        if isinstance(X, list | tuple) and is_stream(X):
            raise InputError(
                "Found a list of 2D arrays. If they are images, flatten each into a row; if they"
                " are blocks of rows, pass iter(blocks)."
            )
        return X

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        tags.array_api_support = True
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.missing != "error"
        return tags


def _fits_single(largest: float) -> bool:
    return largest == 0 or 1e-30 < largest < 1e38


def _are_names(features: Features) -> bool:
    return all(isinstance(name, str) for name in features)
