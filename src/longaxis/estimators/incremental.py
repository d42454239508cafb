"""`IncrementalPCA`, which stands in for scikit-learn's and, unlike it, is exact."""

from __future__ import annotations

from typing import Any, Self

from sklearn.exceptions import NotFittedError

from longaxis.blocks.block import SINGLE, precision_of
from longaxis.errors import InputError
from longaxis.estimators.base import Estimator
from longaxis.estimators.edits import Editable
from longaxis.fitted.model import Model
from longaxis.fitting.partial import PartialFit
from longaxis.fitting.settings import Components, Settings
from longaxis.sources.gaps import Missing
from longaxis.sources.inputs import is_stream


class IncrementalPCA(Estimator):
    """PCA in batches, with the interface of `sklearn.decomposition.IncrementalPCA`.

    The result is that of `PCA` on all the rows, whatever the batches' sizes and order. Nothing is
    decomposed until a result is read.

    Parameters
    ----------
    n_components, whiten, center, scale, missing
        As for `PCA`. They may be changed between batches. `missing` cannot be `"impute"`.
    copy, batch_size
        Accepted, and without effect: the input is never changed, and is always read in blocks.

    Attributes
    ----------
    partial_ : PartialFit
        The rows seen so far, which `partial_.save` writes and `merge` takes in.
    model_ : Model
        Their fit.
    """

    def __init__(
        self,
        n_components: Components = None,
        *,
        whiten: bool = False,
        copy: bool = True,
        batch_size: int | None = None,
        center: bool = True,
        scale: bool = False,
        missing: Missing = "error",
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.copy = copy
        self.batch_size = batch_size
        self.center = center
        self.scale = scale
        self.missing = missing

    @property
    def model_(self) -> Model:  # type: ignore[override]
        try:
            return self.partial_.model()
        except InputError as error:  # Also an AttributeError, so that `hasattr` can say no.
            raise NotFittedError(str(error)) from None

    @property
    def n_samples_seen_(self) -> int:
        return self.partial_.n_rows - self.partial_.origin.dropped

    @property
    def batch_size_(self) -> int:
        return self.batch_size or 5 * self.n_features_in_

    # These two need no decomposition. The variances divide by n, as scikit-learn's do.
    mean_ = Editable(lambda self: self.partial_.moments()[0] * self.partial_.settings.center)
    var_ = Editable(lambda self: self.partial_.moments()[1])

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Start afresh from the rows of `X`, a matrix or an iterable of blocks."""
        partial = PartialFit(**self._settings()._asdict())
        if is_stream(self._unambiguous(X)):
            partial.add_all(X, sample_weight)
        else:
            partial.add(X, sample_weight)
        partial.model()  # Raises now what reading a result would.
        return self._adopt(partial, X)

    def partial_fit(
        self, X: Any, y: Any = None, check_input: bool = True, sample_weight: Any = None
    ) -> Self:
        """Take in one more batch, of any size. A batch that is refused changes nothing."""
        settings = self._settings()
        if self.__sklearn_is_fitted__():
            self.partial_.settings = settings
            self.partial_.add(self._matched(X), sample_weight)
            self._forget_edits()
            return self
        partial = PartialFit(**settings._asdict()).add(X, sample_weight)
        if isinstance(self.n_components, int) and self.n_components > (partial.n_features or 0):
            raise InputError(
                f"n_components={self.n_components} is more than the {partial.n_features} columns."
                " Ask for that many or fewer."
            )
        return self._adopt(partial, X)

    def merge(self, *others: IncrementalPCA | PartialFit) -> Self:
        """Take in the rows that others have seen, such as a `PartialFit.load(path)`."""
        fitted = self.__sklearn_is_fitted__()
        partial = self.partial_ if fitted else PartialFit(**self._settings()._asdict())
        partial.merge(*(o.partial_ if isinstance(o, IncrementalPCA) else o for o in others))
        self._forget_edits()
        return self if fitted else self._adopt(partial, None)

    def _settings(self) -> Settings:
        return Settings(
            self.n_components, self.center, self.scale, self.whiten, self.missing
        ).checked()

    def _adopt(self, partial: PartialFit, X: Any) -> Self:
        self._remember(X, partial.origin.features, partial.n_features or 0)
        self.partial_ = partial
        return self

    def _was_single(self) -> bool:
        return precision_of(self.partial_.origin.dtype) == SINGLE

    def __sklearn_is_fitted__(self) -> bool:
        return "partial_" in vars(self)
