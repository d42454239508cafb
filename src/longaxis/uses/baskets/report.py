"""Tastes and segments in words, tables and figures."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from longaxis import __version__
from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.files.output.writers import labelled
from longaxis.fitted.model import Model
from longaxis.present.pages.document import Block, Document, Grid, Picture, Section, Text
from longaxis.present.rows.cloud import Cloud
from longaxis.present.rows.groups import Groups
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import axis_title, feature_names, leading_columns
from longaxis.present.words.numerals import percent
from longaxis.uses.baskets.segments import LEAST_DEVIATIONS, LEAST_LEAD, LEAST_SILHOUETTE
from longaxis.uses.baskets.tastes import Baskets, Segment, reliabilities

if TYPE_CHECKING:
    from longaxis.present.figures.canvas import Canvas

_DESCRIBED, _NAMED, _FOLLOWS_VOLUME = 3, 4, 0.4
_MOST_ROWS_TO_DOWNLOAD = 20_000


def summary(found: Baskets, t: Words) -> Document:
    return _document(found, t, {"findings": [*_findings(found, t)]})


def report(found: Baskets, t: Words) -> Document:
    parts: dict[str, list[Block]] = {
        "findings": [*_findings(found, t)],
        "segments": [*_segments(found, t)],
        "components": [*_components(found, t)],
        "downloads": [*_downloads(found, t)],
        "methods": [*_methods(found, t)],
    }
    return _document(found, t, parts)


def _cautions(found: Baskets, t: Words) -> list[str]:
    """What the reader should know before believing any of it."""
    huge, column = found.purchases.oddities.get("other_unit"), found.unseen_refunds
    return [
        *([t("baskets.other_unit", count=huge, column=found.value)] if huge else []),
        *([t("baskets.unseen_refunds", column=column)] if column else []),
    ]


def notes(found: Baskets, t: Words) -> list[str]:
    """What became of each line and customer that is not in the analysis."""
    oddities = found.purchases.oddities.items()
    told = [t(f"baskets.{kind}", count=count) for kind, count in oddities if kind != "other_unit"]
    if few := len(found.purchases.customers) - len(found.included):
        told.append(t("baskets.few_purchases", count=few, least=found.min_purchases))
    return [*found.reading_notes, *told]


def _document(found: Baskets, t: Words, parts: dict[str, list[Block]]) -> Document:
    title = t("baskets.title_of", name=found.name) if found.name else t("baskets.title")
    customers, items = found.tastes.shape
    purchases = int(found.purchases.counts[found.included].sum())
    subtitle = t.joined(
        t("baskets.shape", customers=customers, items=items, purchases=purchases),
        t("baskets.by_value", column=found.value) if found.value else t("baskets.by_lines"),
    )
    sections = [Section(name, t(f"baskets.title_{name}"), part) for name, part in parts.items()]
    return Document(title, subtitle, sections, t)


def _findings(found: Baskets, t: Words) -> Iterator[Text]:
    yield from (Text(caution, style="warning") for caution in _cautions(found, t))
    verdict, trial = "weak" if found.is_weak else "distinct", found.separation
    measured = t("baskets.silhouette", silhouette=trial.silhouette, baseline=trial.baseline)
    lead = t(f"baskets.lead_{verdict}", count=len(found.segments))
    # With one number tried, nothing is known about the others.
    reason = "weak_as_given" if found.is_weak and found.is_count_given else verdict
    yield Text(t.joined(t(f"baskets.{reason}"), measured), lead, "finding")
    for segment in found.segments:
        size = percent(segment.size / len(found.labels))
        lead = t("baskets.lead_segment", number=segment.number, count=segment.size, share=size)
        items = (
            t("baskets.favourite", item=item, here=percent(here), elsewhere=percent(elsewhere))
            for item, here, elsewhere in segment.favourites[:_NAMED]
        )
        yield Text(t("baskets.favours", items=t.listed(items)), lead, "finding")
    for j in range(min(_DESCRIBED, found.model.n_components)):
        lead = t("baskets.lead_component", axis=axis_title(found.model, j, t))
        yield Text(_meaning(found.model, j, t), lead, "finding")
    first = found.volume_correlations[0]
    verdict = "volume" if abs(first) >= _FOLLOWS_VOLUME else "not_volume"
    yield Text(t(f"baskets.{verdict}", r=first), t(f"baskets.lead_{verdict}"), "finding")


def _meaning(model: Model, component: int, t: Words) -> str:
    loadings, names = model.components[component], feature_names(model)
    high, low = (
        t.listed(names[j] for j in np.argsort(-side)[:_NAMED] if side[j] > loadings.max() / 10)
        for side in (loadings, -loadings)
    )
    return t("baskets.contrast", high=high, low=low) if low else t("baskets.one_sided", high=high)


def _segments(found: Baskets, t: Words) -> Iterator[Block]:
    yield from _explorer(found, t)
    for segment in found.segments:
        fields = {"number": segment.number, "purchases": segment.purchases}
        draw = partial(draw_favourites, found=found, segment=segment)
        yield Picture(f"segment-{segment.number}", t("baskets.caption_segment", **fields), draw)
    header = [t(f"baskets.{name}") for name in ("segments", "found", "one_cloud", "chosen")]
    rows = [
        [
            str(one.segments),
            f"{one.silhouette:z.2f}",
            f"{one.baseline:z.2f}",
            "✓" * (one == found.separation),
        ]
        for one in found.trials
    ]
    yield Grid(t("baskets.trial_table"), header, rows)


def _groups(found: Baskets, t: Words) -> Groups:
    names = [f"{s.number}: {s.favourites[0].item}" for s in found.segments]
    return Groups(t("baskets.segment"), found.labels, names)


def _explorer(found: Baskets, t: Words) -> Iterator[Block]:
    from longaxis.present.report.explorer import explorer
    from longaxis.present.report.subject import Subject

    class Customers(Subject):
        """Coloured by segment. A rare taste is no fault, so none is ringed as unusual."""

        @cached_property
        def model(self) -> Model:
            return found.model

        @cached_property
        def unusual(self) -> Array:
            return np.empty(0, int)

        @cached_property
        def colourings(self) -> list[Groups]:
            return [_groups(found, t)]

        @cached_property
        def telling(self) -> list[Groups]:
            return self.colourings

    ids = found.purchases.customers.gather(found.included)
    samples = Samples(found.tastes, found.model.features, ids.to_frame(), found.included, ids.name)
    weights = reliabilities(found.purchases.counts[found.included])
    return explorer(Customers(found.name, Study(found.model, found.tastes, weights), samples, t))


def draw_favourites(canvas: Canvas, found: Baskets, segment: Segment) -> None:
    """Each favourite's share of a basket, in the segment and outside it."""
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    from longaxis.present.figures.canvas import SIZE
    from longaxis.present.rows.groups import GREY
    from longaxis.present.words.naming import shortened

    ax, t = canvas.ax, canvas.words
    items, here, elsewhere = zip(*segment.favourites, strict=True)
    places, names = np.arange(len(items)), [shortened(str(item)) for item in items]
    colour = _groups(found, t).colours[segment.number - 1]
    bars = [
        ax.barh(places - 0.19, here, 0.38, color=colour),
        ax.barh(places + 0.19, elsewhere, 0.38, color=GREY),
    ]
    canvas.legend(
        [bar[0] for bar in bars],
        [t("baskets.numbered", number=segment.number), t("baskets.other_customers")],
    )
    ax.set_yticks(places, names, **canvas.font(*names))
    ax.invert_yaxis()
    ax.xaxis.set(major_locator=MaxNLocator(4, steps=[1, 2, 5]), major_formatter=PercentFormatter(1))
    canvas.titles(t("baskets.share_of_basket"), "")
    canvas.resize(SIZE[0], 1 + 0.25 * len(items))


