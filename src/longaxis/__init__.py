"""Principal component analysis that is exact, fast, and explains itself.

>>> model = longaxis.fit(data, 2, scale=True)
>>> scores = model.transform(data)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from longaxis import plot
    from longaxis.analysis.diagnostics import diagnose
    from longaxis.errors import ConvergenceWarning, InputError
    from longaxis.estimators.incremental import IncrementalPCA
    from longaxis.estimators.pca import PCA
    from longaxis.files.frame import read
    from longaxis.files.stored.model_file import load
    from longaxis.fitted.model import Model
    from longaxis.fitting.entry import fit
    from longaxis.fitting.partial import PartialFit
    from longaxis.present.lesson import explain
    from longaxis.uses.baskets.tastes import baskets
    from longaxis.uses.codec.compression import compress
    from longaxis.uses.codec.decompression import decompress
    from longaxis.uses.denoising.matrices import denoise_matrix
    from longaxis.uses.denoising.photos import denoise
    from longaxis.uses.genes.expression import genes

__version__ = "0.1.0"
__all__ = [
    "PCA",
    "ConvergenceWarning",
    "IncrementalPCA",
    "InputError",
    "Model",
    "PartialFit",
    "baskets",
    "compress",
    "decompress",
    "denoise",
    "denoise_matrix",
    "diagnose",
    "explain",
    "fit",
    "genes",
    "load",
    "plot",
    "read",
]

# Each name is imported when first used: scikit-learn alone takes a second.
_HOMES = {
    "PCA": "estimators.pca",
    "IncrementalPCA": "estimators.incremental",
    "PartialFit": "fitting.partial",
    "ConvergenceWarning": "errors",
    "InputError": "errors",
    "Model": "fitted.model",
    "baskets": "uses.baskets.tastes",
    "compress": "uses.codec.compression",
    "decompress": "uses.codec.decompression",
    "denoise": "uses.denoising.photos",
    "denoise_matrix": "uses.denoising.matrices",
    "explain": "present.lesson",
    "diagnose": "analysis.diagnostics",
    "fit": "fitting.entry",
    "genes": "uses.genes.expression",
    "load": "files.stored.model_file",
    "read": "files.frame",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
