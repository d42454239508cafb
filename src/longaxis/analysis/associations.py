"""How the components follow columns that took no part in the fit: categories, and numbers."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from longaxis.analysis.study import Study, share
from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError
from longaxis.fitted.filler import slabs
from longaxis.sources.frames import is_instance

_MOST_CODES = 12  # Whole numbers with no more values than this, such as batches, are categories.
_MOST_LEVELS = 10_000


class Label(NamedTuple):
    """A column's numbers; or, if it has `levels`, each row's position among them. NaN if absent."""

    values: Array
    levels: tuple[Hashable, ...] | None = None


class Association(NamedTuple):
    """Arrays have an entry for each component."""

    label: Hashable
    strength: Array
    """The share of the scores' variance that the label explains: η² for categories, or else r²."""
    correlation: Array | None
    """None for categories."""
    terms: int
    """The degrees of freedom: 1 for numbers, and one fewer than the categories."""
    size: float

    @property
    def beyond_chance(self) -> Array:
        """The strength less what so many terms would explain of noise, as in adjusted R²."""
        return np.asarray(1 - (1 - self.strength) * (self.size - 1) / (self.size - 1 - self.terms))

    @property
    def p_values(self) -> Array:
        """Of the F test that the label explains nothing."""
        from scipy.special import betaincc

        return np.asarray(betaincc(self.terms / 2, (self.size - 1 - self.terms) / 2, self.strength))


class Categories(NamedTuple):
    """Tables have a row for each level, and a column for each component."""

    levels: tuple[Hashable, ...]
    sizes: Array
    centres: Array
    """The mean scores."""
    v_tests: Array
    """The centres in standard errors of a random group's. Beyond ±2 is unlikely by chance."""
    distances: Array | None = None
    """How far each level's mean row is from the centre, in all the columns."""
    cos2: Array | None = None


def associations(
    study: Study, labels: Mapping[Any, Any], as_numbers: bool = False
) -> list[Association]:
    """One for each label that can explain something: not a constant, nor a name for each row.

    `as_numbers` takes only the labels that are numbers, and none of them as categories.
    """
    found = []
    for name, column in labels.items():
        label = read_label(study, name, column, as_numbers, 0 if as_numbers else _MOST_LEVELS)
        found.append(_association(study, name, label))
    return [association for association in found if association is not None]


def categories(study: Study, label: Label, with_distances: bool = False) -> Categories:
    """The distances cost a pass over the data."""
    if label.levels is None:
        raise InputError("This label holds numbers, not categories. Convert it to text first.")
    codes, scores, weights, size = _known(study, label)
    if size < 2:
        raise InputError("This label has a value in fewer than two of the rows.")
    sizes, centres = _group_means(codes, scores, weights, len(label.levels))
    mean, spreads = _moments(scores, weights / weights.sum(), study.model.whitening)
    counts = sizes * (size / weights.sum())
    errors = np.outer(share(np.maximum(size - counts, 0), counts * (size - 1)) ** 0.5, spreads)
    seen = sizes > 0
    levels = tuple(level for level, is_seen in zip(label.levels, seen, strict=True) if is_seen)
    found = Categories(levels, sizes[seen], centres[seen], share(centres - mean, errors)[seen])
    if not with_distances:
        return found
    distances = _category_distances(study, label)
    return found._replace(distances=distances, cos2=share(found.centres, distances[:, None]) ** 2)


def _category_distances(study: Study, label: Label) -> Array:
    model, codes = study.model, label.values[study.used]
    sums, start = np.zeros((len(label.levels or ()), model.n_features)), 0
    sizes = np.zeros(len(sums))
    for source, weights in study.sources():
        own, start = codes[start : start + source.shape[0]], start + source.shape[0]
        order = np.argsort(own)  # Rows without a level come last.
        bounds = np.searchsorted(own[order], np.arange(len(sums) + 1))
        for level in np.flatnonzero(np.diff(bounds)):
            for part in slabs(source, order[bounds[level] : bounds[level + 1]]):
                counts = np.ones(len(part)) if weights is None else weights[part]
                sums[level] += counts @ (source.take(part) - model.mean)
                sizes[level] += counts.sum()
    means = sums[sizes > 0] / sizes[sizes > 0, None]
    return np.asarray(np.linalg.norm(means / study.units, axis=1))


