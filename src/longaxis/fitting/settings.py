"""The options of a fit, checked once."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from longaxis.blocks.block import DOUBLE, Array, Precision
from longaxis.errors import InputError, require_choice
from longaxis.solvers.goal import PROMISE, Goal
from longaxis.solvers.plan import Solver
from longaxis.sources.gaps import Missing
from longaxis.sources.inputs import on_host

Components = int | float | Literal["auto", "mle"] | None

MOST_AUTO = 100  # What "auto" looks at, where finding every component would take too long.
_LARGEST_SPECTRUM = 2048
_CHOICES = {"missing": get_args(Missing), "solver": get_args(Solver)}


class Settings(NamedTuple):
    n_components: Components = None
    center: bool = True
    scale: bool = False
    whiten: bool = False
    missing: Missing = "error"
    solver: Solver = "auto"
    device: Any = None
    column_weights: Any = None

    def checked(self) -> Settings:
        for name, choices in _CHOICES.items():
            require_choice(name, getattr(self, name), choices)
        for name in ("center", "scale", "whiten"):
            if (value := getattr(self, name)) not in (True, False):
                raise InputError(f"{name} must be True or False, not {value!r}.")
        wanted: object = self.n_components
        if isinstance(wanted, Integral):
            valid = int(wanted) >= 0 and not isinstance(wanted, bool)
        elif isinstance(wanted, Real):
            valid = 0 < float(wanted) < 1
        else:
            valid = wanted is None or (isinstance(wanted, str) and wanted in ("auto", "mle"))
        if not valid:
            raise InputError(
                "n_components must be a whole number, a share of the variance between 0 and 1,"
                f' "auto", "mle", or None for all, not {wanted!r}.'
            )
        if self.column_weights is None:
            return self
        return self._replace(column_weights=_checked_column_weights(self.column_weights))

    def goal(self, rows: int, columns: int, precision: Precision) -> Goal:
        wanted, most, accuracy = self.n_components, min(rows, columns), PROMISE[precision]
        if wanted == "mle" and rows < columns:
            raise InputError(
                "n_components='mle' is only supported if n_samples >= n_features, and the data is"
                f" {rows:,} by {columns:,}. Give a count or a share of the variance."
            )
        if self.column_weights is not None and len(self.column_weights) != columns:
            raise InputError(
                f"There are {len(self.column_weights):,} column weights for {columns:,} columns."
                " Give one for each."
            )
        if wanted == "auto" and (most > _LARGEST_SPECTRUM or most * columns > 2**27):
            return Goal(min(most, MOST_AUTO), None, accuracy)
        if wanted is None or isinstance(wanted, str):
            return Goal(most, None, accuracy)
        if 0 < wanted < 1:
            return Goal(most, float(wanted), accuracy)
        if wanted > most:
            raise InputError(
                f"{wanted:,} components were asked for, but {rows:,} rows by {columns:,} columns"
                f" have at most {most:,}. Ask for that many or fewer."
            )
        return Goal(int(wanted), None, accuracy)


def _checked_column_weights(weights: Any) -> Array:
    try:
        values = np.array(weights, DOUBLE)
    except (TypeError, ValueError):
        values = np.zeros(1)
    if values.ndim != 1 or not (np.isfinite(values) & (values > 0)).all():
        raise InputError(
            "column_weights must be a positive number for each column, in the columns' order."
            " To give a column no weight, leave it out."
        )
    return values


def checked_weights(weights: Any, rows: int | None) -> Array | None:
    """A private float64 copy, one for each of `rows` if that is known."""
    if weights is None:
        return None
    try:
        values = np.array(on_host(weights), DOUBLE)
    except (TypeError, ValueError) as error:
        raise InputError(f"The weights are not all numbers ({error}).") from None
    if values.ndim == 0 and rows is not None:
        values = np.full(rows, values)
    if values.ndim != 1 or rows not in (None, len(values)):
        raise InputError(f"Give one weight for each row: the weights' shape is {values.shape}.")
    for row in np.flatnonzero(~(np.isfinite(values) & (values >= 0)))[:1]:
        raise InputError(
            f"The weight of row {row} (counting from 0) is {values[row]}."
            " Weights must be finite and not negative."
        )
    return values
