"""From a table and a sample sheet to a fit, beside its rows and their labels."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from longaxis.cli.analysis import analysed
from longaxis.cli.terminal import progress, tell, tell_notes
from longaxis.files.names import tidy_name
from longaxis.files.options import TableOptions
from longaxis.machine import working_bytes
from longaxis.model import Model
from longaxis.present.rows.samples import Samples
from longaxis.present.rows.sheet import Sheet
from longaxis.present.words.catalogue import Words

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
    group = tidy_name(options.group or "") or None
    if sheet and group in sheet.labels.columns:
        options = replace(options, group=None)
    with analysed(file, options, **settings) as (table, model):
        with progress("Labelling", table):
            samples = Samples.of_table(table, working_bytes() / _BYTES_FOR_A_CELL)
        if options.group is not None:
            group = next((name for name, why in table.labels.items() if why == "--group"), None)
        notes = table.notes()
        if sheet:
            samples, unmatched = sheet.joined(samples, words)
            notes += unmatched
        for line in table.columns():
            tell(line)
        tell_notes(notes)
        account = [f"{file.name}: {table.describe()}", *table.columns(), *notes, *model.notes]
        yield Labelled(model, samples, group, account)
