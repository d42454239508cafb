"""The errors that longaxis raises on purpose."""

import math
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

Choice = TypeVar("Choice")


class InputError(ValueError):
    """The data or an option cannot be used. The message gives the cause, place and remedy."""


class NoVarianceError(InputError):
    """Every row is the same, so there is no direction to find."""


class ConvergenceWarning(UserWarning):
    """An iteration stopped before it had settled. The model's notes say so too."""


class NotFiniteError(InputError):
    """A cell is missing or infinite. Rows and columns count from 0."""

    def __init__(self, row: int, column: int, value: float, label: Hashable = None) -> None:
        super().__init__(row, column, value, label)
        self.row, self.column, self.value, self.label = row, column, value, label

    def located(self, first_row: int, features: Sequence[Hashable] | None) -> "NotFiniteError":
        """The same error, for a block that starts at `first_row` of a table with these columns."""
        label = None if features is None else features[self.column]
        return NotFiniteError(first_row + self.row, self.column, self.value, label)

    def __str__(self) -> str:
        column = self.column if self.label is None else repr(self.label)
        place = f"Row {self.row} (counting from 0), column {column},"
        if math.isnan(self.value):
            return f'{place} is missing (NaN). Pass missing="impute" to estimate it, or "drop".'
        return f"{place} is infinite ({self.value}). Correct the value or remove the row."


def require_choice(name: str, value: Choice, choices: tuple[object, ...]) -> Choice:
    if value not in choices:
        raise InputError(f"{name} must be one of {choices}, not {value!r}.")
    return value


@contextmanager
def importing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs the {extra} extra, and {error.name} is missing."
            f' In the clone of longaxis, run: pip install ".[{extra}]"'
        ) from None
