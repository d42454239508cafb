"""Pieces of the messages about files."""

import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from longaxis.errors import InputError
from longaxis.text import abridged

on_command_line = ContextVar("on_command_line", default=False)

_FLAG = r"(?<!\w)'[^']*'|(?<=[ (])--(missing [a-z]+|decimal [.,]|[a-z]+(-[a-z]+)*)"
_KEYWORDS = {"columns": "features=", "no-header": "header=False", "variable": "sheet="}
_SWITCHES = ("header", "keep-totals", "transpose")
_OF_READ = re.compile(
    "decimal|encoding|exclude|header|keep_totals|na|separator|sheet|skip|transpose"
)


def for_the_caller(message: str) -> str:
    """Messages name options as the command line does. In Python, those become keywords."""
    return message if on_command_line.get() else re.sub(_FLAG, _as_keyword, message)


def _as_keyword(flag: re.Match[str]) -> str:
    if flag[1] is None:  # The user's own text.
        return flag[0]
    name, _, value = flag[1].partition(" ")
    value = "True" if name in _SWITCHES else value and f'"{value}"'
    keyword = _KEYWORDS.get(name, f"{name.replace('-', '_')}={value}")
    keyword += "..." * keyword.endswith("=")
    is_of_read = _OF_READ.fullmatch(keyword.partition("=")[0])
    return f"longaxis.read(path, {keyword})" if is_of_read else keyword


def quoted(text: str) -> str:
    """A user's text, short enough for a message and with its control characters spelled out."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some_names(names: Sequence[str], most: int = 6) -> str:
    return abridged(map(quoted, names[:most]), len(names), most)


@dataclass(frozen=True)
class Origin:
    """A file, and what its user calls a row and a column of it."""

    name: str
    row: str = "line"
    column: str = "column"

    def error(self, problem: str, line: int | None = None, column: str | None = None) -> InputError:
        place = self.name
        if line is not None:
            place += f", {self.row} {line}"
        if column is not None:
            place += f", {self.column} {quoted(column)}"
        return InputError(f"{place}: {for_the_caller(problem)}")
