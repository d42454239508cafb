"""From the lines of a log to a sparse matrix, with a row a customer and a column an item."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from longaxis.files.grid.cells import Floats, Indices, Mask, matching
from longaxis.files.grid.footer import SUM, SURE
from longaxis.uses.baskets.reading import Log

# How programs write nothing. The case matters: Nan is a name.
_BLANK = ("", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N")
_NEARLY_ALL = 0.9
_OTHER_UNIT = 1000
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Purchases:
    customers: pl.Series
    """Ids as they came, in order of first appearance. So are the `items`."""
    items: pl.Series
    amounts: csr_array
    """How much each customer kept of each item, after refunds."""
    counts: Indices
    """How many lines of purchase that comes from, for each customer."""
    oddities: dict[str, int]
    """How many lines there are of each kind that is not a plain purchase."""

    @staticmethod
    def of(log: Log) -> "Purchases":
        customers, rows = _coded(log.columns["customer"], log)
        items, columns = _coded(log.columns["item"], log)
        values, is_used, oddities = log.values(), np.ones(len(rows), bool), {}
        _refuse_merged_cells(rows, len(customers), log)
        is_total, is_customer = _totals(customers, rows, items, columns)
        unusable = {
            "total": is_total,
            "no_customer": rows < 0,
            "no_item": columns < 0,
            "no_value": np.isnan(values),
            "zero": values == 0,
        }
        for kind, lines in unusable.items():
            oddities[kind] = int(np.count_nonzero(lines & is_used))
            is_used &= ~lines
        rows, columns, values = rows[is_used], columns[is_used], values[is_used]
        if not (values > 0).any():
            raise log.origin.error(
                "no line has a customer, an item and a value above zero. Check the columns that"
                " were named; purchases must be positive, and refunds negative."
            )
        if 2 * (refunds := np.count_nonzero(values < 0)) > len(values):
            raise log.origin.error(
                f"{refunds:,} of {len(values):,} values are negative, which means a refund. If"
                " spending is negative here, as on a bank statement, reverse the signs.",
                column=log.columns["value"].name,
            )
        values, oddities["other_unit"] = _in_one_unit(values)
        oddities["refunds"] = int(refunds)

        def added_up(values: Floats) -> csr_array:
            return csr_array((values, (rows, columns)), (len(customers), len(items)))

        amounts, lines = added_up(values), added_up(np.sign(values))
        if oddities["refunds"]:
            # A refund may be of a purchase from before the log, and 0.1 + 0.2 - 0.3 is not 0.
            amounts.data[amounts.data <= _ROUNDING * added_up(np.abs(values)).data] = 0
            lines.data = np.maximum(lines.data, 1) * (amounts.data > 0)
            amounts.eliminate_zeros()
        bought = np.flatnonzero(np.bincount(amounts.indices))
        counts, oddities = lines.sum(axis=1).astype(int), {k: n for k, n in oddities.items() if n}
        customers, counts = customers.filter(is_customer), counts[is_customer]
        amounts, items = amounts[is_customer][:, bought], items.gather(bought)
        return Purchases(customers, items, amounts, counts, oddities)


def _refuse_merged_cells(rows: Indices, customers: int, log: Log) -> None:
    """A sheet may name a customer only on the first of their lines."""
    if rows[0] >= 0 and np.count_nonzero(rows >= 0) == customers < len(rows) / 2:
        raise log.origin.error(
            "each customer is named once, and most lines have none, as with merged cells. Fill"
            " the column down, so that every line says who bought.",
            column=log.columns["customer"].name,
        )


def _totals(
    customers: pl.Series, rows: Indices, items: pl.Series, columns: Indices
) -> tuple[Mask, Mask]:
    """Which lines add up others, and which of the customers are more than such a line's label.

    Total is also a cereal and Suma a name, so the word alone is not enough: as an item, nearly
    everyone must have it; as a customer, it must have no item.
    """
    is_total_item = _named(items, f"^({SURE})$")
    for item in np.flatnonzero(_named(items, f"^({SUM})$")):
        buyers = np.unique(rows[columns == item])
        is_total_item[item] = (
            len(buyers) > _NEARLY_ALL * len(customers)
            or np.append(_named(customers, f"^({SURE}|{SUM})$"), True)[buyers].all()
        )
    # A code of -1 picks what is appended.
    has_item = np.append(~is_total_item, False)[columns]
    is_label = _named(customers, f"(^| )({SURE}|{SUM})$")
    if is_label.any():
        is_label &= ~np.isin(np.arange(len(customers)), rows[has_item])
    return np.append(is_total_item, False)[columns] | np.append(is_label, False)[rows], ~is_label


def _named(ids: pl.Series, pattern: str) -> Mask:
    return matching(ids.cast(pl.String).str.strip_chars(" :："), f"(?i){pattern}").copy()


def _coded(column: pl.Series, log: Log) -> tuple[pl.Series, Indices]:
    """The distinct ids, and each line's place among them or -1. Spacing makes no difference."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise log.origin.error("it should hold text or numbers.", column=column.name)
    if column.dtype in (pl.Categorical, pl.Enum):
        column = column.cast(pl.String)
    spellings = column.drop_nulls().unique(maintain_order=True)
    keys = spellings.cast(pl.String).str.strip_chars().str.replace_all(r"\s+", " ")
    keys = keys.str.normalize("NFC")
    is_filled = ~keys.is_in([*_BLANK, *log.style.na])
    spellings, keys = spellings.filter(is_filled), keys.filter(is_filled)
    is_first = keys.is_first_distinct()
    if not len(keys):
        raise log.origin.error("it is blank on every line. Name another.", column=column.name)
    places = keys.replace_strict(keys.filter(is_first), np.arange(keys.n_unique()))
    codes = column.replace_strict(spellings, places, default=-1, return_dtype=pl.Int32)
    return spellings.filter(is_first), codes.to_numpy()


def _in_one_unit(values: Floats) -> tuple[Floats, int]:
    """Millilitres of fuel among pieces of fruit would be all that a basket holds.

    So if lines a thousand times the usual one outweigh all others, each counts as a usual one.
    """
    sizes = np.abs(values)
    usual = np.median(sizes)
    is_huge = sizes > _OTHER_UNIT * usual
    if 2 * sizes[is_huge].sum() <= sizes.sum():
        return values, 0
    return np.where(is_huge, np.sign(values) * usual, values), int(is_huge.sum())
