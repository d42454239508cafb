"""Saved partial fits. `docs/batches.md` gives the format."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from longaxis.errors import InputError
from longaxis.files.atomic import check_destinations, replacing
from longaxis.files.stored.archive import Archive, features_in, require
from longaxis.fitting.assembly import Origin
from longaxis.fitting.partial import PartialFit
from longaxis.solvers.moments import Centre, Tally
from longaxis.solvers.summary import Loss, Summary

_ARCHIVE = Archive("longaxis_partial_format", 1, "partial fit", "`PartialFit.save`")


def save(fit: PartialFit, path: str | PathLike[str]) -> None:
    summary = fit.running.summarised()
    if summary is None:
        raise InputError("There are no rows to save yet. Add some first.")
    info = {
        "settings": {k: v for k, v in fit.settings._asdict().items() if k != "device"},
        "features": fit.origin.features,
        "dtype": fit.origin.dtype.name,
        "dropped": fit.origin.dropped,
        "tally": summary.tally._asdict(),
        "error": summary.error,
    }
    arrays = {"centre": np.array(summary.centre), "factor": summary.factor, "loss": summary.loss}
    check_destinations([Path(path)], [])
    with replacing(Path(path)) as file:
        _ARCHIVE.write(file, info, arrays)


def load(path: str | PathLike[str]) -> PartialFit:
    return _ARCHIVE.read(path, _fit_from)


def _fit_from(entries: Mapping[str, Any]) -> PartialFit:
    info = json.loads(entries["info"].item())
    factor = entries["factor"]
    pairs = {name: entries[name] for name in ("centre", "loss") if name in entries}
    _, columns = factor.shape
    require(all(pair.shape == (2, columns) for pair in pairs.values()), "its shapes do not agree")
    for array in (factor, *pairs.values()):
        require(array.dtype == float and np.isfinite(array).all(), "an array is not finite")
    tally = Tally(**info["tally"])
    dropped, error = int(info["dropped"]), float(info["error"])
    require(
        all(0 <= number < np.inf for number in (*tally[:4], tally.pairs or 0, dropped, error)),
        "a count is wrong",
    )

    fit = PartialFit(**info["settings"])
    loss = Loss(*pairs["loss"]) if "loss" in pairs else None
    fit.running.summary = Summary(tally, Centre(*pairs["centre"]), factor, error, loss)
    fit.origin = Origin(features_in(info, columns), np.dtype(info["dtype"]), dropped)
    fit.n_rows, fit.n_features = int(tally.rows) + dropped, columns
    return fit
