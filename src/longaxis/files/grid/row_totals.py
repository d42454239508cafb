"""Finding the columns that add up, or average, the columns beside them."""

from dataclasses import replace

import numpy as np
import polars as pl

from longaxis.files.grid.cells import Floats, matching
from longaxis.files.grid.footer import SUM, SURE
from longaxis.files.grid.layout import Layout
from longaxis.files.grid.roles import Roles
from longaxis.files.wording import quoted

_NAME = rf"(?i)(^|[^\pL]|row)({SURE}|{SUM}|average|avg|overall)([^\pL]|$)|总|總|合计|均"
_MOST_SUSPECTS = 20
_FEWEST_VALUES = 3
_ROUNDING = 0.08  # Of a column's median absolute deviation.


def without_row_totals(roles: Roles, layout: Layout) -> tuple[Roles, list[str]]:
    """Leave out the columns that are named like totals and add up, which would count twice.

    A last column that adds up under any other name may be meant to, so it only gets a note.
    """
    columns = np.array(roles.features[: -roles.has_weights or None])
    names, values = pl.Series(layout.names).gather(columns), layout.body.values[:, columns]
    is_part, notes = np.ones(len(columns), bool), []
    suspects = np.flatnonzero(matching(names, _NAME))[:_MOST_SUSPECTS].tolist()
    for at in dict.fromkeys([*suspects, len(columns) - 1]):
        beside = np.flatnonzero(is_part[:at])[::-1], np.arange(at + 1, len(columns))
        for parts in beside:
            tolerance = _ROUNDING if at in suspects else 1e-9
            if found := _summary_of(values[:, at], values[:, parts], tolerance):
                first, last = (quoted(names[int(j)]) for j in sorted(parts[[0, found[1] - 1]]))
                finding = f"each row's {found[0]} of {first} to {last}"
                is_part[at] = at not in suspects
                notes.append(
                    f"{quoted(names[at])} is {finding}, so they count twice (else use --exclude)."
                    if is_part[at]
                    else f"Left out {quoted(names[at])}, {finding} (else use --keep-totals)."
                )
                break
    totals = dict.fromkeys(columns[~is_part].tolist(), "sums up other columns")
    features = [at for at in roles.features if at not in totals]
    return replace(roles, features=features, left_out=roles.left_out | totals), notes


def _summary_of(column: Floats, parts: Floats, tolerance: float) -> tuple[str, int] | None:
    """Whether it is the sum or the mean of the first few parts in most rows, and of how many."""
    # Each value counts once, and the spread is robust: beside a few giants, or among many zeros,
    # anything small would pass for equal.
    rows = np.unique(column, return_index=True)[1]
    rows = rows[np.isfinite(column[rows])]
    if len(rows) < _FEWEST_VALUES or parts.shape[1] < 2:
        return None
    column, parts = column[rows, None], parts[rows]
    with np.errstate(all="ignore"):
        spread = np.median(np.abs(column - np.median(column)))
        sums = np.nancumsum(parts, axis=1)
        for kind, made in {"sum": sums, "mean": sums / np.cumsum(~np.isnan(parts), axis=1)}.items():
            errors = np.abs(made - column)
            fits = (errors < tolerance * spread).mean(axis=0) >= 0.9
            # A total that is one part, give or take, is not known to be a total.
            if not fits[0] and fits.any():
                closest = np.where(fits, np.nansum(errors, axis=0), np.inf).argmin()
                return kind, int(closest) + 1
    return None
