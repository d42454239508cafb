"""`longaxis.baskets`: components of taste, and segments of customers."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from longaxis.analysis.study import share
from longaxis.errors import InputError
from longaxis.files.grid.cells import Floats, Indices
from longaxis.files.names import without_repeats
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import labelled
from longaxis.fitted.model import Model
from longaxis.fitting.entry import fit
from longaxis.present.pages.document import Document
from longaxis.present.words.catalogue import Words
from longaxis.sources.frames import is_instance
from longaxis.text import counted
from longaxis.uses.baskets.purchases import Purchases
from longaxis.uses.baskets.reading import Progress, read_log
from longaxis.uses.baskets.segments import MOST_SEGMENTS, Trial, drawn, segmented, shuffled
from longaxis.uses.reporting import Reported, like_the_input

_FEW_PURCHASES, _FEWEST_CUSTOMERS, _MOST_FAVOURITES = 5, 4, 8
_SMALL_BASKET = 100


class Favourite(NamedTuple):
    item: Hashable
    share: float
    """The item's mean share of a basket in the segment."""
    elsewhere: float
    """The same among all other customers."""


class Segment(NamedTuple):
    number: int
    size: int
    purchases: float
    """The median for a customer."""
    favourites: tuple[Favourite, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Baskets(Reported):
    """What `longaxis.baskets` found. Print it for a summary; `save_report` writes the page."""

    name: str
    purchases: Purchases
    value: str | None
    """The column that was added up, if lines were not just counted."""
    min_purchases: int
    included: Indices
    """The customers with enough purchases, who are the rows of `tastes` and `labels`."""
    tastes: csr_array
    """The matrix that was analysed."""
    offset: float
    model: Model
    points: Floats
    """Their scores."""
    labels: Indices
    separation: Trial
    trials: list[Trial]
    is_count_given: bool
    unseen_refunds: str | None
    reading_notes: list[str]
    for_pandas: bool = False

    @cached_property
    def table(self) -> pl.DataFrame:
        """`scores`, always for Polars."""
        bought = self.purchases
        points = np.full((len(bought.customers), self.model.n_components), np.nan)
        points[self.included] = self.points
        segments = pl.Series(np.zeros(len(points), int)).scatter(self.included, self.labels + 1)
        own = {"segment": segments.replace(0, None), "purchases": pl.Series(bought.counts)}
        if self.value is not None:
            own["value"] = pl.Series(bought.amounts.sum(axis=1)).round_sig_figs(12)
        id_name = without_repeats([*own, bought.customers.name])[-1]
        labels = pl.DataFrame({id_name: bought.customers, **own})
        return labelled(labels, points, self.model.component_names)

    @cached_property
    def scores(self) -> Any:
        """A row for each customer: id, segment, purchases, any value, then PC1, PC2 and so on.

        Those with too few purchases have no segment or scores. It is a pandas frame if the log
        was one, and otherwise a Polars frame.
        """
        table = like_the_input(self.table, self.for_pandas)
        return table.astype({"segment": "Int64"}) if self.for_pandas else table

    @cached_property
    def volumes(self) -> Floats:
        return np.asarray(self.purchases.amounts.sum(axis=1)[self.included])

    @cached_property
    def volume_correlations(self) -> Floats:
        """Each component's correlation with how much the customers bought."""
        volumes = self.volumes / self.volumes.max()
        points, volumes = self.points - self.points.mean(axis=0), volumes - volumes.mean()
        lengths = np.linalg.norm(points, axis=0) * np.linalg.norm(volumes)
        return share(volumes @ points, lengths * (np.ptp(volumes) > 1e-9))

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """The largest first, each with the items that most set it apart."""
        shares, sizes = _shares(self.purchases.amounts[self.included]), np.bincount(self.labels)
        counts, totals = self.purchases.counts[self.included], shares.sum(axis=0)
        segments = []
        for label, size in enumerate(sizes.tolist()):
            sums = (self.labels == label) @ shares
            here, elsewhere = sums / size, np.maximum(totals - sums, 0) / (sizes.sum() - size)
            # A ratio would pick rare items, and a difference staples. Roots lie between the two.
            excess = np.sqrt(here) - np.sqrt(elsewhere)
            best = np.argsort(-excess, kind="stable")[:_MOST_FAVOURITES]
            favourites = tuple(
                Favourite(self.purchases.items[j], float(here[j]), float(elsewhere[j]))
                for j in best[excess[best] > excess.max() / 10].tolist()
            )
            median = float(np.median(counts[self.labels == label]))
            segments.append(Segment(label + 1, size, median, favourites))
        return tuple(segments)

    @property
    def is_weak(self) -> bool:
        """Whether the segments are only parts of one cloud, rather than distinct kinds."""
        return self.separation.is_weak

    def summary(self, words: Words) -> Document:
        from longaxis.uses.baskets.report import summary

        return summary(self, words)

    def report(self, words: Words) -> Document:
        from longaxis.uses.baskets.report import report

        return report(self, words)


def baskets(
    log: Any,
    customer: str,
    item: str,
    value: str | None = None,
    *,
    n_components: int = 10,
    segments: int | None = None,
    min_purchases: int | None = None,
    options: TableOptions | None = None,
    progress: Progress | None = None,
) -> Baskets:
    """Find what customers' tastes differ in, and group the customers by it.

    Parameters
    ----------
    log
        A line for each purchase: the path of a table, or a pandas, Polars or Arrow table.
    customer, item
        The columns that say who bought, and what.
    value
        A column of quantities or money, negative for refunds. Without it, lines are counted.
    n_components
        The most components to keep. Segments are found on all that are kept.
    segments
        How many to make. By default, the number from 2 to 8 that stands out most.
    min_purchases
        Customers with fewer get no scores. By default 5, or the median if that is less.
    options
        How to read a file, where the guesses are wrong.
    progress
        Called with the share of a text file that has been read.
    """
    _check_count("n_components", n_components, 1)
    _check_count("segments", segments, 2, MOST_SEGMENTS)
    _check_count("min_purchases", min_purchases, 1)
    named = {"customer": customer, "item": item, "value": value}
    wanted = {role: str(name) for role, name in named.items() if name is not None}
    lines = read_log(log, wanted, options or TableOptions(), progress)
    bought = Purchases.of(lines)
    usual = np.median(bought.counts[bought.counts > 0]) if bought.counts.any() else 1
    least = min_purchases or min(_FEW_PURCHASES, int(usual))
    included = np.flatnonzero(bought.counts >= least)
    if len(included) < _FEWEST_CUSTOMERS or len(bought.items) < 2:
        raise lines.origin.error(
            f"it has {counted(len(bought.items), 'item')}, and {counted(len(included), 'customer')}"
            f" with {least:,} or more purchases. It takes 2 items and {_FEWEST_CUSTOMERS} such"
            " customers. Check --customer and --item, or lower --min-purchases."
        )

    counts = bought.counts[included]
    tastes, offset = _tastes(bought.amounts[included], counts)
    count = min(n_components, len(included) - 1, len(bought.items))
    if not _varies(tastes):
        problem = "every customer buys the same mix of items. Try an --item with finer kinds."
        raise lines.origin.error(problem)
    model = fit(tastes, count, weights=reliabilities(counts), features=bought.items.to_list())
    model = model.leading(int(np.sum(model.explained_variance_ratio > 1e-12)))
    points = model.scores(tastes)

    def crowds(random: np.random.Generator) -> list[Floats]:
        made = [(shuffled(tastes, counts, points, random), counts)]
        if np.median(counts) < _SMALL_BASKET:
            amounts, sizes = drawn(_shares(bought.amounts[included]).mean(axis=0), counts, random)
            made.append((_tastes(amounts, sizes)[0], sizes))
        return [
            fit(crowd, model.n_components, weights=reliabilities(sizes)).scores(crowd)
            for crowd, sizes in made
            if _varies(crowd)
        ]

    labels, separation, trials = segmented(points, crowds, segments)
    return Baskets(
        name=Path(log).name if isinstance(log, str | PathLike) else "",
        purchases=bought,
        value=None if value is None else lines.columns["value"].name,
        min_purchases=least,
        included=included,
        tastes=tastes,
        offset=offset,
        model=model,
        points=points,
        labels=labels,
        separation=separation,
        trials=trials,
        is_count_given=segments is not None,
        unseen_refunds=lines.unseen_refunds(),
        reading_notes=lines.notes,
        for_pandas=is_instance(log, "pandas", "DataFrame"),
    )


def reliabilities(counts: Indices) -> Floats:
    """A small basket is mostly luck, so it has less say in the components."""
    return np.asarray(counts / (counts + np.median(counts)))


def _tastes(amounts: csr_array, counts: Indices) -> tuple[csr_array, float]:
    """√(share + offset) - √offset, and the offset.

    Shares take out the basket's size, and roots keep staples from drowning the rest. But a plain
    root is steepest at 0, so it punishes a small basket for each item that it lacks by chance,
    and volume comes back as a component. The offset, which is the share that four purchases have
    in a smallish basket, straightens the root where luck decides. Zeros stay zeros.
    """
    tastes, offset = _shares(amounts), 4 / float(np.quantile(counts, 0.25))
    tastes.data = np.sqrt(tastes.data + offset) - np.sqrt(offset)
    return tastes, offset


def _varies(tastes: csr_array) -> bool:
    return bool((tastes.max(axis=0) - tastes.min(axis=0)).max() > 1e-12)


def _shares(amounts: csr_array) -> csr_array:
    totals = np.repeat(amounts.sum(axis=1), np.diff(amounts.indptr))
    return csr_array((amounts.data / totals, amounts.indices, amounts.indptr), amounts.shape)


def _check_count(name: str, count: Any, least: int, most: float = np.inf) -> None:
    if count is not None and not (isinstance(count, Integral) and least <= int(count) <= most):
        limits = f"from {least}" + (f" to {most}" if most < np.inf else "")
        raise InputError(f"{name} must be a whole number {limits}, not {count!r}.")
