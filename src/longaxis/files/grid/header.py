"""Finding the header and the first row of data among a table's first rows."""

import re

import numpy as np

from longaxis.files.grid.cells import Cells, Floats, Mask, matching
from longaxis.files.grid.identifiers import ID_NAME, is_a_row_index
from longaxis.files.grid.layout import Layout, Sample
from longaxis.files.names import unique_names
from longaxis.files.options import MAX_COLUMNS, TableOptions
from longaxis.files.wording import Origin, quoted
from longaxis.text import abridged, counted

_COMMENT = r"^\s*[#%]"
_DASHES = "[-–—]+"
_UNIT = r"(?i)^([(\[（{].*|.*[/%°].*|-|[kcmnµμu]?[mgls]|h|min|units?|years?|days?)$"


def find_layout(head: Cells, options: TableOptions, origin: Origin) -> Layout:
    if not matching(head.take(np.arange(min(head.counts.max(initial=1), 100))), r"\S").any():
        if options.skip:
            raise origin.error(f"nothing is left after the first {options.skip}. Lower --skip.")
        raise origin.error("the file is empty. Export the table again.")
    width = _usual_width(head, origin)
    sample = Sample.of(head, width, options.na)
    first = _first_full_row(sample, origin)
    numeric = sample[first:].numeric_columns | sample[first + 1 :].numeric_columns
    above = sample[:first]
    at, notes = _find_header(sample, first, numeric, options, origin)
    header: list[str] = []
    if at is None:
        start = first - _leading_sparse_rows(above, numeric, width)
    else:
        header = _names_in(sample, at, max(first, at + 1)) or head.row(at).to_list()
        is_heading = (above.is_text & numeric).any(1) & ~(above.is_number & numeric).any(1)
        is_heading |= _is_dashes_or_units(above) & (np.arange(first) == at + 1)
        # In a transposed table the rows of text under the header are labels, not headings.
        start = 1 + (at if options.transpose else max([at, *np.flatnonzero(is_heading)]))
        if len(header) > head.counts[at] and header[-1]:
            notes.append("The header is one name short, so the first column holds row names.")
    names, unnamed, renamed = unique_names(header, width)
    body = sample[max(start, first) if options.transpose else start :]
    first_line = int(head.lines[start] if start < len(head) else head.lines[-1] + 1)
    notes += _skipped_rows(head[:start], at, origin) + renamed
    return Layout(names, unnamed, body, first_line, header, notes)


def _find_header(
    sample: Sample, first: int, numeric: Mask, options: TableOptions, origin: Origin
) -> tuple[int | None, list[str]]:
    """The header's row, if there is one, and a note if that is open to doubt."""
    if options.header is False:
        return None, []
    at = _header_in_words(sample, first, numeric, origin)
    names_them_all = at is not None and (sample.is_text | sample.is_number)[at, numeric][1:].all()
    if not names_them_all and _is_numeric_header(sample[first:], numeric, options):
        at = first
    if options.header:
        return first if at is None else at, []
    if at is None:
        return None, ["Found no header, so the columns are numbered (else use --header)."]
    line = f"{origin.row} {sample.cells.lines[at]}"
    note = f"Took {line} for the header, though it has numbers (else use --no-header)."
    return at, [note] if sample.is_number[at].any() else []


def _header_in_words(sample: Sample, first: int, numeric: Mask, origin: Origin) -> int | None:
    """The row above the numbers that best names them, if any has words over half of them."""
    head = sample.cells
    is_comment = matching(head[:first].take([0]), _COMMENT)
    words = sample.is_text[:first, numeric].sum(axis=1)
    wordy: list[int] = np.flatnonzero(2 * words >= numeric.sum()).tolist()
    if fitting := [row for row in wordy if _names_in(sample, row, first) is not None]:
        fitting = [row for row in fitting if not is_comment[row]] or fitting
        # A row of words and numbers, near one of words alone, is metadata or a sample with a typo.
        words_alone = [row for row in fitting if not sample.is_number[row].any()]
        return _likeliest_header(head, words_alone or fitting)
    if first - 1 in wordy and head.counts[first - 1] > 1 and not is_comment[first - 1]:
        raise origin.error(
            f"the header has {counted(head.counts[first - 1], 'name')}, but the rows below have "
            f"{counted(len(numeric), 'field')}. If names, text or decimal commas contain the "
            "separator, put them in quotes; if this is a title, use --skip.",
            head.lines[first - 1],
        )
    return None


def _is_dashes_or_units(rows: Sample) -> Mask:
    """Dashes read as gaps, but with no sample's name beside them they are a rule, or no units."""
    cells = rows.cells.take(np.arange(rows.values.shape[1])).str.strip_chars()
    is_dash, is_bare = (
        matching(cells, pattern).reshape(rows.values.shape)
        for pattern in (f"^{_DASHES}$", f"(?i)^({_DASHES}|units?:?|单位|)$")
    )
    return np.asarray(is_dash.any(axis=1) & is_bare.all(axis=1))


def _usual_width(head: Cells, origin: Origin) -> int:
    """The row length that holds the most cells, among the later rows if there are enough."""
    counts = head.counts[1:] if len(head) > 1 and head.counts[1:].max() > 1 else head.counts
    lengths, rows = np.unique(counts, return_counts=True)
    width = int(lengths[np.argmax(lengths * rows)])
    if width > MAX_COLUMNS:
        raise origin.error(
            f"it has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Save it as NPY."
        )
    return width


