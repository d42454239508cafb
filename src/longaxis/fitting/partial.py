"""`PartialFit`: an exact fit that takes rows in batches, and can be merged, saved and resumed."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np

from longaxis.blocks.block import DOUBLE, Array
from longaxis.errors import InputError, NotFiniteError
from longaxis.fitted.model import Model
from longaxis.fitting.assembly import Origin, fit_rows, fit_summary, require_enough
from longaxis.fitting.settings import Components, Settings, checked_weights
from longaxis.solvers.moments import Centre, Tally, column_lengths
from longaxis.solvers.problem import Problem
from longaxis.solvers.running import Running
from longaxis.solvers.summary import Priorities
from longaxis.sources.gaps import without_gaps
from longaxis.sources.inputs import read_input, wrong_width


def weighted_batches(batches: Iterable[Any], weights: Any) -> Iterator[tuple[Any, Array | None]]:
    """Each batch with its share of the weights, which may be an iterator of such shares."""
    if isinstance(weights, Iterator):
        # Weights that run out are refused for their length.
        yield from ((batch, checked_weights(next(weights, ()), None)) for batch in batches)
        return
    weights, start = checked_weights(weights, None), 0
    for batch in batches:
        stop = start + (batch.shape[0] if hasattr(batch, "shape") else len(batch))
        yield batch, None if weights is None else weights[start:stop]
        start = stop
    checked_weights(weights, start)


class PartialFit:
    """The rows seen so far, in memory that depends on the number of columns alone.

    It takes the options of `longaxis.fit`, but weights come with each batch. Its model is the one
    that `fit` would find for all the rows at once, whatever the batches' sizes and order.
    """

    def __init__(
        self,
        n_components: Components = None,
        *,
        features: Sequence[Hashable] | None = None,
        **options: Any,
    ) -> None:
        if "weights" in options:
            raise InputError("Give each batch its weights, as in add(batch, weights).")
        self.settings = Settings(n_components, **options).checked()
        if self.settings.missing == "impute":
            raise InputError(
                'missing="impute" has to read the rows with gaps again, so a partial fit cannot use'
                ' it. Pass all the batches to longaxis.fit, or use missing="drop".'
            )
        count = n_components if isinstance(n_components, int | np.integer) else 0
        self.running = Running(Priorities(int(count), self.settings.scale))
        self.origin = Origin(None if features is None else tuple(features), DOUBLE, 0)
        self.n_rows = 0
        """Rows given so far, those dropped for gaps too."""
        self.n_features: int | None = None
        self._model: Model | None = None

    def add(self, batch: Any, weights: Any = None) -> Self:
        """Take in more rows. A batch that is refused leaves everything as it was."""
        source, features, *_ = read_input(batch, self.origin.features, device=self.settings.device)
        rows, columns = source.shape
        if self.n_features not in (None, columns):
            raise wrong_width(columns, self.n_features or 0)
        if not columns:
            require_enough(Tally.of(rows, None), 0, 0)
        weights = checked_weights(weights, rows)
        try:
            source, weights, dropped = without_gaps(source, weights, self.settings.missing)
            if source.shape[0]:
                self.running.add(source, weights)
        except NotFiniteError as error:
            raise error.located(self.n_rows, features) from None
        self._count(rows, columns, Origin(features, source.dtype, dropped))
        return self

    def add_all(self, batches: Iterable[Any], weights: Any = None) -> Self:
        """Take in each batch in turn. `weights` has one for each of all their rows."""
        for batch, own in weighted_batches(batches, weights):
            self.add(batch, own)
        return self

    def merge(self, *others: PartialFit) -> Self:
        """Take in the rows that other partial fits have seen. They stay as they are."""
        used = [(other, other.n_features) for other in others if other.n_features is not None]
        fits: list[PartialFit] = [self, *others]
        layouts = {(fit.n_features, fit.origin.features) for fit in fits if fit.n_features}
        if len(layouts) > 1:
            raise InputError(
                "These fits have different columns. Give each the same features=[...]."
            )
        for other, columns in used:
            self.running.absorb(other.running)
            self._count(other.n_rows, columns, other.origin)
        return self

    def model(self) -> Model:
        """Decompose the rows so far. More can still be added."""
        if self._model is None:
            self._model = self._decompose()
        return self._model

    def _decompose(self) -> Model:
        if self.running.summary is None and self.running.held:
            return fit_rows(*self.running.held_rows(), self.settings, self.origin)
        summary = self.running.summarised()
        if summary is None:
            require_enough(Tally.of(0, None), self.n_features or 1, self.origin.dropped)
        assert summary is not None
        return fit_summary(summary, self.settings, self.origin)

    def moments(self) -> tuple[Array, Array]:
        """Each column's mean, and its mean squared deviation, without any decomposition."""
        if self.running.summary is None and self.running.held:
            source, weights = self.running.held_rows()
            problem = Problem.of(source, True, False, weights)
            offset, lengths = column_lengths(problem)
            return Centre.of(problem.anchor, offset).mean, lengths**2 / problem.weight
        summary = self.running.summarised()
        if summary is None:
            raise InputError("There are no rows yet. Add some first.")
        squares = np.einsum("ij,ij->j", summary.factor, summary.factor)
        squares += 0 if summary.loss is None else summary.loss.lengths**2
        return summary.centre.mean, squares / summary.tally.weight

    def save(self, path: str | PathLike[str]) -> None:
        """Write the state to a file that `PartialFit.load` resumes from."""
        from longaxis.files.stored.partial_file import save

        save(self, path)

    @staticmethod
    def load(path: str | PathLike[str]) -> PartialFit:
        from longaxis.files.stored.partial_file import load

        return load(path)

    def _count(self, rows: int, columns: int, origin: Origin) -> None:
        dtype = np.promote_types(self.origin.dtype, origin.dtype) if self.n_rows else origin.dtype
        self.origin = Origin(origin.features, dtype, self.origin.dropped + origin.dropped)
        self.n_rows, self.n_features = self.n_rows + rows, columns
        self._model = None
