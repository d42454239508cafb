"""A model's summary, laid out once and rendered as text or HTML."""

from __future__ import annotations

import html
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from longaxis.text import counted, terminal_width, visible

if TYPE_CHECKING:
    from longaxis.fitted.model import Model

_MOST_VARIANCE_ROWS, _MOST_LOADING_ROWS, _MOST_LOADING_COLUMNS = 15, 25, 7


class Grid(NamedTuple):
    title: str
    rows: list[list[str]]  # The first is the header, and the first cell of each is its name.


def notes_beyond_gaps(model: Model) -> list[str]:
    """For a model of a file, whose own notes tell of its gaps, and name the lines."""
    return [note for note in model.notes if not note.startswith(("Left out", "Estimated"))]


def as_text(model: Model) -> str:
    parts = [heading(model), *map(aligned, _tables(model)), "\n".join(_remarks(model))]
    return "\n\n".join(parts)


def as_html(model: Model) -> str:
    def row(cells: list[str], tag: str) -> str:
        name, *rest = map(html.escape, cells)
        return f"<tr><th>{name}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in rest)}</tr>"

    parts = [f"<p><strong>{html.escape(heading(model))}</strong></p>"]
    for title, (header, *body) in _tables(model):
        parts.append(
            f"<table><caption>{html.escape(title)}</caption><thead>{row(header, 'th')}</thead>"
            f"<tbody>{''.join(row(cells, 'td') for cells in body)}</tbody></table>"
        )
    parts += [f"<p>{html.escape(remark)}</p>" for remark in _remarks(model)]
    return f"<div>{''.join(parts)}</div>"


def heading(model: Model) -> str:
    steps = ["centred" if model.center else "not centred"]
    steps += ["scaled"] * model.scaled + ["with weighted columns"] * (
        model.column_weights is not None
    )
    steps += ["whitened"] * model.whiten
    return (
        f"PCA of {counted(model.n_samples, 'row')} by {counted(model.n_features, 'column')}"
        f" ({', '.join(steps)}), keeping {counted(model.n_components, 'component')}"
        f" with {model.explained_variance_ratio.sum():.1%} of the variance"
    )


def _remarks(model: Model) -> list[str]:
    name, reason, error, residual = model.method
    return [
        f"Method: {name} ({visible(reason)}).",
        f"Estimated errors: at most {error:.0e} in each variance, {residual:.0e} as a residual.",
        *(f"Note: {visible(note)}" for note in model.notes),
    ]


def _tables(model: Model) -> list[Grid]:
    return [_variances(model), _loadings(model)] if model.n_components else []


def _variances(model: Model) -> Grid:
    count, shares = model.n_components, model.explained_variance_ratio
    columns = (model.component_names, model.explained_variance, shares, np.cumsum(shares))
    rows = [
        [name, f"{variance:.6g}", f"{share:.1%}", f"{cumulative:.1%}"]
        for name, variance, share, cumulative in zip(*columns, strict=True)
    ]
    if count > _MOST_VARIANCE_ROWS:
        rows[_MOST_VARIANCE_ROWS - 2 : -1] = [["...", "", "", ""]]
    return Grid("Variance", [["", "Variance", "Share", "Cumulative"], *rows])


def _loadings(model: Model) -> Grid:
    shown = model.components[:_MOST_LOADING_COLUMNS]
    features = np.arange(model.n_features)
    cuts = [f"first {len(shown)} components"] * (len(shown) < model.n_components)
    if len(features) > _MOST_LOADING_ROWS:
        weight = model.explained_variance_ratio[: len(shown)] @ shown**2
        features = np.argsort(-weight, kind="stable")[:_MOST_LOADING_ROWS]
        cuts.append(f"the {len(features)} columns that weigh most in them")
    names = model.features or range(model.n_features)
    rows = [[visible(str(names[j])), *(f"{value:z.4f}" for value in shown[:, j])] for j in features]
    title = f"Loadings ({'; '.join(cuts)})" if cuts else "Loadings"
    return Grid(title, [["", *model.component_names[: len(shown)]], *rows])


def aligned(table: Grid) -> str:
    widths = [max(map(terminal_width, column)) for column in zip(*table.rows, strict=True)]
    lines = [table.title]
    for name, *cells in table.rows:
        padded = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        lines.append(
            "  ".join(["", name + " " * (widths[0] - terminal_width(name)), *padded]).rstrip()
        )
    return "\n".join(lines)
