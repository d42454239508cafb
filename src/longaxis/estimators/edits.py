"""Fitted attributes that can be changed, as scikit-learn's can, over a model that cannot."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model

# The attributes that scikit-learn's methods compute from.
EFFECTIVE = ("components_", "explained_variance_", "mean_", "noise_variance_")


class Editable:
    """An attribute that becomes a copy of the user's own when it is first read."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self.read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: Any, owner: type) -> Any:
        if estimator is None:
            return self
        estimator._require_fit()
        value = self.read(estimator)
        if isinstance(value, np.ndarray):
            value = estimator._as_fitted(value)
        estimator._edits.originals[self.name] = value
        own = estimator._home.put(value.copy()) if isinstance(value, np.ndarray) else value
        return vars(estimator).setdefault(self.name, own)


class Edits:
    """The attributes as they were handed out, and the model that their latest state makes."""

    def __init__(self) -> None:
        self.originals: dict[str, Any] = {}
        self.latest: tuple[object, Model] | None = None

    def applied(self, model: Model, whiten: bool, held: dict[str, Array]) -> Model:
        state = whiten, {name: _fingerprint(values) for name, values in held.items()}
        if self.latest is None or self.latest[0] != state:
            edited = model if whiten == model.whiten else replace(model, whiten=whiten)
            for name, values in held.items():
                if not np.array_equal(values, self.originals.get(name, ())):
                    edited = _with(edited, name, np.array(values, DOUBLE))
            self.latest = state, edited
        return self.latest[1]


def _with(model: Model, name: str, values: Array) -> Model:
    count, columns = model.components.shape
    if name == "components_" and values.shape[1:] == (columns,) and len(values) <= count:
        return replace(model.leading(len(values)), components=values)
    if name == "explained_variance_" and values.ndim == 1 and len(values) >= count:
        return replace(model, deviations=np.sqrt(values[:count]))
    if name == "mean_" and values.shape == (columns,):
        return replace(model, mean=values, mean_remainder=np.zeros(columns))
    if name == "noise_variance_" and not values.shape:
        return replace(model, noise_deviation=float(np.sqrt(values)))
    raise InputError(
        f"{name} was given the shape {values.shape}, which does not suit {count} components of"
        f" {columns} columns. Fit again."
    )


def _fingerprint(values: Array) -> tuple[object, ...]:
    """A matrix is known by one product, which is far quicker than comparing it with a copy."""
    if values.ndim == 2 and values.dtype.kind == "f":
        return values.shape, values.dot(_probe(values.shape[1], values.dtype)).tobytes()
    return values.shape, values.tobytes()


@lru_cache(8)
def _probe(size: int, dtype: np.dtype[Any]) -> Array:
    return np.random.default_rng(0).uniform(1, 2, size).astype(dtype)
