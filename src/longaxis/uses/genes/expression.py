"""`longaxis.genes`: from a table of genes by samples, and a sample sheet, to a picture."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from longaxis.analysis.study import Study
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import labelled
from longaxis.fitted.model import Model
from longaxis.fitting.entry import fit
from longaxis.fitting.settings import Components
from longaxis.present.pages.document import Document, Text
from longaxis.present.report import Subject, report
from longaxis.present.rows.sheet import Sheet
from longaxis.present.words.catalogue import Words
from longaxis.sources.frames import is_instance
from longaxis.uses.genes.preparation import Preparation, measurements
from longaxis.uses.genes.reading import from_frame, read, read_sheet
from longaxis.uses.labelling import Measured
from longaxis.uses.reporting import Reported, like_the_input


@dataclass(frozen=True, eq=False, repr=False)
class Expression(Reported):
    """What `longaxis.genes` found. Print it for the findings; `save_report` writes the page."""

    subject: Subject
    cautions: list[str]
    reworded: Callable[[Words], Expression]
    for_pandas: bool = False

    @property
    def model(self) -> Model:
        """The first ten components, or all that were kept if that is more."""
        return self.subject.model.leading(max(self.subject.kept, 10))

    @property
    def data(self) -> Any:
        """The values that were analysed: a row for each sample, a column for each gene kept."""
        return self.subject.samples.data

    @cached_property
    def scores(self) -> Any:
        """A row for each sample: its labels, then PC1, PC2 and so on."""
        scores, names = self.model.scores(self.data), self.model.component_names
        return like_the_input(labelled(self.subject.samples.labels, scores, names), self.for_pandas)

    def summary(self, words: Words) -> Document:
        document = self.report(words)
        findings = document.sections[0]
        # A page sets each lead on a line of its own; plain text runs on from it.
        blocks = [
            text._replace(lead=f"{text.lead}.") if text.style == "finding" else text
            for text in findings.blocks
            if isinstance(text, Text)
        ]
        return document._replace(sections=[findings._replace(blocks=blocks)])

    def report(self, words: Words) -> Document:
        if words != self.subject.words:
            return self.reworded(words).report(words)
        document = report(self.subject)
        findings, *others = document.sections
        cautions = [Text(caution, style="warning") for caution in self.cautions]
        return document._replace(
            subtitle=words.joined(document.subtitle, *self.subject.preparation),
            sections=[findings._replace(blocks=[*cautions, *findings.blocks]), *others],
        )


def genes(
    table: Any,
    samples: Any = None,
    n_components: Components = "auto",
    *,
    normalize: bool = False,
    log: bool = False,
    top: int | None = None,
    scale: bool = False,
    group: str | None = None,
) -> Expression:
    """Compare samples by their genes, and find which of their labels the components follow.

    Parameters
    ----------
    table
        A row for each gene and a column for each sample: a path, or a pandas or Polars frame
        with the genes' names in its index or first column. Gaps are estimated.
    samples
        The sample sheet, with a row for each sample in any order: a path or a frame.
    n_components
        As for `fit`.
    normalize, log, top
        In this order: give each sample the same total, take log2(value + 1), and keep this many
        of the genes with the greatest variance.
    scale
        Whether to give each gene unit variance.
    group
        The sheet's column to colour the samples by. By default, the one that explains most.
    """
    preparation, sheet = Preparation(normalize, log, top), read_sheet(samples)
    if isinstance(table, str | PathLike):
        measured = read(Path(table), TableOptions(transpose=True, group=group), sheet)
    else:
        measured = from_frame(table, group)
    settings: dict[str, Any] = {"n_components": n_components, "scale": scale, "missing": "impute"}
    found = analysed(measured, sheet, preparation, Words(), True, **settings)
    return replace(found, for_pandas=is_instance(table, "pandas", "DataFrame"))


def analysed(
    measured: Measured,
    sheet: Sheet | None,
    preparation: Preparation,
    words: Words,
    is_transposed: bool,
    model: Model | None = None,
    **settings: Any,
) -> Expression:
    """`settings` are for `fit`, unless its `model` is known already."""
    origin = measured.origin
    samples, left_out = measurements(measured.samples, origin, words)
    samples, group, doubts = measured._replace(samples=samples).joined(sheet, words)
    if not sheet and not is_transposed and len(samples) > samples.data.shape[1]:
        doubts = [words("genes.not_transposed", count=len(samples))]
    samples, steps, cautions = preparation(samples, origin, words)
    fitted = model or fit(
        samples.data, weights=samples.weights, features=samples.features, **settings
    )
    subject = Subject(
        Path(origin.name).name,
        Study(fitted, samples.data, samples.weights),
        samples,
        words,
        is_count_chosen=settings["n_components"] != "auto",
        group=group,
        notes=[*measured.notes, *fitted.notes],
        preparation=[*left_out, *steps],
        is_transposed=is_transposed,
    )

    def reworded(other: Words) -> Expression:
        return analysed(measured, sheet, preparation, other, is_transposed, fitted, **settings)

    return Expression(subject, [*doubts, *cautions], reworded)