def draw_customers(canvas: Canvas, found: Baskets) -> None:
    """The customers by segment, with an arrow for each of the items that pull hardest."""
    from longaxis.present.figures.rows import biplot

    numbers = [str(segment.number) for segment in found.segments]
    groups = Groups(canvas.words("baskets.segment"), found.labels, numbers)
    biplot(canvas, found.model, Cloud(found.points[:, :2], groups), most=6)


def _components(found: Baskets, t: Words) -> Iterator[Block]:
    from longaxis.present.figures.columns import loadings

    model = found.model
    if model.n_components > 1:
        yield Picture("customers", t("baskets.caption_map"), partial(draw_customers, found=found))
    first = range(min(model.n_components, 4))
    draw = partial(loadings, model=model, components=first, most=16)
    yield Picture("loadings", t("baskets.caption_loadings"), draw)
    shares = model.explained_variance_ratio
    columns = model.component_names, shares, shares.cumsum(), found.volume_correlations
    rows = [
        [name, percent(share), percent(total), f"{r:z.2f}"]
        for name, share, total, r in zip(*columns, strict=True)
    ]
    header = [*(t(f"common.{name}") for name in ("component", "share", "cumulative"))]
    yield Grid(t("common.variance_table"), [*header, t("baskets.with_volume")], rows)


def _downloads(found: Baskets, t: Words) -> Iterator[Block]:
    from longaxis.present.report.downloads import csv_download

    if len(found.table) <= _MOST_ROWS_TO_DOWNLOAD:
        yield csv_download("customers", t("baskets.file_customers"), found.table)
    lines = [(s.number, str(item), *rest) for s in found.segments for item, *rest in s.favourites]
    table = pl.DataFrame(lines, ["segment", "item", "share", "share_elsewhere"], orient="row")
    yield csv_download("favourites", t("baskets.file_favourites"), table)
    model = found.model
    columns = leading_columns(model.components, _MOST_ROWS_TO_DOWNLOAD)
    items = found.purchases.items.gather(columns).to_frame()
    table = labelled(items, model.components.T[columns], model.component_names)
    yield csv_download("loadings", t("baskets.file_loadings", count=len(columns)), table)
    if len(found.table) > _MOST_ROWS_TO_DOWNLOAD:
        yield Text(t("baskets.for_everyone"), style="small")


def _methods(found: Baskets, t: Words) -> Iterator[Block]:
    paragraph = t.joined(
        t("baskets.method_matrix", least=found.min_purchases, offset=found.offset),
        t("baskets.method_fit", version=__version__),
        t("baskets.method_segments", count=found.model.n_components),
        t("baskets.method_choice") if len(found.trials) > 1 else "",
        t(
            "baskets.method_weak",
            silhouette=LEAST_SILHOUETTE,
            lead=LEAST_LEAD,
            deviations=LEAST_DEVIATIONS,
        ),
    )
    yield Text(paragraph, style="quote")
    yield from (Text(note, style="small") for note in notes(found, t))
