"""`longaxis.genes`: from a table of genes by samples, and a sample sheet, to a picture."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from longaxis.analysis.study import Study
from longaxis.errors import InputError
from longaxis.files.grid.numbers import read_numbers
from longaxis.files.names import ColumnFinder, tidy_name, unique_names
from longaxis.files.options import TableOptions
from longaxis.files.output.writers import labelled
from longaxis.files.tables.reading import open_table
from longaxis.files.wording import Origin, quoted, some_names
from longaxis.fitting import fit
from longaxis.model import Model
from longaxis.present.pages.document import Document, Text
from longaxis.present.report import Subject, report
from longaxis.present.rows.samples import Samples, as_labels
from longaxis.present.rows.sheet import Sheet
from longaxis.present.words.catalogue import Words
from longaxis.settings import Components
from longaxis.sources.frames import is_instance
from longaxis.uses.genes.preparation import Preparation, measurements
from longaxis.uses.reporting import Reported, like_the_input

_NAMES_GENES = re.compile(r"(?i)gene|entrez|probe|^id$|基因").search


class Measured(NamedTuple):
    """The table as it was read, with a row for each sample."""

    samples: Samples
    origin: Origin
    group: str | None = None
    notes: tuple[str, ...] = ()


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
    preparation, sheet = Preparation(normalize, log, top), _sheet(samples)
    if isinstance(table, str | PathLike):
        measured = read(Path(table), TableOptions(transpose=True, group=group), sheet)
    else:
        measured = _from_frame(table, group)
    settings: dict[str, Any] = {"n_components": n_components, "scale": scale, "missing": "impute"}
    found = analysed(measured, sheet, preparation, Words(), True, **settings)
    return replace(found, for_pandas=is_instance(table, "pandas", "DataFrame"))


def read(
    path: Path, options: TableOptions, sheet: Sheet | None, allows_gaps: bool = True
) -> Measured:
    group = tidy_name(options.group or "") or None
    if sheet and (options.transpose or group in sheet.labels.columns):
        options = replace(options, group=None)
    with open_table(path, options) as table:
        if not allows_gaps:
            deque(table.screened(table.blocks(), "error"), maxlen=0)
        samples = Samples.of_table(table)
        group = next((name for name, why in table.labels.items() if why == "--group"), group)
        return Measured(samples, table.origin, group, tuple(table.notes()))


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
    samples, origin, group, notes = measured
    samples, left_out = measurements(samples, origin, words)
    doubts: list[str] = []
    if sheet:
        samples, doubts = sheet.joined(samples, words)
    elif not is_transposed and len(samples) > samples.data.shape[1]:
        doubts = [words("genes.not_transposed", count=len(samples))]
    if group is not None:
        names = samples.labels.columns
        group = names[ColumnFinder(names, sheet.origin if sheet else origin).one(group, "--group")]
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
        notes=[*notes, *fitted.notes],
        preparation=[*left_out, *steps],
        is_transposed=is_transposed,
    )

    def reworded(other: Words) -> Expression:
        return analysed(measured, sheet, preparation, other, is_transposed, fitted, **settings)

    return Expression(subject, [*doubts, *cautions], reworded)


def _sheet(sheet: Any) -> Sheet | None:
    if sheet is None or isinstance(sheet, str | PathLike):
        return None if sheet is None else Sheet.read(Path(sheet))
    return Sheet(_as_polars(sheet, "sample"), Origin("the sample sheet"))


def _from_frame(table: Any, group: str | None) -> Measured:
    frame, origin = _as_polars(_without_row_numbers(table), "gene"), Origin("the table")
    if frame.is_empty():
        raise origin.error(
            "it is empty. It needs a row for each gene and a column for each sample."
        )
    first = frame[:, 0]
    frame = frame.with_columns(_as_numbers(column, first, origin) for column in frame[:, 1:])
    is_named = not first.dtype.is_numeric() or (
        first.dtype.is_integer() and _NAMES_GENES(first.name)
    )
    values = frame[:, 1 if is_named else 0 :].select(pl.selectors.numeric())
    if not values.width:
        raise origin.error("no column holds numbers. It needs a column for each sample.")
    names = first.cast(pl.String).fill_null("").to_list() if is_named else []
    features, _, notes = unique_names(names, len(frame))
    if others := [name for name in frame.columns[1:] if name not in values.schema]:
        notes.append(f"These columns are not samples: {some_names(others)}.")
    labels, numbers = pl.DataFrame({"sample": values.columns}), 1 + np.arange(values.width)
    data = values.cast(pl.Float64).to_numpy().T
    return Measured(Samples(data, tuple(features), labels, numbers), origin, group, tuple(notes))


def _without_row_numbers(table: Any) -> Any:
    """Filtering or sorting leaves a pandas frame an index of numbers, which are not names."""
    if is_instance(table, "pandas", "DataFrame") and table.shape[1]:
        is_numbered = table.index.name is None and table.index.dtype.kind in "iu"
        if is_numbered and table.dtypes.iloc[0].kind == "O":
            return table.reset_index(drop=True)
    return table


def _as_numbers(column: pl.Series, genes: pl.Series, origin: Origin) -> pl.Series:
    """One odd cell makes a frame's column text, and its sample must not be lost for that."""
    if column.dtype != pl.String or re.fullmatch(r"(?i)chr(om(osome)?)?", column.name):
        return column
    values, is_text = read_numbers(column.fill_null(""), ".")
    if np.count_nonzero(~np.isnan(values)) <= np.count_nonzero(is_text):
        return column
    for row in np.flatnonzero(is_text)[:1].tolist():
        raise origin.error(
            f"{quoted(str(genes[row]))} is {quoted(column[row])}, which is not a number. Correct"
            " it, or drop the column if it is not a sample.",
            column=column.name,
        )
    return pl.Series(column.name, values)


def _as_polars(frame: Any, index_name: str) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame):
        return frame
    if not is_instance(frame, "pandas", "DataFrame"):
        raise InputError(f"Give a path, or a pandas or Polars frame, not {type(frame).__name__}.")
    columns = [
        column.to_numpy() if column.dtype.kind in "iuf" else column for _, column in frame.items()
    ]
    names = list(map(str, frame.columns))
    if not is_instance(frame.index, "pandas", "RangeIndex"):
        columns, names = [frame.index.map(str), *columns], [frame.index.name or index_name, *names]
    names = unique_names(list(map(str, names)), len(names))[0]
    return pl.DataFrame(list(map(as_labels, columns, names)))
