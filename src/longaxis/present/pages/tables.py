"""Tables that the lesson and the report both show."""

import numpy as np

from longaxis.fitted.model import Model
from longaxis.present.pages.document import Grid
from longaxis.present.words.catalogue import Words
from longaxis.present.words.numerals import aligned, number, percent, without_noise

_MOST_ROWS = 10


def variance_table(model: Model, words: Words, kept: int, digits: int = 9) -> Grid:
    """The first eigenvalues and their shares, and always the last one that is kept."""
    shown = sorted({*range(min(model.n_components, _MOST_ROWS)), max(kept - 1, 0)})
    shares, values = model.explained_variance_ratio, without_noise(model.deviations)[shown] ** 2
    texts = [number(float(f"{value:.{digits}g}")) for value in values]
    # Of similar size, their decimal points can line up, unless they have more digits than asked.
    if values[0] / 1000 < values[-1] and values[0] < 10**digits:
        texts = aligned(values, int(np.clip(digits - 1 - np.floor(np.log10(values[0])), 0, 5)))
    gap, rows = ["⋮", "", "", "", ""], []
    for j, text, total in zip(shown, texts, shares.cumsum()[shown], strict=True):
        rows += [gap] * (j > _MOST_ROWS)
        rows += [[f"PC{j + 1}", text, percent(shares[j]), percent(total), "✓" * (j < kept)]]
    rows += [gap] * (shown[-1] + 1 < model.n_components)
    header = ("component", "eigenvalue", "share", "cumulative", "kept")
    return Grid(words("common.variance_table"), [words(f"common.{name}") for name in header], rows)
