"""The one-file report: findings in words first, then the figures, the tables and the method."""

from longaxis.present.pages.document import Document, Section
from longaxis.present.report.downloads import downloads
from longaxis.present.report.explorer import explorer
from longaxis.present.report.findings import findings
from longaxis.present.report.methods import methods
from longaxis.present.report.sections import columns, components, rows, unusual_rows
from longaxis.present.report.subject import Subject

__all__ = ["Subject", "report"]


def report(subject: Subject) -> Document:
    """The standard report. Another kind can take any of its sections, and add its own."""
    t, model = subject.words, subject.model
    parts = {
        "findings": findings(subject),
        "rows": [*explorer(subject), *rows(subject)],
        "components": components(subject),
        "columns": columns(subject),
        "unusual": unusual_rows(subject),
        "downloads": downloads(subject),
        "methods": methods(subject),
    }
    sections = [Section(name, t(f"report.title_{name}"), [*part]) for name, part in parts.items()]
    sections = [section for section in sections if section.blocks]
    shape = t("report.shape", rows=model.n_samples, count=model.n_features)
    subtitle = t.joined(
        shape,
        t("report.scaled" if model.scaled else "report.unscaled"),
        t("report.column_weights") if model.column_weights is not None else "",
        t("report.transposed") if subject.is_transposed else "",
        t("common.dropped", count=subject.dropped) if subject.dropped else "",
        t("common.imputed", count=subject.filled) if subject.filled else "",
    )
    return Document(t("report.title", name=subject.name), subtitle, sections, t)
