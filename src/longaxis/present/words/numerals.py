"""Numbers as a reader wants them: enough digits to check by hand, and no rounding noise."""

from typing import Any

import numpy as np

_MOST_DIGITS = 10


def number(value: float, decimals: int = 5) -> str:
    """One number, without trailing zeros."""
    return aligned([value], decimals)[0]


def aligned(values: Any, decimals: int = 5) -> list[str]:
    """Numbers with the same count of decimals: `decimals`, or fewer if those show them all."""
    values = np.asarray(values, float)
    largest = float(np.abs(values[np.isfinite(values)]).max(initial=0))
    if largest and not 1e-4 <= largest < 1e15:
        return [f"{value:z.{decimals + 1}g}" for value in without_noise(values)]
    magnitude = int(np.floor(np.log10(largest or 1)))
    decimals = max(0, min(decimals + max(0, -2 - magnitude), _MOST_DIGITS - 1 - magnitude))
    rounded = values.round(decimals)
    while decimals and np.allclose(rounded.round(decimals - 1), rounded, 1e-14, 0, True):
        decimals -= 1
    return [f"{value:z.{decimals}f}" for value in values]


def without_noise(values: Any, size: Any = None) -> Any:
    """Zero in place of what is only rounding, beside numbers of this size or the largest here."""
    size = np.nanmax(np.abs(values), initial=0) if size is None else size
    return np.where(np.abs(values) < 1e-13 * size, 0.0, values)


def percent(share: float) -> str:
    """A share, which reads 0% or 100% only if that is so."""
    if 1e-13 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-13 else f"{share:z.1%}"
