"""Arithmetic written out, as a student would write it."""

from collections.abc import Iterable, Sequence

from longaxis.blocks.block import Array
from longaxis.present.words.numerals import number


def factor(value: float, decimals: int = 5) -> str:
    """A number that can follow an operator, or be squared."""
    text = number(value, decimals)
    return f"({text})" if text.startswith("-") or "e" in text else text


def products(left: Iterable[float], right: Iterable[float]) -> list[str]:
    return [f"{factor(a)} × {factor(b)}" for a, b in zip(left, right, strict=True)]


def summed(terms: Sequence[str], has_more: bool = False, most: int = 6) -> str:
    if has_more or len(terms) > most:
        terms = [*terms[: most - 2], "⋯"]
    return " + ".join(terms)


def matrix(values: Array) -> str:
    """In LaTeX. A vector stands as a column."""
    rows = (" & ".join(map(number, row)) for row in values.reshape(len(values), -1))
    return r"\begin{bmatrix}" + r" \\ ".join(rows) + r"\end{bmatrix}"


def coordinates(vector: Iterable[float], has_more: bool = False) -> str:
    return f"({', '.join([*map(number, vector), *['⋯'] * has_more])})"
