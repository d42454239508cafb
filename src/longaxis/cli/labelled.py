"""From a table and a sample sheet to a fit, beside its rows and their labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from longaxis.cli.analysis import analysed
from longaxis.cli.terminal import progress, tell, tell_notes
from longaxis.files.options import TableOptions
from longaxis.fitted.describe import notes_beyond_gaps
from longaxis.fitted.model import Model
from longaxis.machine import working_bytes
from longaxis.present.rows.samples import Samples
from longaxis.present.rows.sheet import Sheet
from longaxis.present.words.catalogue import Words
from longaxis.uses.labelling import Measured, beside

# A table is held if it takes a quarter of the working memory. Else each statistic reads it again.
_BYTES_FOR_A_CELL = 4 * 8


class Labelled(NamedTuple):
    model: Model
    samples: Samples
    group: str | None
    notes: list[str]


@contextmanager
def labelled(
    file: Path, sample_sheet: Path | None, options: TableOptions, words: Words, **settings: Any
) -> Iterator[Labelled]:
    sheet = Sheet.read(sample_sheet) if sample_sheet else None
    with analysed(file, beside(sheet, options), **settings) as (table, model):
        with progress("Labelling", table):
            measured = Measured.of(table, options.group, working_bytes() / _BYTES_FOR_A_CELL)
        samples, group, unmatched = measured.joined(sheet, words)
        notes = [*measured.notes, *unmatched, *notes_beyond_gaps(model)]
        for line in table.columns():
            tell(line)
        tell_notes(notes)
        account = [f"{file.name}: {table.describe()}", *table.columns(), *notes]
        yield Labelled(model, samples, group, account)
