"""Model files: NPZ archives that NumPy alone can read. `docs/model-file.md` gives the format."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, get_args

import numpy as np

from longaxis.files.atomic import check_destinations, replacing
from longaxis.files.stored.archive import Archive, features_in, require
from longaxis.fitted.filler import Filler, Imputation
from longaxis.fitted.model import Model
from longaxis.solvers.solve import Method
from longaxis.sources.gaps import Missing

# Each array's axes: k for components, p for features, and q for the factors that fill gaps.
_SHAPES = {
    "components": "kp",
    "deviations": "k",
    "explained_variance_ratio": "k",
    "mean": "p",
    "mean_remainder": "p",
    "scale": "p",
}
_OPTIONAL_SHAPES = {
    "column_weights": "p",
    "gaps_mean": "p",
    "gaps_noise": "p",
    "gaps_factor": "qp",
    "gaps_deviations": "p",
}
_NUMBERS = (
    "total_deviation",
    "noise_deviation",
    "divisor",
    "resolution",
    "sample_size",
    "noise_squares",
)
_SETTINGS = {"n_samples": int, "center": bool, "whiten": bool, "missing": str}
_ARCHIVE = Archive("longaxis_format", 1, "model", "`longaxis fit --model` or `Model.save`")


def save(model: Model, path: str | PathLike[str]) -> None:
    check_destinations([Path(path)], [])
    with replacing(Path(path)) as file:
        write_model(model, file)


def write_model(model: Model, file: BinaryIO) -> None:
    info = {
        **{name: getattr(model, name) for name in _SETTINGS},
        "scaled": model.scale is not None,
        "features": model.features,
        "method": model.method._asdict(),
        "notes": model.notes,
    }
    numbers = {name: getattr(model, name) for name in (*_SHAPES, *_NUMBERS, "column_weights")}
    if model.imputation is not None:
        filler, info["imputed_cells"], numbers["gaps_deviations"] = model.imputation
        numbers.update(gaps_mean=filler.mean, gaps_noise=filler.noise, gaps_factor=filler.factor)
    _ARCHIVE.write(file, info, numbers)


def load(path: str | PathLike[str]) -> Model:
    """Read a model that `Model.save` or `longaxis fit --model` wrote. Nothing in it is run."""
    return _ARCHIVE.read(path, _model_from)


def _model_from(entries: Mapping[str, Any]) -> Model:
    info = json.loads(entries["info"].item())
    arrays = {name: entries[name] for name in _SHAPES if name != "scale" or info["scaled"]}
    arrays |= {name: entries[name] for name in _OPTIONAL_SHAPES if name in entries}
    sizes = dict(zip("kp", arrays["components"].shape, strict=True))
    sizes["q"] = min(len(arrays.get("gaps_factor", ())), sizes["p"]) or 1
    for name, array in arrays.items():
        shape = tuple(map(sizes.get, (_SHAPES | _OPTIONAL_SHAPES)[name]))
        require(array.shape == shape, f"{name} has the wrong shape")
        require(array.dtype.kind == "f" and np.isfinite(array).all(), f"{name} is not finite")
    defaults = {"sample_size": info["n_samples"], "noise_squares": 0.0}
    numbers = {
        name: float(entries[name] if name in entries else defaults[name]) for name in _NUMBERS
    }
    spreads = np.array([*numbers.values(), *arrays["deviations"]])
    require(np.isfinite(spreads).all() and (spreads >= 0).all(), "a variance is out of range")
    first = arrays["components"][:1].astype(float)
    lengths = np.einsum("ij,ij->i", first, first) ** 0.5
    require((abs(lengths - 1) < 1e-2).all(), "its first axis is not a unit vector")
    require(arrays["deviations"][:1].all(), "its first component has no variance")
    divisors = np.hstack(
        [arrays.get("scale", 1), arrays.get("column_weights", 1), numbers["total_deviation"]]
    )
    require((divisors > 0).all(), "a scale is not positive")

    settings = {name: info[name] for name in _SETTINGS}
    for name, kind in _SETTINGS.items():
        require(type(settings[name]) is kind, f"{name} has the wrong type")
    require(settings["missing"] in get_args(Missing), "its rule for gaps is unknown")
    if "imputed_cells" in info:
        filler = Filler(*(arrays.pop(f"gaps_{name}") for name in ("mean", "noise", "factor")))
        cells, deviations = int(info["imputed_cells"]), arrays.pop("gaps_deviations")
        settings["imputation"] = Imputation(filler, cells, deviations)
    method = info["method"]
    return Model(
        **{"scale": None, **arrays, **numbers, **settings},
        method=Method(
            str(method["name"]),
            str(method["reason"]),
            float(method["eigenvalue_error"]),
            float(method["residual"]),
        ),
        features=features_in(info, sizes["p"]),
        notes=tuple(map(str, info["notes"])),
    )
