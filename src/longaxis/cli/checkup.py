"""What `longaxis diagnose` finds: small tables to print, and long ones to write."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from longaxis.analysis import quality
from longaxis.analysis.adequacy import adequacy
from longaxis.analysis.advice import Advice, advise
from longaxis.analysis.associations import associations
from longaxis.analysis.bootstrap import Intervals, intervals
from longaxis.analysis.outliers import causes, outliers
from longaxis.analysis.ranks import ranks
from longaxis.analysis.rotation import Criterion, Rotation, rotate
from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.files.output.results import feature_names
from longaxis.files.output.writers import labelled
from longaxis.fitted.describe import Grid, aligned, heading
from longaxis.fitted.model import Model
from longaxis.present.rows.samples import Samples
from longaxis.text import counted, visible

_MOST_PRINTED_ROWS, _MOST_PRINTED_COLUMNS, _MOST_NAMED_ROWS = 20, 8, 100


class Section(NamedTuple):
    key: str
    title: str
    rows: Sequence[str]
    columns: dict[str, Any]
    style: str = "z.3f"

    def as_text(self) -> str:
        names = list(self.columns)
        if len(names) > _MOST_PRINTED_COLUMNS:  # The last may sum up the others.
            names = [*names[: _MOST_PRINTED_COLUMNS - 1], names[-1]]
        lines = [
            [visible(row), *(self._cell(self.columns[name][at]) for name in names)]
            for at, row in enumerate(self.rows[:_MOST_PRINTED_ROWS])
        ]
        cut = f" (the first {len(lines)})" * (len(lines) < len(self.rows))
        return aligned(Grid(self.title + cut, [["", *names], *lines])) if lines else self.title

    def as_json(self) -> dict[str, Any]:
        columns = {name: np.asarray(cells).tolist() for name, cells in self.columns.items()}
        return {"names": list(self.rows), **columns}

    def _cell(self, value: Any) -> str:
        is_fraction = isinstance(value, float | np.floating)
        return format(value, self.style) if is_fraction else visible(str(value))


class Checkup:
    def __init__(
        self,
        samples: Samples,
        labels: dict[str, pl.Series],
        model: Model,
        alpha: float,
        criterion: Criterion | None,
        resamples: int | None,
    ) -> None:
        self.samples, self.labels = samples, labels
        self.study = Study(model, self.samples.data, self.samples.weights)
        self.model, self.criterion, self.resamples = model, criterion, resamples
        self.outliers = outliers(self.study, alpha)
        self.names = feature_names(model)

    def as_text(self) -> str:
        parts = [heading(self.model), *(section.as_text() for section in self._sections())]
        return "\n\n".join([*parts, *(visible(f"Advice: {advice}") for advice in self._advice)])

    def as_json(self) -> str:
        limits = {name: getattr(self.outliers, name) for name in ("t2_limit", "spe_limit", "alpha")}
        result = {
            "n_components": self.model.n_components,
            **{section.key: section.as_json() for section in self._sections()},
            **{name: value if math.isfinite(value) else None for name, value in limits.items()},
            "n_unusual": len(self.outliers.rows),
            "advice": [advice.as_json() for advice in self._advice],
        }
        return json.dumps(result)

    def of_rows(self) -> pl.DataFrame:
        study, found = self.study, self.outliers
        columns = self._each(study.scores) | {"T2": found.t2, "SPE": found.spe}
        columns |= {"excess": found.excess} | self._each(quality.row_cos2(study), "cos2")
        if study.is_fitted:
            columns |= self._each(quality.row_contributions(study), "contribution")
        if self._rotation:
            columns |= self._each(self._rotation.scores, prefix="RC")
        return labelled(self.samples.labels, np.column_stack([*columns.values()]), [*columns])

    def of_features(self) -> pl.DataFrame:
        study = self.study
        columns = self._each(quality.correlations(study), "correlation")
        columns |= self._each(quality.column_cos2(study), "cos2")
        columns |= self._each(quality.column_contributions(study.model), "contribution")
        columns |= {"communality": quality.communalities(study)}
        if self._rotation:
            columns |= self._each(self._rotation.loadings, prefix="RC")
        for end, values in self._intervals.loadings._asdict().items() if self._intervals else ():
            columns |= self._each(values, f"loading_{end}")
        names = pl.DataFrame({"feature": self.names})
        return labelled(names, np.column_stack([*columns.values()]), [*columns])

    def _sections(self) -> Iterator[Section]:
        if self.study.is_fitted:
            yield self._variances()
            yield from self._rules()
            yield from self._loadings()
        if self._rotation:
            loadings = self._each(self._rotation.loadings, prefix="RC")
            yield Section("rotated", f"Loadings after {self.criterion}", self.names, loadings)
        if found := associations(self.study, self.labels):
            title = "Share of each component that a label explains (η², or r² for numbers)"
            strengths = self._each(np.array([one.strength for one in found]))
            yield Section("associations", title, [str(one.label) for one in found], strengths)
        yield self._unusual()

    def _variances(self) -> Section:
        model = self.model
        columns = {"variance": model.explained_variance, "share": model.explained_variance_ratio}
        if self._intervals:  # A component without variance has no interval.
            _, *bounds = self._intervals.explained_variance
            low, high = (np.pad(bound, (0, model.n_components - len(bound))) for bound in bounds)
            columns |= {"variance_low": low, "variance_high": high}
        return Section("components", "Components", model.component_names, columns, ".4g")

    def _rules(self) -> Iterator[Section]:
        """Those that suit the data's shape and size."""
        with suppress(InputError):
            rules, counts, held = zip(*ranks(self.study).table(), strict=True)
            yield Section("ranks", "How many to keep", rules, {"components": counts, "share": held})
        with suppress(InputError):
            found = adequacy(self.study)
            rows = ["KMO", "Bartlett's chi-squared", "Degrees of freedom", "p"]
            columns = {"value": [found.kmo, *found[2:]]}
            yield Section("adequacy", "Whether the columns are correlated", rows, columns, ".4g")

    def _loadings(self) -> Iterator[Section]:
        kept = quality.communalities(self.study)
        is_long = len(kept) > _MOST_PRINTED_ROWS
        order = np.argsort(-kept, kind="stable") if is_long else np.arange(len(kept))
        columns = self._each(quality.correlations(self.study)[order]) | {"communality": kept[order]}
        title = "Loadings as correlations" + ", the best kept columns first" * is_long
        yield Section("loadings", title, [self.names[at] for at in order], columns)

    def _unusual(self) -> Section:
        found = self.outliers
        rows = found.rows[:_MOST_NAMED_ROWS]
        limits = {"T²": found.t2_limit, "SPE": found.spe_limit}
        tests = [f"{name} > {limit:.4g}" for name, limit in limits.items() if math.isfinite(limit)]
        chance = found.alpha * len(tests) * np.count_nonzero(~np.isnan(found.t2))
        title = (
            f"{counted(len(found.rows), 'unusual row')} ({' or '.join(tests)}),"
            f" where chance would give about {chance:,.0f}"
            if tests
            else "There are too few rows to call any unusual with so many components. Keep fewer."
        )
        blamed = causes(self.study, rows).blame(found).argmax(axis=1)
        columns = {"row": rows + 1, "T2": found.t2[rows], "SPE": found.spe[rows]}
        columns |= {"mostly_from": np.array([self.names[at] for at in blamed])}
        return Section("unusual", title, self.samples.names(rows), columns, ".4g")

    @cached_property
    def _advice(self) -> list[Advice]:
        if not self.study.is_fitted:
            return []
        return advise(self.study, self.labels, lambda row: self.samples.names([row])[0])

    @cached_property
    def _rotation(self) -> Rotation | None:
        return rotate(self.study, self.criterion) if self.criterion else None

    @cached_property
    def _intervals(self) -> Intervals | None:
        return intervals(self.study, resamples=self.resamples) if self.resamples else None

    @staticmethod
    def _each(values: Array, suffix: str = "", prefix: str = "PC") -> dict[str, Array]:
        names = (f"{prefix}{number + 1}_{suffix}".rstrip("_") for number in range(values.shape[1]))
        return dict(zip(names, values.T, strict=True))
