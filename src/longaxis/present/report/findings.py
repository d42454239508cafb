"""What the analysis shows, in plain words."""

from collections.abc import Iterator

import numpy as np

from longaxis.analysis.associations import Association, categories, read_label
from longaxis.blocks.block import Array
from longaxis.fitting.settings import MOST_AUTO
from longaxis.present.pages.advice import PRESSING, worded
from longaxis.present.pages.document import Block, Text
from longaxis.present.report.subject import NOTABLE, Subject
from longaxis.present.words.naming import axis_title, in_a_sentence
from longaxis.present.words.numerals import percent

_STRONG, _FAINT, _UNLIKELY = 0.5, 0.1, 0.01
_MOST_NAMED, _MOST_LABELS = 5, 5


def findings(s: Subject) -> Iterator[Block]:
    yield from (worded(advice, s.words) for advice in s.advice if advice.kind in PRESSING)
    yield _how_many(s)
    meanings = [_meaning(s, component) for component in range(s.described)]
    if s.picture_shape:
        meanings = [Text(s.words("report.means_images"), s.words("report.lead_images"), "finding")]
    # Among hundreds of columns, a few names say less than the labels do.
    yield from [*_labels(s), *meanings] if s.has_many_columns else [*meanings, *_labels(s)]
    yield _unusual(s)
    yield from (worded(advice, s.words) for advice in s.advice if advice.kind not in PRESSING)


def _how_many(s: Subject) -> Text:
    t, totals = s.words, s.model.explained_variance_ratio.cumsum()
    fields = {"count": s.kept, "share": percent(totals[s.kept - 1])}
    reason = (
        "report.kept_auto" if s.kept < MOST_AUTO or len(totals) > s.kept else "report.kept_most"
    )
    if s.is_all_noise:
        return Text(t("report.all_noise", **fields), t("report.lead_all_noise"), "warning")
    sentences = [t("report.kept_chosen" if s.is_count_chosen else reason, **fields)]
    if s.kept != 2 and len(totals) > 2:
        sentences.append(t("report.plane", share=percent(totals[1])))
    needed = int(np.searchsorted(totals, 0.9)) + 1
    if 1 < needed <= len(totals) and needed != s.kept:
        sentences.append(t("report.needed", count=needed))
    return Text(t.joined(*sentences), t("report.lead_kept", **fields), "finding")


def _meaning(s: Subject, component: int) -> Text:
    t, correlations = s.words, s.correlations[:, component]
    strongest = np.argsort(-np.abs(correlations), kind="stable")
    top = abs(correlations[strongest[0]])
    strong = strongest[np.abs(correlations[strongest]) >= min(_STRONG, 0.8 * top)]
    rising, falling = strong[correlations[strong] > 0], strong[correlations[strong] < 0]
    sides = {"rising": _named(s, rising, correlations), "falling": _named(s, falling, correlations)}
    if top < _FAINT:
        kind = "nothing"
    elif len(strong) == 1:
        kind = "one_column"
    elif len(rising) and len(falling):
        kind = "contrast"
    else:
        kind = "rising" if len(rising) else "falling"
    text = t(f"report.means_{kind}", **sides, only=sides["rising"] or sides["falling"])
    text = t.joined(text, t("report.brackets") * (component == 0 and kind != "nothing"))
    if component >= s.kept or s.is_all_noise:
        text = t.joined(text, t("report.not_kept" if s.is_count_chosen else "report.maybe_noise"))
    return Text(text, t("report.lead_meaning", axis=axis_title(s.model, component, t)), "finding")


def _named(s: Subject, columns: Array, correlations: Array) -> str:
    most = _MOST_NAMED if len(columns) <= _MOST_NAMED else 3
    values = (f"{r:.2f}".replace("-", "−") for r in correlations[columns[:most]])
    items = (
        s.words("report.with_r", name=in_a_sentence(name), value=value)
        for name, value in zip(s.short_names(columns[:most]), values, strict=True)
    )
    return s.words.listed(items, most, len(columns))


def _labels(s: Subject) -> Iterator[Text]:
    t, unrelated, told = s.words, [], 0
    for found in s.associations:
        is_clear = (found.beyond_chance > NOTABLE) & (found.p_values < _UNLIKELY)
        if not is_clear.any():
            unrelated.append(found.label)
        elif (told := told + 1) <= _MOST_LABELS:
            clear = np.flatnonzero(is_clear)
            explained = found.strength[clear] * s.model.explained_variance_ratio[clear]
            yield _label(s, found, clear[np.argsort(-explained)].tolist())
    if unrelated:
        text = t("report.unrelated", labels=t.listed(unrelated), count=s.compared)
        yield Text(text, t("report.lead_unrelated"), "finding")


def _label(s: Subject, found: Association, components: list[int]) -> Text:
    t, (best, *others), names = s.words, components, s.model.component_names
    fields = {"label": found.label, "name": names[best], "share": f"{found.strength[best]:.0%}"}
    if found.correlation is not None:
        lead = t("report.lead_follows", **fields)
        text = t("report.correlated", r=found.correlation[best], **fields)
    else:
        label = read_label(s.study, found.label, s.labels[str(found.label)])
        groups = categories(s.study, label)
        order = [str(groups.levels[at]) for at in np.argsort(groups.centres[:, best])]
        is_strong = found.strength[best] > _STRONG
        lead = t("report.lead_separates" if is_strong else "report.lead_differs", **fields)
        places = t("report.ends", low=order[0], high=order[-1])
        if 2 < len(order) <= 6:
            places = t("report.order", levels=t("common.comma").join(order))
        text = t.joined(t("report.explains", **fields), places)
    if others:
        shares = (
            t("report.with_value", name=names[j], value=f"{found.strength[j]:.0%}")
            for j in sorted(others)
        )
        text = t.joined(text, t("report.also", components=t.listed(shares)))
    return Text(text, lead, "finding")


def _unusual(s: Subject) -> Text:
    t, count = s.words, len(s.unusual)
    if not np.isfinite([s.outliers.t2_limit, s.outliers.spe_limit]).any():
        return Text(t("report.untested"), t("report.lead_untested"), "finding")
    if not count:
        return Text(t("report.none_unusual"), t("report.lead_none_unusual"), "finding")
    text = t("report.unusual", rows=t.listed(s.samples.names(s.unusual[:5]), 5, count), count=count)
    if count > np.clip(s.model.n_samples / 200, 5, 50):
        text = t.joined(text, t("report.many_unusual"))
    return Text(text, t("report.lead_unusual", count=count), "finding")
