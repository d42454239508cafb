"""A methods paragraph that can go into a paper as it is, and how the file was read."""

from collections.abc import Iterator

from longaxis import __version__
from longaxis.present.pages.document import Block, Text
from longaxis.present.report.subject import Subject
from longaxis.present.rows.cloud import FALSE_ALARM
from longaxis.present.words.numerals import percent
from longaxis.present.words.translation import translated


def methods(s: Subject) -> Iterator[Block]:
    t, model = s.words, s.model
    shares, dropped = model.explained_variance_ratio, s.dropped
    treatment = ("centred" if model.center else "uncentred") + "_scaled" * model.scaled
    first = (
        t("report.with_value", name=name, value=percent(share))
        for name, share in zip(model.component_names, shares[: s.described], strict=False)
    )
    paragraph = t.joined(
        t("report.method", rows=model.n_samples, count=model.n_features, version=__version__),
        *s.preparation,
        t("report.method_dropped", count=dropped) if dropped else "",
        t("report.method_imputed", count=s.filled) if s.filled else "",
        t("report.method_weighted") if s.fitted.given_weights is not None else "",
        t(f"report.method_{treatment}"),
        t("report.column_weights") if model.column_weights is not None else "",
        t("report.method_signs"),
        "" if s.is_count_chosen else t("report.method_auto"),
        t("report.method_kept", count=s.kept, share=percent(shares[: s.kept].sum())),
        t("report.method_shares", components=t.listed(first)) if s.described > 1 else "",
        t("report.method_labels") if s.associations else "",
        t("report.method_outliers", alpha=FALSE_ALARM, count=len(s.unusual)),
    )
    yield Text(paragraph, style="quote")
    yield Text(t("report.accuracy", error=model.method[2]), style="small")
    if s.notes:
        yield Text("", t("report.notes"), "small")
        yield from (Text(translated(note, t.lang), style="small") for note in s.notes)
