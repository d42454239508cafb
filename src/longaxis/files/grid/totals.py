"""Taking out the rows that sum up other rows.

A name alone seldom settles it: Total is a company, Average a rating and Max a person. Such a row
must also stand where summaries stand, or add up.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from longaxis.files.grid.block import Block, Tally
from longaxis.files.grid.cells import Floats, Mask, matching
from longaxis.files.grid.footer import (
    LONGEST_FOOTER,
    SUM,
    SURE,
    Footer,
    is_count,
    is_sum,
    is_sure,
    is_whole,
    row_names,
)

TOTALS = "of totals, other statistics or notes (else use --keep-totals)"

_MENTION = rf"(?i)(^|\s)({SURE}|{SUM})([\s:：.(]|$)"
_LAST_ROWS_ADDED_UP = 3


def without_totals(blocks: Iterable[Block], skipped: Tally) -> Iterator[Block]:
    sieve = _Sieve()
    for block, is_last in _with_ending(blocks):
        with np.errstate(all="ignore"):
            is_total = sieve.find(block, is_last)
        skipped.add(TOTALS, block.lines[is_total])
        yield block.where(~is_total)


def _with_ending(blocks: Iterable[Block]) -> Iterator[tuple[Block, bool]]:
    """Each block, and whether it is the last. The last holds the whole footer."""
    held = None
    for block in blocks:
        if held is None:
            held = block
        elif len(block) < LONGEST_FOOTER and block.progress == 1:
            held = Block.joined([held, block])
        else:
            yield held, False
            held = block
    if held is not None:
        yield held, True


class _Sieve:
    """Keeps the sums of the samples so far, and of those since the last subtotal."""

    def __init__(self) -> None:
        self.count = self.count_in_group = self.false_alarms = 0
        self.sums: Floats = np.zeros(1)
        self.sums_in_group: Floats = np.zeros(1)

    def find(self, block: Block, is_last: bool) -> Mask:
        rows, is_only = len(block), is_last and not self.count
        footer = Footer.of(block) if is_last else Footer(rows, rows, rows, rows)
        is_total = np.arange(rows) >= footer.notes
        start = min(footer.named - 1, footer.nameless, footer.end - _LAST_ROWS_ADDED_UP)
        closing = (np.arange(rows) >= start) & is_last
        mentions = _mentions_a_total(block)
        suspects = np.flatnonzero((closing | mentions)[: footer.end]).tolist()
        names = row_names(block).gather(suspects) if suspects else ()
        done = 0
        for row, name in zip(suspects, names, strict=True):
            values, is_closing = block.values[row], bool(closing[row])
            if self.is_a_category and not (is_closing or is_sure(name)):
                continue
            self._add(block.values[done:row])
            follows_one = bool(row and is_total[row - 1])
            found = is_closing and self._closes(name, values, row, footer, follows_one)
            if not found and (row >= footer.named or mentions[row]):
                found = self._is_as_named(name, values, at_the_end=row >= footer.named)
                self.false_alarms += not found
            is_total[row], done = found, row + found
            if found:
                self.count_in_group, self.sums_in_group = 0, np.zeros(1)
        if not is_last:
            self._add(block.values[done:])
        elif is_only and rows and not is_total[0]:
            # Yearbooks put the whole country above its provinces.
            below = _Sieve()
            below._add(block.values[1:][~is_total[1:]])
            is_total[0] = below._is_the_sum(block.values[0], fewest=8)
        return is_total

    def _add(self, values: Floats) -> None:
        sums = values.sum(axis=0)
        if np.isnan(sums).any():
            sums = np.nansum(values, axis=0)
        self.sums, self.sums_in_group = self.sums + sums, self.sums_in_group + sums
        self.count += len(values)
        self.count_in_group += len(values)

    @property
    def is_a_category(self) -> bool:
        """Whether so many rows named Total have failed to add up that the next would by chance."""
        return self.false_alarms > 2

    def _closes(
        self, name: str, values: Floats, row: int, footer: Footer, follows_one: bool
    ) -> bool:
        """Whether one of the last rows is a summary, going by its place and its numbers."""
        is_nameless = row >= footer.nameless
        if footer.named <= min(row, footer.end - 2) or (is_nameless and follows_one):
            return True
        may_be_the_mean = is_nameless or is_whole(name) or (follows_one and not name)
        return bool(
            self._is_the_sum(values)
            or (may_be_the_mean and self._is_the_mean(values))
            or (is_nameless and self.count > 2 and _agreement(values, self.sums) == 1)
            or (is_count(name) and _agreement(values, np.array([self.count])) == 1)
        )

    def _is_as_named(self, name: str, values: Floats, at_the_end: bool) -> bool:
        is_at_an_edge = (at_the_end or self.count == 0) and not self.is_a_category
        enough = 0.5 if self.count_in_group > 1 else 0.99
        return bool(
            is_sure(name)
            or (is_sum(name) and is_at_an_edge)
            or (at_the_end and self._is_the_mean(values))
            or (self.count > 1 and _agreement(values, self.sums) > 0.5)
            or _agreement(values, self.sums_in_group) > enough
        )

    def _is_the_sum(self, values: Floats, fewest: int = 3) -> bool:
        """With no name to go by, small counts could add up by chance. Rates never add up."""
        if self.count < fewest:
            return False
        agrees = np.isclose(values, self.sums, rtol=2e-3, atol=0)
        if _agreement(values, self.sums) == 1:
            return bool(np.count_nonzero(agrees & (np.abs(values) > 2)) >= 2)
        is_telling = agrees & (np.abs(values) > 1000)
        return bool(self.count >= 8 and is_telling.sum() >= max(2, len(values) / 3))

    def _is_the_mean(self, values: Floats) -> bool:
        mean = self.sums / max(self.count, 1)
        shown = (mean, mean.round(1), mean.round(2))
        return self.count > 1 and max(_agreement(values, form) for form in shown) > 0.5


def _agreement(values: Floats, expected: Floats) -> float:
    """The share of a row's non-zero values that are as expected, give or take their rounding."""
    telling = np.isfinite(values) & ((values != 0) | (expected != 0))
    agrees = np.isclose(values, expected, rtol=2e-3, atol=0)[telling]
    return float(agrees.mean()) if len(agrees) else 0.0


def _mentions_a_total(block: Block) -> Mask:
    found = np.zeros(len(block), bool)
    for column in block.labels:
        if column.dtype == pl.String:
            found |= matching(column, _MENTION)
    return found
