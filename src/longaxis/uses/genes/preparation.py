"""What is done to expression values before PCA: equal totals, logarithms, and a choice of genes."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from longaxis.analysis.study import share
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.files.wording import Origin, quoted
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words

# Base-2 logarithms of expression seldom pass 20, and raw values run into the thousands.
_LARGEST_LOGARITHM, _PLAINLY_RAW = 25, 1000
_UNEVEN_TOTALS, _ROUNDS = 2, 20
# HTSeq's and STAR's tallies of reads that went to no gene, and featureCounts' annotations.
_NOT_A_GENE = re.compile(
    "__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    "|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:total|合计|总计)"
).fullmatch
_NOT_A_SAMPLE = re.compile(r"(?i)chr|(gene[ _.]?)?length").fullmatch


class Prepared(NamedTuple):
    samples: Samples
    steps: list[str]
    """What was done, as sentences."""
    cautions: list[str]


@dataclass(frozen=True)
class Preparation:
    """The steps are taken in this order."""

    normalize: bool = False
    log: bool = False
    top: int | None = None

    def __post_init__(self) -> None:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 2):
            raise InputError(f"top must be a whole number from 2, not {self.top!r}.")

    def __call__(self, samples: Samples, origin: Origin, t: Words) -> Prepared:
        """`samples.data` is an array or a sparse matrix, with a row a sample. Gaps stay gaps."""
        is_dense = isinstance(samples.data, np.ndarray)
        data: Any = np.array(samples.data, float) if is_dense else _as_floats(samples.data)
        values: Any = data if is_dense else data.data  # Every step leaves a zero as it is.
        self._refuse_impossible(data, samples, origin)
        totals = _totals(data) if is_dense else np.ravel(data.sum(axis=1))
        steps, cautions = [], self._cautions(values, totals, t)
        if self.normalize:
            for row in np.flatnonzero(totals == 0)[:1]:
                raise origin.error(
                    f"the sample {quoted(samples.names([row])[0])} has no counts, so it cannot be"
                    " normalised. Leave it out with --exclude."
                )
            factors = np.median(totals) / totals
            values *= factors[:, None] if is_dense else np.repeat(factors, np.diff(data.indptr))
            steps.append(t("genes.normalized", total=np.median(totals)))
        if self.log:
            np.log1p(values, out=values)
            values /= np.log(2)
            steps.append(t("genes.logged"))
        samples = replace(samples, data=data)
        if self.top is not None and self.top < data.shape[1]:
            steps.append(t("genes.top", count=self.top, total=data.shape[1]))
            best = np.argsort(-_variances(data), kind="stable")[: self.top]
            samples = _with_genes(samples, np.sort(best))
        return Prepared(samples, steps, cautions)

    def _refuse_impossible(self, data: Any, samples: Samples, origin: Origin) -> None:
        checks = [(abs(data) == np.inf, "Correct it, or make it NA.")]
        if self.log or self.normalize:
            remedy = "--log and --normalize are for counts; if these are logarithms, drop them."
            checks.append((data < 0, remedy))
        for is_wrong, remedy in checks:
            for row, column in zip(*is_wrong.nonzero(), strict=True):
                gene = _gene_names(samples)[column]
                raise origin.error(
                    f"{quoted(str(gene))} is {data[row, column]:g} in the sample"
                    f" {quoted(samples.names([row])[0])}. {remedy}"
                )

    def _cautions(self, values: Array, totals: Array, t: Words) -> list[str]:
        largest, cautions = np.nanmax(values, initial=0), []
        are_counts = not (values > np.floor(values)).any() and not (values < 0).any()
        if (self.log or self.normalize) and largest < _LARGEST_LOGARITHM and not are_counts:
            cautions.append(t("genes.already_logged", largest=largest))
        if not self.log and largest > _PLAINLY_RAW:
            cautions.append(t("genes.not_logged", largest=largest))
        if are_counts and not self.normalize and totals.max() > _UNEVEN_TOTALS * totals.min():
            cautions.append(t("genes.uneven", least=totals.min(), most=totals.max()))
        return cautions


def measurements(samples: Samples, origin: Origin, t: Words) -> tuple[Samples, list[str]]:
    """Without the rows and columns that are empty, or that counting programs add of their own."""
    data, steps = samples.data, []
    names = _gene_names(samples)
    ids = samples.names(range(len(samples)))
    is_gene = np.array([not _NOT_A_GENE(str(name)) for name in names], bool)
    # Start or End alone could be a time point.
    span = {"Start", "End"} if {"Start", "End", "Length"} <= set(ids) else set()
    is_sample = np.array([not _NOT_A_SAMPLE(id) and id not in span for id in ids], bool)
    if others := [*compress(ids, ~is_sample), *compress(map(str, names), ~is_gene)]:
        steps.append(t("genes.not_measured", names=t.listed(others)))
    if isinstance(data, np.ndarray):
        is_known = ~np.isnan(data) & is_gene & is_sample[:, None]
        if not is_known.any():
            raise origin.error("it has no values. It needs genes with a number for each sample.")
        if count := np.count_nonzero(is_gene & ~is_known.any(axis=0)):
            steps.append(t("genes.empty", count=count))
        if empty := list(compress(ids, is_sample & ~is_known.any(axis=1))):
            steps.append(t("genes.empty_samples", names=t.listed(empty[:6], total=len(empty))))
        is_gene, is_sample = is_known.any(axis=0), is_known.any(axis=1)
    samples = _with_genes(samples, np.flatnonzero(is_gene))
    weights = None if samples.weights is None else samples.weights[is_sample]
    return replace(samples.subset(np.flatnonzero(is_sample)), weights=weights), steps


def _gene_names(samples: Samples) -> Sequence[Hashable]:
    return samples.features or range(1, samples.data.shape[1] + 1)


def _with_genes(samples: Samples, kept: Array) -> Samples:
    names, data = _gene_names(samples), samples.data
    if len(kept) == len(names):
        return samples
    data = (data if isinstance(data, np.ndarray) else data.tocsr())[:, kept]
    return replace(samples, data=data, features=tuple(names[at] for at in kept.tolist()))


def _totals(data: Array) -> Array:
    """Each sample's total, had it no gaps.

    Counting a gap as zero would make the sample look shallow, and scale up all its other genes.
    So gaps count as total times the gene's share, the two being fitted in turn to what is known.
    """
    is_known, sums = ~np.isnan(data), np.nansum(data, axis=1)
    if is_known.all() or (data < 0).any():
        return np.asarray(sums)
    known, by_gene, totals = is_known.astype(float), np.nansum(data, axis=0), sums
    for _ in range(_ROUNDS):
        levels = share(by_gene, totals @ known)
        totals = share(sums, known @ levels) * levels.sum()
    return np.asarray(totals)


def _as_floats(sparse: Any) -> Any:
    return sparse.tocsr().astype(float, copy=True)


def _variances(data: Any) -> Array:
    """Of each column, over the values that it has."""
    if isinstance(data, np.ndarray):
        return np.asarray(np.ma.masked_invalid(data).var(axis=0, ddof=1).filled(0))
    return np.asarray(np.ravel(data.power(2).mean(axis=0)) - np.ravel(data.mean(axis=0)) ** 2)
