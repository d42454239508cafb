"""CSV, TSV and aligned text."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from longaxis.files.containers import Container
from longaxis.files.formats.decoding import Lines
from longaxis.files.formats.dialect import SEPARATORS, find_dialect, unclosed_quote
from longaxis.files.formats.plain_rows import read_plain
from longaxis.files.grid.block import Block
from longaxis.files.grid.cells import MOST_SAMPLE_ROWS, Cells
from longaxis.files.grid.header import find_layout
from longaxis.files.grid.layout import Layout
from longaxis.files.grid.numbers import MARK_NAMES, NumberStyle
from longaxis.files.grid.rows import RowReader
from longaxis.files.options import TableOptions

Item = TypeVar("Item")
Result = TypeVar("Result")

_SAMPLE_BYTES = 1 << 19
_LINE_END = re.compile(rb"\r\n?|\n")


class DelimitedText:
    def __init__(self, container: Container, options: TableOptions) -> None:
        self.origin = container.origin
        self.style = NumberStyle(self.origin, options.decimal, options.na)
        self.lines = Lines(container, options.encoding, self.style.notes)
        self.options = options
        self.start = self._first_lines()
        self.dialect = find_dialect(self.start, options.separator)
        if cells := self.start.count(self.dialect.separator.encode()):
            self.lines.bytes_a_cell = len(self.start) / cells
        self.style.separator = self.dialect.separator

    def describe(self) -> str:
        separator = " " if self.dialect.wide_gaps else self.dialect.separator
        parts = [f"text separated by {SEPARATORS.get(separator, repr(separator))}"]
        if self.style.mark == ",":
            parts.append(f"decimal {MARK_NAMES[self.style.mark]}")
        if self.lines.encoding:
            parts.append(self.lines.encoding.replace("_", "-"))
        return ", ".join(parts)

    def _first_lines(self) -> bytes:
        """Enough lines to guess from, with a few of full length however long the preamble."""
        lines: list[bytes] = []
        size = longest = long_lines = 0
        with closing(self._chunks_from(self.options.skip + 1)) as chunks:
            for line in (line for chunk, _ in chunks for line in chunk.splitlines(keepends=True)):
                lines.append(line)
                size += len(line)
                if len(line) > 2 * longest:
                    longest, long_lines = len(line), 0
                long_lines += 1
                if len(lines) == MOST_SAMPLE_ROWS or (size > _SAMPLE_BYTES and long_lines >= 8):
                    break
        return b"".join(lines)

    @property
    def layout(self) -> Layout:
        cells, unfinished, line = self.dialect.split(self.start, self.options.skip + 1, self.origin)
        if unfinished and len(cells) < 3:
            raise unclosed_quote(self.origin, line)
        return find_layout(cells, self.options, self.origin)

    def cells(self) -> Cells:
        """The whole file at once."""
        text = b"".join(chunk for chunk, _ in self.lines.chunks())
        cells, unfinished, line = self.dialect.split(text, 1, self.origin)
        if unfinished:
            raise unclosed_quote(self.origin, line)
        return cells

    def blocks(self, reader: RowReader) -> Iterator[Block]:
        line, unfinished = reader.layout.first_line, b""
        with closing(self._chunks_from(line)) as chunks:
            attempts = _ahead(lambda chunk: read_plain(chunk[0], self.dialect, reader), chunks)
            for (chunk, progress), plain in attempts:
                if plain is None or unfinished:
                    text = unfinished + chunk
                    cells, unfinished, line = self.dialect.split(text, line, self.origin)
                    yield reader.read(cells, progress)
                else:
                    yield replace(plain, lines=line + plain.lines, progress=progress)
                    line += len(plain)
        if unfinished:
            raise unclosed_quote(self.origin, line)

    def _chunks_from(self, line: int) -> Generator[tuple[bytes, float]]:
        to_skip = line - 1
        with closing(self.lines.chunks()) as chunks:
            for chunk, progress in chunks:
                ends = [end.end() for end in islice(_LINE_END.finditer(chunk), to_skip)]
                to_skip -= len(ends)
                if rest := chunk[ends[-1] :] if ends else chunk:
                    yield rest, progress


def _ahead(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result]]:
    """Each item with its result. The next two are worked on while the caller uses this one."""
    with ThreadPoolExecutor(2) as workers:
        started: deque[tuple[Item, Future[Result]]] = deque()
        for item in items:
            started.append((item, workers.submit(work, item)))
            if len(started) > 2:
                first, result = started.popleft()
                yield first, result.result()
        for item, result in started:
            yield item, result.result()
