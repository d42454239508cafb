"""A sample sheet: a second table, whose columns label the first one's rows."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from longaxis.files.grid.identifiers import ID_NAME, is_a_row_index
from longaxis.files.names import without_repeats
from longaxis.files.tables.labels import read_labels
from longaxis.files.wording import Origin, quoted, some_names
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words


class Sheet(NamedTuple):
    labels: pl.DataFrame
    origin: Origin

    @staticmethod
    def read(path: Path) -> "Sheet":
        return Sheet(*read_labels(path))

    def joined(self, samples: Samples, words: Words) -> tuple[Samples, list[str]]:
        """The samples with this sheet's labels, and a note of any that it lacks."""
        if self._names_the_columns(samples):
            raise self.origin.error(
                "its ids are the names of the data's columns. If a column is a sample, add"
                " --transpose."
            )
        if samples.id is None:
            raise self.origin.error(
                "it is matched to the data by id, and no column of the data names each row once."
                " Say which column does with --id."
            )
        ids = _tidy(samples.labels[samples.id])
        key = self._key(ids, samples.id)
        sheet = self.labels.with_columns(_tidy(self.labels[key])).drop_nulls(key).unique()
        if len(repeated := sheet[key].filter(sheet[key].is_duplicated()).unique().sort()):
            raise self.origin.error(
                f"{some_names(repeated.to_list())} has more than one row, and they differ."
                " Keep one row for each id.",
                column=key,
            )
        added = ids.to_frame(key).join(sheet, key, "left", maintain_order="left").drop(key)
        codes = [name for name in added.columns if _is_a_code(self.labels[name])]
        # The sheet's columns keep their names, since --group may be asking for one.
        own = without_repeats([*added.columns, *samples.labels.columns])[added.width :]
        renamed = dict(zip(samples.labels.columns, own, strict=True))
        joined = replace(
            samples,
            labels=samples.labels.rename(renamed).hstack(added),
            chosen_id=renamed[samples.id],
            codes=(*(renamed[name] for name in samples.codes), *codes),
        )
        absent = ids.filter(~ids.is_in(sheet[key].implode()).fill_null(False)).fill_null("")
        names = words.listed(absent.head(6), total=len(absent))
        note = words("report.not_in_sheet", count=len(absent), name=self.origin.name, rows=names)
        return joined, [note] if len(absent) else []

    def _names_the_columns(self, samples: Samples) -> bool:
        """Whether most of the data's columns are in this sheet, and none of its rows."""
        names = _tidy(pl.Series(map(str, samples.features or ()), dtype=pl.String))
        ids = _tidy(samples.labels[samples.id]) if samples.id else names.clear()
        return 2 * max(self._matches(names).values()) > len(names) and not any(
            self._matches(ids).values()
        )

    def _matches(self, ids: pl.Series) -> dict[str, int]:
        """How many of the ids each column holds."""
        return {c.name: int(ids.is_in(_tidy(c).implode()).sum()) for c in self.labels}

    def _key(self, ids: pl.Series, id_name: str) -> str:
        """The column that holds most of the data's ids; of equals, one that is named like them."""
        found = self._matches(ids)
        key = max(found, key=lambda name: (found[name], name == id_name))
        if not found[key]:
            raise self.origin.error(
                f"none of its columns holds the data's ids ({quoted(id_name)}:"
                f" {some_names(ids.drop_nulls().head(3).to_list())}). Spell them the same way in"
                " both files, or choose the data's id column with --id."
            )
        if key in ids:
            raise self.origin.error(
                f"its header is the row of the sample {quoted(key)}. Add a first line with a name"
                " for every column, the ids' included."
            )
        return key


def _tidy(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.String).str.strip_chars().str.normalize("NFC").replace("", None)


def _is_a_code(label: pl.Series) -> bool:
    numbers = label.cast(pl.String).cast(pl.Float64, strict=False).to_numpy()
    is_named_so = pl.Series([label.name]).str.contains(ID_NAME).item() and label.is_unique().all()
    return bool(is_named_so or is_a_row_index(np.sort(numbers)))
