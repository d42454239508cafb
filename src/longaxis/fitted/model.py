"""The result of a fit, and everything that follows from it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike

from longaxis.blocks.block import DOUBLE, Array
from longaxis.blocks.dense import DenseBlock
from longaxis.errors import InputError, require_choice
from longaxis.fitted import gaussian
from longaxis.fitted.filler import Filler, Imputation, filled_copy, filled_slabs
from longaxis.fitted.projection import Projection
from longaxis.solvers.moments import Centre
from longaxis.solvers.problem import LEAST_SPREAD
from longaxis.solvers.solve import Method
from longaxis.sources.gaps import Missing, rows_with_gaps
from longaxis.sources.inputs import Features, Input, is_stream, read_input, wrong_width
from longaxis.sources.lazy import is_lazy, map_lazily
from longaxis.sources.memory import InMemory
from longaxis.sources.source import Source


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Principal components, as `longaxis.fit` returns them. Neither it nor its arrays can change.

    Variances are those of the centred data, after scaling if there was any. They are stored as
    standard deviations, which stay in range where their squares would not. The arrays are NumPy's
    whatever the data was; results for a GPU's data are computed there and stay there.
    """

    components: Array
    """A unit vector in each row, in order of falling variance."""
    deviations: Array
    """The standard deviation along each component."""
    explained_variance_ratio: Array
    total_deviation: float
    noise_deviation: float
    """The root of the mean variance in the directions that are not kept."""
    mean: Array
    mean_remainder: Array
    """What `mean` loses by being a float64, which matters for data such as timestamps."""
    scale: Array | None
    """What each column is divided by; 1 for a constant column."""
    n_samples: int
    divisor: float
    """n - 1, or its like for weighted rows."""
    resolution: float
    """The relative spacing of the numbers that the data came in."""
    method: Method
    center: bool = True
    whiten: bool = False
    missing: Missing = "error"
    features: Features | None = None
    notes: tuple[str, ...] = ()
    sample_size: float = 0.0
    """The number of rows of equal weight that would say as much."""
    noise_squares: float = 0.0
    """The sum of the squared shares of the components not kept; 0 if it is not known."""
    column_weights: Array | None = None
    """Their roots are already divided into `scale`."""
    imputation: Imputation | None = None
    """What the fit learnt about its gaps, if it estimated any."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def n_components(self) -> int:
        return len(self.components)

    @property
    def n_features(self) -> int:
        return len(self.mean)

    @property
    def scaled(self) -> bool:
        """Whether the columns were divided by their standard deviations."""
        if self.scale is None or self.column_weights is None:
            return self.scale is not None
        return not np.allclose(self.scale * np.sqrt(self.column_weights), 1, 1e-14, 0)

    @cached_property
    def component_names(self) -> tuple[str, ...]:
        return tuple(f"PC{number + 1}" for number in range(self.n_components))

    @property
    def explained_variance(self) -> Array:
        with np.errstate(over="ignore"):
            return self.deviations**2

    @property
    def singular_values(self) -> Array:
        return self.deviations * math.sqrt(self.divisor)

    @property
    def total_variance(self) -> float:
        return self.total_deviation * self.total_deviation

    @property
    def noise_variance(self) -> float:
        return self.noise_deviation * self.noise_deviation

    @property
    def has_noise(self) -> bool:
        """Whether every direction, kept or not, has some variance."""
        return bool(self.noise_deviation > 0 and self._has_variance.all())

    @cached_property
    def whitening(self) -> Array:
        """What gives scores unit variance, or none if they have none to speak of."""
        zeros = np.zeros(self.n_components)
        whitening: Array = np.divide(1, self.deviations, zeros, where=self._has_variance)
        whitening.setflags(write=False)
        return whitening

    @cached_property
    def filler(self) -> Filler:
        """What estimates gaps: the fit's own or, if it had none, probabilistic PCA."""
        return gaussian.filler(self) if self.imputation is None else self.imputation.filler

    def leading(self, count: int) -> Model:
        """The model of only the first `count` components."""
        if count < 0:
            raise InputError(f"The number of components cannot be {count}.")
        if count >= self.n_components:
            return self
        shed, left_out = self.explained_variance_ratio[count:], self.n_features - self.n_components
        rest = float(shed.sum()) + left_out * (self.noise_deviation / self.total_deviation) ** 2
        return replace(
            self,
            components=self.components[:count].copy(),
            deviations=self.deviations[:count],
            explained_variance_ratio=self.explained_variance_ratio[:count],
            noise_deviation=self.total_deviation * (rest / (self.n_features - count)) ** 0.5,
            noise_squares=self.noise_squares + float(shed @ shed),
        )

    def transform(self, data: Any, missing: Missing | None = None) -> Any:
        """Each row's scores: an array for an array, a table for a table, blocks for blocks.

        A table's columns are matched by name, and its row labels and text columns are kept. Rows
        with gaps are refused, given NaN under `missing="drop"`, or scored from the cells they have
        under `"impute"`. The default is the fit's. The path of a file gives a Polars table.
        """
        if isinstance(data, str | PathLike):
            from longaxis.files.output.results import scores_of_file

            return scores_of_file(data, self, missing or self.missing)
        return self._each(
            data, lambda rows: rows.like(self._scores(rows, missing), self.component_names)
        )

    def scores(self, data: Any, missing: Missing | None = None) -> Any:
        """Like `transform`, but as a bare array whatever came in."""
        return self._each(data, lambda rows: rows.home.put(self._scores(rows, missing)))

    def impute(self, data: Any) -> Any:
        """A copy of the data with each gap's expected value. A row with no values stays empty."""
        if isinstance(data, str | PathLike):
            from longaxis.files.output.results import completed_file

            return completed_file(data, self)
        return self._each(data, self._completed)

    def inverse_transform(self, scores: Any) -> Any:
        """The points, in the data's own columns and units, that have these scores."""
        if is_lazy(scores):
            return map_lazily(scores, self.inverse_transform)
        if is_stream(scores):
            return map(self.inverse_transform, scores)
        rows = read_input(scores, self.component_names, or_by_position=True)
        points = self._projection.points(rows.source, self.deviations if self.whiten else None)
        return rows.like(points, self.features or range(self.n_features))

    def reconstruction_error(self, data: Any, missing: Missing | None = None) -> Any:
        """Each row's squared distance from the components' span, after any scaling.

        Over the fitted rows, the sum divided by n - 1 is the variance that was not kept.
        """
        return self._each(
            data,
            lambda rows: rows.home.put(self._distances(rows, missing)[1] * self.total_variance),
        )

    def log_likelihood(self, data: Any, missing: Missing | None = None) -> Any:
        """Each row's log density under probabilistic PCA.

        Without noise variance all the density lies in the components' span, and rows off it
        get minus infinity.
        """

        def compute(rows: Input) -> Any:
            return rows.home.put(gaussian.log_density(self, *self._distances(rows, missing)))

        return self._each(data, compute)

    def covariance(self, dtype: DTypeLike = DOUBLE) -> Array:
        """The covariance matrix that the model implies, in the data's own units."""
        return gaussian.covariance(self, dtype)

    def precision(self) -> Array:
        """The inverse of `covariance`, within the components' span if there is no noise."""
        return gaussian.precision(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `longaxis.load` reads back exactly."""
        from longaxis.files.stored.model_file import save

        save(self, path)

    def __repr__(self) -> str:
        from longaxis.fitted.describe import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from longaxis.fitted.describe import as_html

        return as_html(self)

    def _each(self, data: Any, compute: Callable[[Input], Any]) -> Any:
        if is_lazy(data):
            return map_lazily(data, lambda block: self._each(block, compute))
        if is_stream(data):
            return (self._each(block, compute) for block in data)
        rows = read_input(data, self.features)
        if rows.source.shape[1] != self.n_features:
            raise wrong_width(rows.source.shape[1], self.n_features)
        return compute(rows)

    def _scores(self, rows: Input, missing: Missing | None) -> Any:
        return self._despite_gaps(self._projection.scores, rows, missing)

    def _distances(self, rows: Input, missing: Missing | None) -> Array:
        def measure(source: Source) -> Array:
            return self._projection.distances(source, self.whitening, self.total_deviation).T

        return np.asarray(self._despite_gaps(measure, rows, missing).T)

    def _despite_gaps(
        self, compute: Callable[[Source], Any], rows: Input, missing: Missing | None
    ) -> Any:
        """Results with a row for each row. Those that gaps spoilt are done again, if imputing."""
        missing = require_choice("missing", missing, get_args(Missing)) if missing else self.missing
        results, device = compute(rows.source), rows.source.device
        gaps = rows_with_gaps(rows.source, results, missing, rows.features)
        if missing != "impute" or not len(gaps):
            return results
        on_host = results if isinstance(results, np.ndarray) else np.array(device.get(results))
        for some, values in filled_slabs(rows.source, gaps, self.filler):
            on_host[some] = compute(InMemory(DenseBlock(values)))
        return results if on_host is results else device.put(on_host)

    def _completed(self, rows: Input) -> Any:
        gaps = rows_with_gaps(rows.source, np.empty((0, 0)), "impute", rows.features)
        values = filled_copy(rows.source, gaps, self.filler)
        return rows.like(values, self.features or range(self.n_features))

    @cached_property
    def _has_variance(self) -> Array:
        """Which components are more than the rounding of the data as it was stored.

        A column that is the total of others leaves such a component. Both tests are relative to
        the columns that the component is made of, so a column in small units passes.
        """
        relative = self.deviations / self.total_deviation * (self.deviations > LEAST_SPREAD)
        if relative.min(initial=1) > 1e-5:
            return relative > 0
        squares = self.components.astype(DOUBLE) ** 2
        spread = np.sqrt(squares @ (relative**2 @ squares))
        mean = self.mean / (1 if self.scale is None else self.scale) / self.total_deviation
        with np.errstate(over="ignore", invalid="ignore"):
            rounding = 2 * self.resolution * (spread + np.sqrt(squares @ mean**2))
        return np.asarray(relative > np.fmin(rounding, 1e-5 * spread))

    @cached_property
    def _projection(self) -> Projection:
        finest = self.deviations[self._has_variance].min(initial=self.total_deviation)
        return Projection(
            self.components,
            Centre(self.mean, self.mean_remainder),
            self.scale,
            self.whitening if self.whiten else None,
            float(finest),
            self.total_deviation,
        )
