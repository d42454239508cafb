"""What stands under a table: statistics, scratch sums and notes."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block

LONGEST_FOOTER = 32
NOTE = r"(?i)^\s*(notes?|sources?|quelle|注释?|备注|说明|(资料|数据)?来源)\s*[:：]"

SURE = (
    "grand total|sub-?total|totals|mean|summe|gesamt|gesamtergebnis|mittelwert|moyenne"
    "|合计|总计|小计|总和|汇总|合計|總計|平均|平均值|平均分|均值|标准差"
)
SUM = "total|totale|totaal|sum|somme|suma|итого"
_OTHER = (
    r"average|avg|median|min|max|minimum|maximum|s\.?d|std|st(d|andard)?\.? ?(dev|deviation|error)"
    "|variance|count|最大值|最小值|最高分|最低分|中位数|方差"
)
_WHOLE, _COUNT = "all|overall|总体", "n|样本量"
# SE is also Sweden, so these count only after a word that is surer.
_WEAK = rf"{_WHOLE}|{_COUNT}|se|sem|cv|var|range|iqr|q[13]|share|percent(age)?|\D*%\D*|占比"

is_sure, is_sum, is_whole, is_count, _is_other, _is_weak = (
    re.compile(rf"(?i)\s*({words})\s*[:：.]?\s*").fullmatch
    for words in (SURE, SUM, _WHOLE, _COUNT, _OTHER, _WEAK)
)


def names_a_statistic(text: str) -> bool:
    return bool(is_sure(text) or is_sum(text) or _is_other(text))


def row_names(block: Block) -> pl.Series:
    """Each row's first label that is text, and not blank."""
    if pl.String not in block.labels.dtypes:
        return pl.repeat("", len(block), eager=True)
    name = pl.coalesce(pl.col(pl.String).replace("", None), pl.lit(""))
    return block.labels.select(name).to_series()


class Footer(NamedTuple):
    """Where each kind of closing rows starts in a table's last block. Any may have no rows."""

    named: int
    """Rows named after statistics. They run to `end`."""
    nameless: int
    """Rows without a label, under rows that have one. They run to `end`."""
    end: int
    """Rows with no value at all, and then the notes."""
    notes: int

    @classmethod
    def of(cls, block: Block) -> "Footer":
        names = row_names(block)
        end = notes = _start_of_notes(block, names)
        while end > max(notes - LONGEST_FOOTER, 1) and np.isnan(block.values[end - 1]).all():
            end -= 1
        return cls(_start_of_named(names[:end]), _start_of_nameless(block[:end]), end, notes)


def _start_of_notes(block: Block, names: pl.Series) -> int:
    """Rows that are mostly gaps, and are set off by an empty line or start with `Source:`."""
    start, lines = len(block), block.lines
    for row in range(len(block) - 1, max(len(block) - LONGEST_FOOTER, 1), -1):
        if np.isnan(block.values[row]).mean() <= 0.5:
            break
        is_set_off = lines[row] - lines[row - 1] > 1 == lines[row - 1] - lines[row - 2]
        if is_set_off or re.search(NOTE, names[row]):
            start = row
    return start


def _start_of_named(names: pl.Series) -> int:
    names = names.str.strip_chars().str.to_lowercase()
    run: list[str] = []
    for name in names.tail(LONGEST_FOOTER).reverse():
        if not (names_a_statistic(name) or _is_weak(name)):
            break
        run.insert(0, name)
    # A word that recurs is a category, and a Max without a Min is a person.
    while run and (
        _is_weak(run[0])
        or ((names == run[0]).sum() > 1 and not is_sum(run[0]))
        or (run[0] in ("min", "max") and not {"min", "max"} <= set(run))
    ):
        del run[0]
    return len(names) - len(run)


def _start_of_nameless(block: Block) -> int:
    is_labelled = [any(row) for row in block.labels.tail(LONGEST_FOOTER).iter_rows()]
    count = is_labelled[::-1].index(True) if any(is_labelled) else 0
    # A column of remarks is blank in most rows, so its blanks say nothing.
    return len(block) - count * all(is_labelled[: len(is_labelled) - count][-3:])
