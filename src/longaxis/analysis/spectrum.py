"""More components than a fit kept, to show what it left out."""

from longaxis.analysis.study import Study
from longaxis.fitted.model import Model

_QUICK, _FEWEST = 2500, 20


def is_quick_in_full(model: Model) -> bool:
    return min(model.n_samples, model.n_features) <= _QUICK


def with_more_components(study: Study) -> Model:
    """The same analysis with all its components, where that is quick, or else a good few."""
    model = study.model
    if not is_quick_in_full(model):
        return model if model.n_components >= _FEWEST else study.refit(_FEWEST)
    # Centred rows span one dimension fewer than there are of them.
    return study.spectrum.leading(max(model.n_samples - model.center, model.n_components))
