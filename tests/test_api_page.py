"""The manual has every public name, signature, command and option, as the code has them."""

import inspect
import re
from pathlib import Path

import click
import numpy as np
import pytest
from sklearn import decomposition

import longaxis
from longaxis.cli import program
from longaxis.uses.baskets.tastes import Baskets, Favourite, Segment
from longaxis.uses.codec.compression import Compression
from longaxis.uses.genes.expression import Expression

ROOT = Path(__file__).parents[1]
API = (ROOT / "docs" / "api.md").read_text("utf-8")
SECTIONS = dict(re.findall(r"^## (.+?)\n(.*?)(?=^## |\Z)", API, re.DOTALL | re.MULTILINE))
# The page of measurements quotes the benchmarks' own options.
MANUAL = "\n".join(
    page.read_text("utf-8") for page in ROOT.glob("docs/*.md") if page.name != "speed.md"
)
OPTION = r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z]\b)"
DATA = np.random.default_rng(0).standard_normal((30, 3)) * [100, 1, 1]


class Written(str):
    __repr__ = str.__str__


def written(name, function):
    """The signature as the page gives it: no annotations, and double quotes."""
    parameters = [
        parameter.replace(annotation=parameter.empty, default=written_default(parameter))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}`".replace("'", '"')


def written_default(parameter):
    default = parameter.default
    return Written(default) if isinstance(default, np.dtype) else default


def undocumented(owner, section, skipped=()):
    """The public members that the section lacks, or gives with another signature."""
    absent = []
    for name in dir(owner):
        if name.startswith("_") or name in skipped:
            continue
        member = getattr(owner if inspect.isclass(owner) else type(owner), name, None)
        entry = written(name, member) if inspect.isfunction(member) else f"{name}`"
        if not re.search(rf"[`.]{re.escape(entry)}", SECTIONS[section]):
            absent.append(entry)
    return absent


@pytest.mark.parametrize("name", longaxis.__all__)
def test_each_public_name_has_its_signature(name):
    assert f"`{name}`" in API.partition("\n## ")[0]
    # Users do not call these.
    if name not in ("ConvergenceWarning", "InputError", "Model", "plot"):
        assert f"`{written(name, getattr(longaxis, name))}" in API


@pytest.mark.parametrize("name", longaxis.plot.__all__)
def test_each_figure_has_its_signature(name):
    assert f"`{written(name, getattr(longaxis.plot, name))}" in SECTIONS["Figures"]


def test_models_and_lessons_have_every_member():
    model = longaxis.fit(DATA, 2)
    assert undocumented(model, "Model") == []
    assert undocumented(model.method, "Model", dir(tuple)) == []
    assert undocumented(longaxis.PartialFit(), "PartialFit") == []
    assert undocumented(longaxis.explain("students"), "Lesson") == []


@pytest.mark.parametrize("name", ["PCA", "IncrementalPCA"])
def test_estimators_have_every_addition(name):
    ours, theirs = (getattr(home, name)(2).fit(DATA) for home in (longaxis, decomposition))
    for_routing = [member for member in dir(ours) if member.endswith("_request")]
    assert undocumented(ours, "Estimators", [*dir(theirs), *for_routing]) == []


def test_diagnostics_and_their_results_have_every_member():
    found = longaxis.diagnose(longaxis.fit(DATA, 2), DATA, labels={"side": ["a", "b"] * 15})
    intervals = found.intervals(resamples=20)
    results = [found.ranks(), found.outliers(), found.rotation(), found.categories("side")]
    for owner in (found, *results, found.adequacy, found.advice[0], intervals, intervals.loadings):
        assert undocumented(owner, "Diagnostics", dir(tuple)) == []


@pytest.mark.parametrize("result", [Compression, Expression, Baskets, Segment, Favourite])
def test_the_uses_results_have_every_member(result):
    for_the_report = ("summary", "report", "table", "for_pandas")
    assert undocumented(result, "Uses", [*dir(tuple), *for_the_report]) == []


def spellings(command):
    options = [one for one in command.params if isinstance(one, click.Option)]
    return {name for option in options for name in (*option.opts, *option.secondary_opts)}


@pytest.mark.parametrize("name", program.commands)
def test_the_manual_has_each_command_and_its_options(name):
    assert f"`longaxis {name}" in (ROOT / "docs" / "command-line.md").read_text("utf-8")
    options = spellings(program) | spellings(program.commands[name])
    assert options - set(re.findall(OPTION, MANUAL)) == set()


def test_the_manual_names_no_option_that_is_gone():
    real = {"--help"}.union(*map(spellings, [program, *program.commands.values()]))
    for script in ROOT.glob("examples/*.py"):
        real |= set(re.findall(OPTION, script.read_text("utf-8")))
    assert {name for name in re.findall(OPTION, MANUAL) if name.startswith("--")} - real == set()
