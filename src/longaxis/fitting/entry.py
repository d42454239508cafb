"""`longaxis.fit`: from the user's data and options to a model."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from longaxis.errors import InputError, NotFiniteError
from longaxis.fitted.describe import notes_beyond_gaps
from longaxis.fitted.model import Model
from longaxis.fitting.assembly import Origin, fit_rows
from longaxis.fitting.partial import PartialFit
from longaxis.fitting.settings import Components, Settings, checked_weights
from longaxis.solvers.plan import Solver
from longaxis.sources.gaps import Missing, without_gaps
from longaxis.sources.inputs import is_stream, read_input
from longaxis.sources.lazy import computed_blocks, is_lazy


def fit(
    data: Any,
    n_components: Components = None,
    *,
    center: bool = True,
    scale: bool = False,
    whiten: bool = False,
    missing: Missing = "error",
    weights: Any = None,
    column_weights: Any = None,
    features: Sequence[Hashable] | None = None,
    solver: Solver = "auto",
    device: Any = None,
) -> Model:
    """Find the principal components of `data`, which has a sample in each row.

    Parameters
    ----------
    data
        An array or memory map of any real type, a SciPy sparse matrix, a pandas, Polars or Arrow
        table, the path of a file, a Dask collection, a PyTorch or CuPy array, or an iterable of
        blocks of rows, which is read once. It is never changed.
    n_components
        A count; a share of the variance, between 0 and 1; `"auto"` for those that stand above the
        noise; `"mle"` for Minka's choice; or None for all.
    center, scale
        Whether to subtract each column's mean, and whether to divide by its standard deviation.
    whiten
        Whether scores are divided by their standard deviations.
    missing
        `"error"` refuses NaN and masked cells; `"drop"` leaves out the rows that have any;
        `"impute"` estimates them from the other columns, and counts their uncertainty.
    weights
        One for each row. Whole numbers count as repeats, and others as relative weights. For the
        path of a table, the name of its column of weights.
    column_weights
        One for each column. It multiplies the column's variance, after any scaling.
    features
        For a table, the columns to use. For other data, names for the columns.
    solver
        The route to try first. The accuracy is the same whichever it is.
    device
        A GPU, such as `"cuda"`, to send dense data in the host's memory through, block by block.
    """
    settings = Settings(
        n_components, center, scale, whiten, missing, solver, device, column_weights
    ).checked()
    if isinstance(data, str | PathLike):
        return _fit_file(data, weights, features, settings)
    if missing == "impute":
        return _fit_imputing(data, weights, features, settings)
    if is_lazy(data):
        from longaxis.fitting import cluster

        if data.ndim == 2 and (
            hasattr(data, "columns") or not data.shape[1] > cluster.MOST_SUMMARISED_COLUMNS
        ):
            return cluster.fit_in_one_pass(data, weights, features, settings)
    elif is_stream(data):
        return PartialFit(features=features, **settings._asdict()).add_all(data, weights).model()
    source, names, *_ = read_input(data, features, device=device)
    weights = checked_weights(weights, source.shape[0])
    try:
        source, weights, dropped = without_gaps(source, weights, missing)
        return fit_rows(source, weights, settings, Origin(names, source.dtype, dropped))
    except NotFiniteError as error:
        raise error.located(0, names) from None


def _fit_imputing(
    data: Any, weights: Any, features: Sequence[Hashable] | None, settings: Settings
) -> Model:
    from longaxis.fitting.imputation.routes import fit_stream_with_gaps, fit_with_gaps

    if is_lazy(data):
        with suppress(InputError):  # Data without gaps need not be brought here.
            whole = settings._replace(missing="error")._asdict()
            return replace(fit(data, weights=weights, features=features, **whole), missing="impute")
        weights = weights.compute() if hasattr(weights, "compute") else weights
        return fit_stream_with_gaps(computed_blocks(data), weights, settings, features)
    if is_stream(data):
        return fit_stream_with_gaps(data, weights, settings, features)
    source, names, *_ = read_input(data, features, device=settings.device)
    try:
        return fit_with_gaps(source, checked_weights(weights, source.shape[0]), settings, names)
    except NotFiniteError as error:
        raise error.located(0, names) from None


def _fit_file(
    path: str | PathLike[str], weights: Any, columns: Sequence[Hashable] | None, settings: Settings
) -> Model:
    from longaxis.files.options import TableOptions
    from longaxis.files.tables.reading import open_table

    chosen = () if columns is None else tuple(map(str, columns))
    name = weights if isinstance(weights, str) else None
    with open_table(path, TableOptions(columns=chosen, weights=name)) as table:
        samples = table.samples(settings.missing)
        weights = weights if name is None else table.weights()
        model = fit(samples, weights=weights, features=table.features, **settings._asdict())
    return replace(model, notes=(*table.columns()[1:], *table.notes(), *notes_beyond_gaps(model)))