def read_label(
    study: Study, name: Hashable, column: Any, as_numbers: bool = False, most_levels: float = np.inf
) -> Label:
    """A column with too many levels, such as millions of ids, is as good as empty."""
    if len(shape := getattr(column, "shape", None) or np.shape(np.asarray(column, object))) != 1:
        raise InputError(f"The label {name!r} has the shape {shape}. Give a value for each row.")
    if len(column) != len(study.scores):
        raise InputError(
            f"The label {name!r} has {len(column):,} values, and the data has"
            f" {len(study.scores):,} rows. Give one for each row."
        )
    if (numbers := _numbers(column)) is None:
        return _coded(column, most_levels) or Label(np.full(len(column), np.nan), ())
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    known = numbers[~np.isnan(numbers)]
    are_whole = not as_numbers and (known == np.rint(known)).all()
    if are_whole and len(np.unique(known[:1000])) <= _MOST_CODES:
        levels = np.unique(known)
        if len(levels) <= min(_MOST_CODES, len(known) // 3):
            codes = np.where(np.isnan(numbers), np.nan, np.searchsorted(levels, numbers))
            return Label(codes, tuple(map(int, levels)))
    return Label(numbers)


def _numbers(column: Any) -> Array | None:
    """The column as floats if it holds numbers or times."""
    if is_instance(column, "polars", "Series"):
        if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
            return None
        return np.asarray((column.to_physical() if column.dtype.is_temporal() else column), DOUBLE)
    if getattr(getattr(column, "dtype", None), "kind", "f") in "ObUST":
        return None
    values = np.asarray(column)
    if values.dtype.kind in "mM":
        return np.where(np.isnat(values), np.nan, values.astype(np.int64))
    if values.dtype.kind == "O" and all(v is None or isinstance(v, Real) for v in values):
        return values.astype(DOUBLE)
    return values.astype(DOUBLE) if values.dtype.kind in "iuf" else None


def _coded(column: Any, most: float) -> Label | None:
    """Levels in sorted order. Empty text is no level."""
    if is_instance(column, "polars", "Series") and not column.dtype.is_nested():
        text = column.cast(str).replace("", None)
        if len(names := text.unique().drop_nulls()) > most:
            return None
        return Label(np.asarray(text.rank("dense"), DOUBLE) - 1, (*names.sort(),))
    try:
        if is_instance(column, "pandas", "Series", "Index", "Categorical"):
            positions, distinct = column.factorize()
        else:
            cells = np.asarray(column, object).tolist()
            if len(seen := dict.fromkeys(cells)) > most:
                return None
            distinct = {cell: at for at, cell in enumerate(seen)}
            positions = np.fromiter(map(distinct.get, cells), np.intp)
    except TypeError:  # Cells such as lists are no categories.
        return None
    if len(distinct) > most:
        return None
    distinct = list(distinct)
    levels = sorted((v for v in distinct if v is not None and v == v and v != ""), key=str)
    order = {level: at for at, level in enumerate(levels)}
    codes = np.array([*(order.get(level, np.nan) for level in distinct), np.nan])
    return Label(codes[positions], tuple(levels))


def _known(study: Study, label: Label) -> tuple[Array, Array, Array, float]:
    """The values, scores and weights of the rows that have all three, and their sample size."""
    known = ~np.isnan(label.values) & (study.weights > 0)
    rows = slice(None) if known.all() else known
    weights = study.weights[rows]
    size = study.sample_size * weights.sum() / study.weights.sum()
    return label.values[rows], study.scores[rows], weights, float(size)


def _moments(scores: Array, weights: Array, whitening: Array) -> tuple[Array, Array]:
    """Means and deviations, for weights that add up to 1. Squares are of whitened scores, which
    stay in range, and of one component at a time, which takes little memory.
    """
    means = weights @ scores
    parts = zip(scores.T, means, whitening, strict=True)
    variances = [weights @ ((column - mean) * gain) ** 2 for column, mean, gain in parts]
    return means, share(np.sqrt(variances), whitening)


def _group_means(codes: Array, scores: Array, weights: Array, count: int) -> tuple[Array, Array]:
    codes = codes.astype(np.intp)
    sizes = np.bincount(codes, weights, count)
    sums = np.array([np.bincount(codes, weights * column, count) for column in scores.T])
    return sizes, share(sums, sizes).T


def _association(study: Study, name: Hashable, label: Label) -> Association | None:
    values, scores, weights, size = _known(study, label)
    if size <= 2 or values.min() == values.max():
        return None
    weights = weights / weights.sum()
    means, spreads = _moments(scores, weights, study.model.whitening)
    if label.levels is None:
        values = (values - weights @ values) / np.ptp(values)
        r = share((weights * values) @ scores, spreads * (weights @ values**2) ** 0.5)
        return Association(name, np.minimum(r**2, 1), r, 1, size)
    sizes, centres = _group_means(values, scores, weights, len(label.levels))
    terms = int(np.count_nonzero(sizes)) - 1
    if terms + 1 >= min(size, 0.8 * len(values)):
        return None
    strength = sizes @ share(centres - means, spreads) ** 2
    return Association(name, np.minimum(strength, 1), None, terms, size)
