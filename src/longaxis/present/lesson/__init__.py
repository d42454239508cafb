"""`longaxis.explain`: the five steps of PCA, worked on the user's own numbers."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.fitting.settings import Components
from longaxis.present.lesson.steps import sections
from longaxis.present.lesson.worked import Worked
from longaxis.present.pages.document import Document
from longaxis.present.pages.terminal import as_text
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words
from longaxis.present.words.translation import translated

EXAMPLES = ("students", "twenty-points", "noisy-line")


@dataclass(frozen=True, repr=False)
class Lesson:
    """Prints as text, shows with formulas and pictures in a notebook, and saves as a page."""

    model: Model
    document: Document

    def save(self, path: str | PathLike[str]) -> None:
        """Write the lesson as one HTML file that works offline."""
        from longaxis.present.pages.page import save_page

        save_page(self.document, Path(path))

    def __repr__(self) -> str:
        return as_text(self.document)

    def _repr_html_(self) -> str:
        from longaxis.present.pages.page import as_fragment

        return as_fragment(self.document)


def explain(
    data: Any,
    n_components: Components = None,
    *,
    scale: bool = False,
    features: Sequence[Hashable] | None = None,
    lang: str = "en",
) -> Lesson:
    """Work through PCA on `data` step by step, with its real numbers and the reason for each step.

    Parameters
    ----------
    data
        Anything that `longaxis.fit` takes, or the name of a worked example: `"students"`,
        `"twenty-points"` or `"noisy-line"`. A table's text columns name its rows. Rows with gaps
        are left out, so that every sum can be checked by hand, and the lesson says how many.
    n_components
        How many to keep, as in `longaxis.fit`. The default is two, or one of two columns.
    scale, features
        As in `longaxis.fit`.
    lang
        `"en"` or `"zh"`.
    """
    example = example_named(data)
    try:
        return taught(Samples.of(example or data, features), example, n_components, scale, lang)
    except InputError as error:
        raise InputError(translated(str(error), Words(lang).lang)) from None


def taught(
    samples: Samples, example: Path | None, n_components: Components, scale: bool, lang: str
) -> Lesson:
    words, name = Words(lang), example.stem.replace("-", "_") if example else ""
    if name == "students":
        subjects = tuple(words(f"lesson.subject_{key}") for key in samples.features or ())
        samples = replace(samples, features=subjects)
    worked = Worked.of(samples, n_components, scale, words)
    count = {"rows": worked.rows, "columns": worked.columns, "kept": worked.kept}
    title, subtitle = words("lesson.title"), words("lesson.subtitle", **count)
    return Lesson(worked.reduced, Document(title, subtitle, sections(worked, name), words))


def example_named(name: object) -> Path | None:
    """The file of a worked example, unless the user has a file of that name."""
    if not isinstance(name, str | PathLike) or Path(name).is_file():
        return None
    stem = str(name).replace("_", "-")
    return Path(__file__).with_name("examples") / f"{stem}.csv" if stem in EXAMPLES else None
