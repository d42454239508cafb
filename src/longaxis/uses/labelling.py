"""A table's samples beside a sample sheet, either of which may hold the column to group by."""

import math
from dataclasses import replace
from typing import NamedTuple

from longaxis.files.names import ColumnFinder, tidy_name
from longaxis.files.options import TableOptions
from longaxis.files.tables.table import Table
from longaxis.files.wording import Origin
from longaxis.present.rows.samples import Samples
from longaxis.present.rows.sheet import Sheet
from longaxis.present.words.catalogue import Words


def beside(sheet: Sheet | None, options: TableOptions) -> TableOptions:
    """The options to open the table with: it is not asked for a group that is the sheet's."""
    if sheet and (options.transpose or tidy_name(options.group or "") in sheet.labels.columns):
        return replace(options, group=None)
    return options


class Measured(NamedTuple):
    """A table as it was read, with a row for each sample."""

    samples: Samples
    origin: Origin
    group: str | None = None
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(table: Table, group: str | None, held_cells: float = math.inf) -> "Measured":
        samples = Samples.of_table(table, held_cells)
        group = next((name for name, why in table.labels.items() if why == "--group"), group)
        return Measured(samples, table.origin, group, tuple(table.notes()))

    def joined(self, sheet: Sheet | None, words: Words) -> tuple[Samples, str | None, list[str]]:
        """The samples with any sheet's labels, the one to group by, and notes on the match."""
        samples, notes = sheet.joined(self.samples, words) if sheet else (self.samples, [])
        if not self.group:
            return samples, None, notes
        names, origin = samples.labels.columns, sheet.origin if sheet else self.origin
        return samples, names[ColumnFinder(names, origin).one(self.group, "--group")], notes
