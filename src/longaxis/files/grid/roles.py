"""Deciding which columns are analysed, which label the rows, and which are left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from longaxis.files.grid.cells import matching
from longaxis.files.grid.identifiers import find_identifiers
from longaxis.files.grid.layout import Layout
from longaxis.files.names import ColumnFinder
from longaxis.files.options import TableOptions
from longaxis.files.wording import Origin, quoted

_QUANTITY = r"^\s*[<>≤≥~']?\s*[-+]?[0-9]+([.,][0-9]+)?\s?[\pL°/]{0,5}\s*$"


@dataclass(frozen=True)
class Roles:
    """Columns by position. Labels and columns left out come with the reason."""

    features: list[int]
    labels: dict[int, str] = field(default_factory=dict)
    left_out: dict[int, str] = field(default_factory=dict)
    margins: list[int] = field(default_factory=list)
    """Blank columns without a name. A value in one means that its row is out of step."""
    has_weights: bool = False
    """Whether the last of `features` is read with them, but holds the rows' weights."""


def guess_roles(layout: Layout) -> Roles:
    """The roles that the first rows suggest."""
    body = layout.body
    numeric = body.numeric_columns
    numbers, texts = body.is_number.sum(axis=0), body.is_text.sum(axis=0)
    is_margin = layout.unnamed & bool(layout.header) & (texts == 0)
    is_margin &= 2 * numbers <= numbers.max() - 1
    used = np.flatnonzero(~is_margin & (numbers + texts > 0))
    first = int(used[0]) if len(used) else 0

    identifiers = find_identifiers(
        pl.Series(layout.names[first:]),
        body.cells.shifted(first),
        body.values[:, first:],
        first_is_unnamed=bool(layout.header and layout.unnamed[first]),
    )
    labels = {first + at: reason for at, reason in identifiers.items() if numeric[first + at]}
    for column in np.flatnonzero(~numeric & (texts > 0)).tolist():
        labels[column] = "text"
    for column in [column for column, reason in labels.items() if reason == "text"][:100]:
        is_quantity = matching(body.cells.take([column]), _QUANTITY)
        if is_quantity.mean() > 0.5 or 4 * numbers[column] > texts[column]:
            labels[column] = "numbers mixed with text; remove the text to analyse it"
    return Roles(
        [column for column in used.tolist() if column not in labels],
        dict(sorted(labels.items())),
        dict.fromkeys(np.flatnonzero(~is_margin & (numbers + texts == 0)).tolist(), "empty"),
        np.flatnonzero(is_margin).tolist(),
    )


def choose_roles(
    guess: Roles, names: Sequence[str], has_header: bool, options: TableOptions, origin: Origin
) -> Roles:
    """The guess, overruled by the options."""
    finder = ColumnFinder(names, origin)
    named = {"--id": options.id, "--group": options.group, "--weights": options.weights}
    told = {finder.one(name, option): option for option, name in named.items() if name is not None}
    excluded = dict.fromkeys(finder.many(options.exclude, "--exclude"), "--exclude")
    by_name = bool(options.expected) and (has_header or finder.has_all(options.expected))
    if by_name:
        wanted = finder.features_of_a_model(options.expected)
    else:
        wanted = finder.many(options.columns, "--columns") or guess.features
    features = [at for at in dict.fromkeys(wanted) if at not in told and at not in excluded]
    if not features:
        reasons = [f"{quoted(names[at])}: {why}" for at, why in (guess.labels | told).items()]
        raise origin.error(
            f"no column is left to analyse ({'; '.join(reasons[:6]) or 'all are left out'}). "
            "Choose columns of numbers with --columns."
        )

    weights = [at for at, option in told.items() if option == "--weights"]
    features += weights
    taken = {*features, *excluded}
    unwanted = dict.fromkeys(guess.features, "not in the model" if by_name else "not chosen")
    offered = (unwanted if options.keep_others else {}) | guess.labels | told
    labels = {at: why for at, why in sorted(offered.items()) if at not in taken}
    taken |= labels.keys()
    left_out = {at: why for at, why in (guess.left_out | unwanted).items() if at not in taken}
    margins = [at for at in guess.margins if at not in taken]
    return Roles(
        features, labels, dict(sorted((left_out | excluded).items())), margins, bool(weights)
    )
