"""Warnings about a fit, each given only when it applies, and each with its remedy."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from longaxis.analysis.associations import associations
from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.fitting.assembly import auto_count
from longaxis.sources.source import spread_rows

# For each kind of advice: what was found, and what to do.
TEMPLATES = {
    "units": (
        "{column} has {share:.1%} of all the variance, because its values spread {ratio:,.0f} times"
        " as widely as a typical column's. The result says little about the other columns. If the"
        " columns are in different units, scale them: --scale, or scale=True."
    ),
    "class_code": (
        "{column} looks like a code for {levels} classes, but it was analysed as a measurement."
        " If it names groups, make it a label with --group, or leave it out of the data."
    ),
    "year": (
        "{column} holds years, but it was analysed as a measurement. If it only says when a row was"
        " recorded, leave it out: --exclude, or features=."
    ),
    "size": (
        "PC1 is little more than overall size: its correlation with each row's total is"
        " {correlation:.2f}. To compare shapes or tastes, look at the later components, or divide"
        " each row by its total first."
    ),
    "one_row": (
        "One row, {row}, makes {share:.0%} of the variance of {component}. Check that row for a"
        " mistake, and fit again without it to see what changes."
    ),
    "close": (
        "{first} and {second} hold nearly the same variance ({first_share:.1%} and"
        " {second_share:.1%}), so another sample could swap or mix them. Read them together as a"
        " plane, and keep both or neither."
    ),
    "batch": (
        "{component} follows {label}, which explains {strength:.0%} of its variance. This may be a"
        " batch effect. Correct for it, or compare within each batch, before reading a meaning into"
        " that component."
    ),
}

_MOST_COMPONENTS, _MOST_CLASSES, _SAMPLED_CELLS = 5, 30, 2**21
_CLASS_WORDS = re.compile(
    r"(^|[\W_])(class|label|target|group|category|type|species|cluster|batch|code|variety|cultivar"
    r"|diagnosis|outcome|sex|gender)([\W_]*(id|no|\d+))?$|(类别|类型|标签|分类|分组|组别|品种|批次|性别)$"
    r"|^(region|district|site|store|department|month|quarter|weekday|地区|月份|季度)$"
)
_YEAR_WORDS = re.compile(r"(^|[\W_])(year|yr|fy|season|cohort|vintage)($|[\W_])|年份|年度|^年$")
_BATCH_WORDS = re.compile(
    r"(^|[\W_])(batch|plate|run|lane|lot|chip|operator|scanner|instrument)($|[\W_\d])|批"
)


class Advice(NamedTuple):
    """A key of `TEMPLATES`, and the values for its fields."""

    kind: str
    facts: Mapping[str, Any]

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **self.facts, "text": str(self)}

    def __str__(self) -> str:
        return TEMPLATES[self.kind].format_map(self.facts)


def advise(
    study: Study,
    labels: Mapping[Any, Any] | None = None,
    row_name: Callable[[int], object] = "number {} (counting from 0)".format,
) -> list[Advice]:
    """Everything that applies, the most pressing first."""
    model = study.model
    if not model.n_components:
        return []
    # Nobody chose to keep all the components, and the last are noise.
    count = model.n_components if model.noise_deviation else auto_count(model)
    first = study.leading(min(max(count, 2), _MOST_COMPONENTS))
    if np.count_nonzero(first.weights) < 3:
        return []
    units, drivers = list(_units(study)), list(_one_row(first, row_name))
    sample = _sample(first)
    return [
        *units,
        *_class_codes(first, sample),
        *_years(first, sample),
        *drivers,
        *(() if units or drivers else _size(first)),
        *_batches(first, labels or {}),
        *_close(study, min(count, 3)),
    ]


def _column_name(study: Study, column: int) -> str:
    names = study.model.features
    return f"Column {column} (counting from 0)" if names is None else str(names[column])


def _units(study: Study) -> Iterator[Advice]:
    if study.model.scale is not None:  # Scaled or weighted: the units were thought about.
        return
    shares = study.column_shares
    column = int(shares.argmax())
    others = np.delete(shares, column)
    if shares[column] > 0.4 and len(others := others[others > 1e-28]):
        ratio = float(shares[column] / np.median(others)) ** 0.5
        if ratio > 5:
            facts = {"share": float(shares[column]), "ratio": ratio}
            yield Advice("units", {"column": _column_name(study, column), **facts})


def _class_codes(study: Study, sample: Array) -> Iterator[Advice]:
    """A few whole numbers under a telling name; or at the table's edge, and laid out as classes."""
    last = study.model.n_features - 1
    names = (str(name).lower() for name in study.model.features or ())
    named = {column for column, name in enumerate(names) if _CLASS_WORDS.search(name)}
    for column in sorted(named | {0, last}) if last else ():
        if not 2 <= len(counts := _level_counts(sample[:, column])) <= len(sample) / 3:
            continue
        if column in named or _stands_apart(sample, column, counts):
            facts = {"column": _column_name(study, column), "levels": len(counts)}
            yield Advice("class_code", facts)


