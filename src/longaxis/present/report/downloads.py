"""The tables that the report carries as files."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from longaxis.blocks.block import Array
from longaxis.files.output.writers import labelled, writer_for
from longaxis.present.pages.document import Block, Download, Text
from longaxis.present.report.subject import Subject
from longaxis.present.words.naming import feature_names, leading_columns

_MOST_CELLS = 225_000  # In one table, so that the report stays small enough to send.
_LABEL_BYTES = 900_000


def downloads(s: Subject) -> Iterator[Block]:
    t, model, names = s.words, s.model, s.study.model.component_names
    rows = np.arange(len(s.samples)) if len(s.samples) * len(names) <= _MOST_CELLS else s.shown
    count = max(len(names), min(s.kept, _MOST_CELLS // len(rows)))
    study = s.first(count)
    scores = labelled(_row_labels(s, rows), study.scores[rows], study.model.component_names)
    yield csv_download("scores", t("report.file_scores", rows=len(rows), count=count), scores)

    # A very wide table has room for one of these, which the other is a rescaling of.
    columns = leading_columns(s.study.model.components, _MOST_CELLS // len(names))
    features = pl.DataFrame({"feature": pl.Series(feature_names(model)).gather(columns)})
    tables = {"loadings": s.study.model.components.T, "correlations": s.correlations}
    for name in list(tables)[: 1 if 2 * len(columns) * len(names) > _MOST_CELLS else 2]:
        description = t(f"report.file_{name}", columns=len(columns), count=len(names))
        yield csv_download(name, description, labelled(features, tables[name][columns], names))

    shares = model.explained_variance_ratio
    variance = np.column_stack([model.explained_variance, shares, shares.cumsum()])
    components = pl.DataFrame({"component": model.component_names})
    table = labelled(components, variance, ["variance", "share", "cumulative"])
    yield csv_download("variance", t("report.file_variance"), table)

    if len(worst := s.unusual[: len(s.shown) // 2 + 50]):
        found = s.outliers._replace(t2=s.outliers.t2[worst], spe=s.outliers.spe[worst])
        values = np.column_stack([found.t2, found.spe, found.excess])
        table = labelled(_row_labels(s, worst), values, ["t2", "spe", "times_the_limit"])
        yield csv_download("unusual", t("report.file_unusual", count=len(worst)), table)
    if len(rows) < len(s.samples) or len(columns) < model.n_features or len(names) < s.kept:
        # `longaxis fit` would skip the preparation, and give other numbers.
        yield Text(
            t("genes.for_everything" if s.preparation else "report.for_everything"), style="small"
        )


def _row_labels(s: Subject, rows: Array) -> pl.DataFrame:
    """The id, or else the row's number; and as many other labels as there is room for."""
    labels, id = s.samples.labels, s.samples.id
    chosen, size = {"row": pl.Series(s.samples.numbers[rows])}, 0
    for name in sorted(labels.columns, key=lambda name: name != id):
        column = labels[name].gather(rows)
        length = len(rows) + int(column.cast(pl.String).str.len_bytes().sum())
        if size + length <= min(_LABEL_BYTES, 100_000 + 45 * len(rows)):
            chosen[name], size = column, size + length
    return pl.DataFrame(chosen).drop(["row"] if id in chosen and id != "row" else [])


def csv_download(name: str, description: str, table: pl.DataFrame) -> Download:
    file = io.BytesIO()
    rounded = table.with_columns(pl.selectors.float().round_sig_figs(7))
    writer_for(Path(f"{name}.csv"))([rounded], file)
    content = file.getvalue()
    # Without this mark, Excel misreads anything but ASCII.
    return Download(f"{name}.csv", description, b"\xef\xbb\xbf" * (not content.isascii()) + content)
