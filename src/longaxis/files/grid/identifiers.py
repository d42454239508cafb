"""Telling identifiers from measurements, when both are written in digits."""

import numpy as np
import polars as pl

from longaxis.files.grid.cells import Cells, Floats, Mask, matching

ID_NAME = (
    r"(?i:(^|[ _.-])(id|uid|uuid)$|^id[ _.-]|^unnamed: 0|^__index_level_|^row.?names?$"
    r"|^(user|sample|subject|patient|student|customer|gene|passenger)id$)"
    r"|[a-z]I[Dd]$|(学|编|序|工|卡|账|单|证|考|座|批|样本|样品|手机)号|编码$|代码$"
)
_CODE_NAME = (
    r"(?i)(^|[ _.-])(zip|zipcode|postcode|code|phone|date|timestamp|isbn|sku|barcode)$"
    r"|日期|电话|邮编"
)
# These are also the names of measurements (NO is a gas), so the values must be all different too.
_COUNTER_NAME = (
    r"(?i)^(#|index|idx|row|key|obs|case|record|sample|subject|patient|participant|student|serial"
    r"|respondent|pid|seqn|(subj|resp|case|cust|emp|order|record|item|product|row)id"
    r"|no\.?|nr\.?|number|样本|样品)$|[ _.-](no|nr)\.?$"
    r"|^(row|case|record|sample|subject|patient|student|serial|roll).?(number|num|no)$"
)


def find_identifiers(
    names: pl.Series, cells: Cells, values: Floats, first_is_unnamed: bool
) -> dict[int, str]:
    """The columns whose numbers name a row rather than measure it, each with the evidence."""
    found = {0: "row names"} if first_is_unnamed else {}
    found |= dict.fromkeys(names.str.to_lowercase().eq("id").arg_true(), "named as an id")

    whole = np.flatnonzero(~(np.isinf(values) | (values > np.floor(values))).any(axis=0))
    numbers, whole_names = values[:, whole], names.gather(whole)
    all_differ = (np.diff(np.sort(numbers, axis=0), axis=0) != 0).all(axis=0)
    text = cells.take(whole)

    def any_cell(pattern: str) -> Mask:
        return np.asarray(matching(text, pattern).reshape(numbers.shape).any(axis=0))

    evidence = {
        "named as an id": matching(whole_names, ID_NAME)
        | (matching(whole_names, _COUNTER_NAME) & all_differ),
        "named as a code or date": matching(whole_names, _CODE_NAME),
        "dates": _are_dates(numbers),
        "leading zeros": any_cell(r"^ *0[0-9]+ *$"),
        "too many digits for a measurement": any_cell(r"^ *[0-9]{17,} *$") & all_differ,
    }
    for reason, holds in evidence.items():
        for column in whole[holds].tolist():
            found.setdefault(column, reason)
    # A short count, or one of two columns, is more likely the x of a small example.
    if len(values) >= 10 and values.shape[1] > 2 and _counts_up(values[:, 0]):
        found.setdefault(0, "counts the rows")
    return found


def _are_dates(numbers: Floats) -> Mask:
    """The columns with three values or more, all like 20240131."""
    year, month, day = numbers // 10_000, numbers // 100 % 100, numbers % 100
    fits = (year >= 1900) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return np.asarray((fits | np.isnan(numbers)).all(axis=0) & (fits.sum(axis=0) > 2))


def _counts_up(column: Floats) -> bool:
    """From any start, as serial numbers and years do."""
    numbers = column[~np.isnan(column)]
    return len(numbers) > 1 and bool(numbers[0].is_integer() and (np.diff(numbers) == 1).all())


def is_a_row_index(column: Floats) -> bool:
    numbers = column[~np.isnan(column)]
    return len(numbers) > 0 and any((numbers == np.arange(len(numbers)) + k).all() for k in (0, 1))