def _years(study: Study, sample: Array) -> Iterator[Advice]:
    """The name counts too: prices and weights can also be whole numbers near 2,000."""
    for column, name in enumerate(study.model.features or ()):
        if _YEAR_WORDS.search(str(name).lower()):
            # A filled gap is no whole number.
            is_a_year = np.isin(values := sample[:, column], np.arange(1800, 2200))
            if is_a_year.mean() > 0.5 and np.ptp(values):
                yield Advice("year", {"column": str(name)})


def _sample(study: Study) -> Array:
    rows = int(np.count_nonzero(study.used))
    most = min(2000, max(60, _SAMPLED_CELLS // study.model.n_features))
    parts = [
        source.take(spread_rows(size, min(size, -(-most * size // rows))))
        for source, _ in study.sources()
        for size in source.shape[:1]
    ]
    return np.concatenate(parts)


def _level_counts(values: Array) -> Array:
    """How often each value comes, if they are a few whole numbers."""
    levels, counts = np.unique(values, return_counts=True)
    return counts if len(levels) <= _MOST_CLASSES and (levels % 1 == 0).all() else counts[:0]


def _stands_apart(sample: Array, column: int, counts: Array) -> bool:
    values = sample[:, column].astype(float)
    is_numbered = values.min() in (0, 1) and np.ptp(values) == len(counts) - 1
    is_sorted = np.count_nonzero(np.diff(values)) < len(counts)
    is_balanced = len(counts) > 2 and counts.max() < 2 * counts.min()
    if not is_numbered or not (is_balanced or (is_sorted and counts.min() > 2)):
        return False
    # In a questionnaire or a table of flags, the other columns are just the same.
    others = np.delete(sample, column, axis=1)
    alike = (others % 1 == 0).all(axis=0) & (others.max(axis=0) <= values.max() + 1)
    return bool((alike & (others.max(axis=0) > others.min(axis=0))).mean() < 0.25)


def _one_row(study: Study, row_name: Callable[[int], object]) -> Iterator[Advice]:
    size, blamed = min(study.sample_size, study.model.n_samples), set()
    for component, whitening in enumerate(study.model.whitening):
        squares = (study.scores[:, component] * whitening) ** 2 * study.weights
        row = int(np.argmax(squares == np.nanmax(squares)))
        share = min(float(squares[row]) / study.model.divisor, 1.0)
        # One of n normal scores has such a share with a chance below n (1 - share)^(n/2 - 1).
        if share > 0.3 and size * (1 - share) ** (size / 2 - 1) < 1e-3 and row not in blamed:
            blamed.add(row)
            facts = {"row": row_name(row), "position": row, "share": share}
            yield Advice("one_row", {"component": f"PC{component + 1}", **facts})


def _size(study: Study) -> Iterator[Advice]:
    axis = study.model.components[0]
    if len(axis) < 4 or axis.sum() < 0.95 * np.abs(axis).sum():
        return
    for found in associations(study.leading(1), {"total": study.row_totals()}):
        if (correlation := float(found.strength[0]) ** 0.5) > 0.9:
            yield Advice("size", {"correlation": correlation})


def _batches(study: Study, labels: Mapping[Any, Any]) -> Iterator[Advice]:
    suspects = {name: labels[name] for name in labels if _BATCH_WORDS.search(str(name).lower())}
    for found in associations(study, suspects) if suspects else ():
        strong = np.flatnonzero((found.beyond_chance > 0.2) & (found.p_values < 0.005))
        for component in strong[:1]:
            facts = {"label": found.label, "strength": float(found.strength[component])}
            yield Advice("batch", {"component": f"PC{component + 1}", **facts})


def _close(study: Study, count: int) -> Iterator[Advice]:
    """Anderson's test (1963): for two equal variances, n (gap / sum)² is a χ² of 2 degrees."""
    shares: Sequence[float] = study.model.explained_variance_ratio[: count + 1].tolist()
    doubt = min(2 / study.sample_size**0.5, 0.12)
    for at in range(len(shares) - 1):
        if shares[at] - shares[at + 1] < doubt * (shares[at] + shares[at + 1]):
            names = {"first": f"PC{at + 1}", "second": f"PC{at + 2}"}
            facts = {"first_share": shares[at], "second_share": shares[at + 1]}
            yield Advice("close", {**names, **facts})
            return