def _first_full_row(sample: Sample, origin: Origin) -> int:
    """The first row with about as many numbers as most. Titles and metadata have fewer."""
    numbers = sample.is_number.sum(axis=1)
    is_comment = matching(sample.cells.take([0]), _COMMENT)
    is_remark = is_comment & (sample.cells.counts != sample.values.shape[1])
    numbers[is_remark] = 0
    if numbers.any():
        return int(np.argmax(2 * numbers > np.median(numbers[numbers > 0])))
    if sample.is_text.any(axis=1).sum() == 1:
        raise origin.error("there is a header but no rows of data. Export the table again.")
    example = " ".join(sample.cells.row(len(sample.cells) - 1).head(20))
    raise origin.error(
        f"no column holds numbers; one {origin.row} reads {quoted(example)}. PCA needs a table "
        "of numbers. If this is one, name its --separator, or --skip what is above it."
    )


def _names_in(sample: Sample, row: int, first: int) -> list[str] | None:
    """A row's cells as a name for each column, or None if they do not line up with the data."""
    width, body = sample.values.shape[1], sample[first:]
    names: list[str] = sample.cells.row(row).to_list()
    if names[0].strip() == "#" and len(names) == width + 1:
        return names[1:]
    if names[0].startswith("# "):
        names[0] = names[0][2:]
    if len(names) >= width:
        return None if "".join(names[width:]).strip() else names[:width]
    if not (body.is_number | body.is_text)[:, len(names) :].any():
        return names + [""] * (width - len(names))
    # R writes no name above its row names, which are words or rising whole numbers.
    index = body.values[:, 0]
    rising = (index[1:] > index[:-1]).all() and (index == np.floor(index)).all()
    is_word = body.is_text[:, 0].any() or matching(body.cells.take([0]), "^0[0-9]").any()
    is_short = 1 < len(names) == width - 1 and (body.is_number | body.is_text)[:, 1].any()
    if is_short and (rising or is_word) and not re.search(ID_NAME, names[0]):
        return ["", *names]
    return None


def _likeliest_header(head: Cells, rows: list[int]) -> int:
    """Names differ from each other; the group titles above and the units below repeat."""

    def merit(row: int) -> tuple[int, bool, int]:
        cells = head.row(row).str.strip_chars()
        is_units = bool(matching(cells, _UNIT).mean() >= 0.5)
        return cells.filter(cells != "").n_unique(), not is_units, row

    return max(rows, key=merit) if len(rows) > 1 else rows[0]


def _is_numeric_header(sample: Sample, numeric: Mask, options: TableOptions) -> bool:
    """Whether a first row of numbers names the columns, as years and wavelengths do."""
    cells = sample.cells.row(0).str.strip_chars()
    if len(sample.cells) < 2:
        return False
    if options.expected and set(options.expected) <= set(cells):
        return True
    row = sample.cells[:1].take(np.arange(len(numeric)))
    is_word = sample.is_text[0] & matching(row, r"^\pL[^.]*$")
    counts_the_rows = is_a_row_index(sample.values[1:, 0])
    corner_is_empty = cells[0] == "" and (counts_the_rows or sample.is_text[1:, 0].all())
    corner_is_id = matching(sample.cells[:2].take([0]), ID_NAME).tolist() == [True, False]
    if (is_word & numeric).any() or corner_is_empty or corner_is_id:
        return True
    columns = numeric & sample.is_number[0]
    return _is_a_scale(sample.values[0, columns], sample.values[1:, columns])


def _is_a_scale(first: Floats, rest: Floats) -> bool:
    """Whether a row rises or falls steadily, and is unlike the rows below it."""
    if not np.isfinite(first).all() or np.isinf(rest).any():
        return False
    steps = np.diff(first)
    if len(first) < 2 or not ((steps > 0).all() or (steps < 0).all()):
        return False
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    is_foreign = np.mean((first < 2 * low - high) | (first > 2 * high - low)) > 0.5
    if np.isin(first, np.arange(1900, 2100)).all():
        return bool(is_foreign or (steps == 1).all())
    others_are_steady = np.mean((np.diff(rest) * steps > 0).all(axis=1)) > 0.2
    is_unlike = np.mean(rest % 1 > 0) > 0.8 or (is_foreign and len(rest) >= 10)
    is_counting = first[0] in (0, 1) and (steps == 1).all() and is_unlike
    is_long = len(first) >= 10 and not others_are_steady
    return bool(is_counting or is_long or (is_foreign and len(first) >= 4 and len(rest) >= 5))


def _leading_sparse_rows(above: Sample, numeric: Mask, width: int) -> int:
    """How many rows just above the first full one are data too, only with more gaps."""
    has_a_value = above.is_number.any(axis=1) | matching(above.cells.take([0]), "(?i)^nan?$")
    is_data = (above.cells.counts == width) & has_a_value & ~above.is_text[:, numeric].any(axis=1)
    return int(np.cumprod(is_data[::-1]).sum())


def _skipped_rows(above: Cells, header: int | None, origin: Origin) -> list[str]:
    def lines_with_text(rows: range) -> list[int]:
        return [above.lines[row] for row in rows if "".join(above.row(row)).strip()]

    split = len(above) if header is None else header
    skipped = {
        "above the table": lines_with_text(range(split)),
        "below the header (units or more headings)": lines_with_text(range(split + 1, len(above))),
    }
    return [
        f"Skipped {counted(len(lines), origin.row)} {where}: {origin.row} {abridged(lines)}."
        for where, lines in skipped.items()
        if lines
    ]
