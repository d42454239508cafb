"""Options that several commands share."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from longaxis.files.options import TableOptions

Command = Callable[..., None]

PATH = click.Path(path_type=Path, allow_dash=True, readable=False)
_LISTS = ("--columns", "--exclude")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class TableCommand(click.Command):
    """A command in which `--columns a b` means `--columns a --columns b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        files = sum(isinstance(param, click.Argument) for param in self.params)
        files_come_first = not any(word.startswith("-") and word != "-" for word in args[:files])
        spelled_out: list[str] = []
        for word in args:
            follows_a_list = len(spelled_out) > 1 and spelled_out[-2] in _LISTS
            may_be_a_file = not files_come_first and os.path.lexists(word)
            if follows_a_list and not word.startswith("-") and not may_be_a_file:
                spelled_out.append(spelled_out[-2])
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def is_given(option: str) -> bool:
    """Its value may not tell: that of -k is None if it is left out, and for `-k all`."""
    return click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE


def _separator(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    return _SEPARATOR_NAMES.get(value or "", value)


def _components(ctx: click.Context, param: click.Parameter, value: str | None) -> object:
    if value is None or value == "all":
        return None
    if value in ("auto", "mle"):
        return value
    if value.isdecimal() and int(value) > 0:
        return int(value)
    with suppress(ValueError):
        if 0 < (share := float(value[:-1]) / 100 if value.endswith("%") else float(value)) < 1:
            return share
    raise click.BadParameter(
        f"{value!r} is not a count from 1, a share such as 0.9, auto, mle or all."
    )


def _column_weights(
    ctx: click.Context, param: click.Parameter, values: tuple[str, ...]
) -> dict[str, float]:
    weights = {}
    for value in values:
        columns, _, weight = value.rpartition("=")
        with suppress(ValueError):
            weights[columns] = float(weight)
        if not columns or not 0 < weights.get(columns, 0) < float("inf"):
            raise click.BadParameter(
                f"{value!r} is not a column and a positive weight, as in age=2."
            )
    return weights


def _with_options(command: Command, options: list[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def table_options(command: Command) -> Command:
    """Add the options for reading a table. The command gets them as one argument, `options`."""

    @wraps(command)
    def bundled(**arguments: Any) -> None:
        names = [field.name for field in fields(TableOptions) if field.name in arguments]
        options = TableOptions(**{name: arguments.pop(name) for name in names})
        command(options=options, **arguments)

    option = click.option
    return _with_options(
        bundled,
        [
            option("--transpose", is_flag=True, help="The samples are the file's columns."),
            option("--id", metavar="COL", help="This column names the rows."),
            option("--group", metavar="COL", help="This column is a category, even if numeric."),
            option("--exclude", metavar="COL...", multiple=True, help="Leave these columns out."),
            option(
                "--sheet",
                "--variable",
                "sheet",
                metavar="NAME",
                help="The worksheet, or the MATLAB or NPZ variable.",
            ),
            option("--header/--no-header", default=None, help="Whether a row names the columns."),
            option(
                "--skip",
                metavar="N",
                type=click.IntRange(0),
                default=0,
                help="Skip the first N lines.",
            ),
            option("--separator", metavar="CHAR", callback=_separator, help="Such as ';' or tab."),
            option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
            option("--encoding", metavar="NAME", help="Such as gbk, big5 or cp1251."),
            option("--na", metavar="TEXT", multiple=True, help="Also means missing, such as -999."),
            option(
                "--keep-totals", is_flag=True, help="Keep what looks like totals or # comments."
            ),
        ],
    )


def missing_option(*choices: str) -> Callable[[Command], Command]:
    """The first choice is the default."""
    choices = choices or ("impute", "drop", "error")
    kind, text = click.Choice(choices), "What to do about rows with gaps."
    return click.option("--missing", type=kind, default=choices[0], show_default=True, help=text)


output_option = click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    required=True,
    help="A .csv, .tsv, .parquet or .xlsx file, or - for standard output.",
)


def fit_options(command: Command) -> Command:
    """Add the options of an analysis: `options`, and keywords for `longaxis.fit`."""
    option = click.option
    return _with_options(
        table_options(command),
        [
            option(
                "-k",
                "--components",
                "n_components",
                metavar="K",
                callback=_components,
                help="How many to keep: a count, a share of the variance (0.9), auto, mle or all.",
            ),
            option(
                "--scale",
                is_flag=True,
                help="Give each column unit variance. Use it when their units differ.",
            ),
            option(
                "--center/--no-center", default=True, help="Subtract each column's mean, or not."
            ),
            option("--whiten", is_flag=True, help="Give each component's scores unit variance."),
            missing_option(),
            option("--weights", metavar="COL", help="This column holds each row's weight."),
            option(
                "--column-weight",
                "column_weights",
                metavar="COL=W",
                multiple=True,
                callback=_column_weights,
                help="Multiply these columns' variance by W, after any scaling.",
            ),
            option(
                "--columns",
                metavar="COL...",
                multiple=True,
                help="Analyse only these columns: names, numbers, or FIRST:LAST.",
            ),
        ],
    )
