"""Fitted arrays that can be changed, as scikit-learn's can, over a model that cannot."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model

USED = ("components_", "explained_variance_", "mean_")  # What scikit-learn's methods compute from.
ARRAYS = (*USED, "explained_variance_ratio_", "singular_values_", "var_")


class FittedArray:
    """An attribute that becomes a copy of the user's own when it is first read."""

    def __init__(self, read: Callable[[Any], Array]) -> None:
        self.read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: Any, owner: type) -> Any:
        if estimator is None:
            return self
        estimator._require_fit()
        original = estimator._originals[self.name] = estimator._as_fitted(self.read(estimator))
        return vars(estimator).setdefault(self.name, estimator._home.put(original.copy()))


def edited(model: Model, held: dict[str, Array], originals: dict[str, Array]) -> Model:
    """The model with those of the user's arrays that are no longer as they were handed out."""
    changed = [name for name in held if not np.array_equal(held[name], originals.get(name, ()))]
    for name in changed:
        values, columns = np.array(held[name], DOUBLE), model.n_features
        if (
            name == "components_"
            and values.shape[1:] == (columns,)
            and len(values) <= model.n_components
        ):
            model = replace(model.leading(len(values)), components=values)
        elif (
            name == "explained_variance_" and values.ndim == 1 and len(values) >= model.n_components
        ):
            model = replace(model, deviations=np.sqrt(values[: model.n_components]))
        elif name == "mean_" and values.shape == (columns,):
            model = replace(model, mean=values, mean_remainder=np.zeros(columns))
        else:
            raise InputError(
                f"{name} was given the shape {values.shape}, which does not suit"
                f" {model.n_components} components of {columns} columns. Fit again."
            )
    return model
