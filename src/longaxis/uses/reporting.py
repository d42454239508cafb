"""What the results that come with a report have in common."""

import sys
from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from longaxis.present.pages.document import Document
from longaxis.present.words.catalogue import Words


def like_the_input(table: pl.DataFrame, for_pandas: bool) -> Any:
    """A pandas frame for those who brought one. Polars' own conversion would need PyArrow."""
    return sys.modules["pandas"].DataFrame(table.to_dict(as_series=False)) if for_pandas else table


class Reported(ABC):
    """It prints as a summary, and can write its report."""

    @abstractmethod
    def summary(self, words: Words) -> Document:
        """The findings, without figures."""

    @abstractmethod
    def report(self, words: Words) -> Document:
        """The whole page."""

    def save_report(self, path: str | PathLike[str], lang: str = "en") -> None:
        """Write the report as one web page that works offline, in English or Chinese ("zh")."""
        from longaxis.present.pages.page import save_page

        save_page(self.report(Words(lang)), Path(path))

    def __repr__(self) -> str:
        from longaxis.present.pages.terminal import as_text

        return as_text(self.summary(Words()))

    def _repr_html_(self) -> str:
        from longaxis.present.pages.page import as_fragment

        return as_fragment(self.summary(Words()))
