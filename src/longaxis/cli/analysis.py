"""Opening a table and fitting it, and what the commands say about the two."""

import json
import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from longaxis.analysis.advice import Advice, advise
from longaxis.analysis.study import Study
from longaxis.cli.terminal import progress
from longaxis.errors import ConvergenceWarning, InputError
from longaxis.files.names import ColumnFinder
from longaxis.files.options import TableOptions
from longaxis.files.output.results import label_columns
from longaxis.files.tables.reading import open_table, open_with_columns
from longaxis.files.tables.table import Table
from longaxis.fitted.describe import notes_beyond_gaps
from longaxis.fitted.model import Model
from longaxis.fitting.assembly import with_chosen_count
from longaxis.fitting.entry import fit
from longaxis.fitting.settings import Settings
from longaxis.text import visible


@contextmanager
def analysed(
    file: Path, options: TableOptions, scheduler: str | None = None, **settings: Any
) -> Iterator[tuple[Table, Model]]:
    """A table and its model. The table stays open for more passes."""
    with open_table(file, options) as table:
        settings["column_weights"] = _in_order(settings.get("column_weights"), table)
        with progress("Reading", table), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # It is among the model's notes.
            if scheduler is None:
                samples = table.samples(settings["missing"])
                model = fit(samples, weights=table.weights(), features=table.features, **settings)
            else:
                from longaxis.cli.scheduling import fit_on_cluster

                model = fit_on_cluster(scheduler, table, **settings)
        # The table's own note names such rows by their lines.
        yield table, replace(model, notes=tuple(n for n in model.notes if "no values" not in n))


@contextmanager
def compared(
    file: Path, options: TableOptions, model_path: Path, n_components: Any, missing: Any
) -> Iterator[tuple[Table, Model]]:
    """A table of new rows, and as much of a saved model as was asked for."""
    from longaxis.files.stored.model_file import load

    model = replace(load(model_path), missing=missing, notes=())
    if isinstance(n_components, int):
        model = model.leading(n_components)
    elif n_components in ("auto", "mle") and model.noise_deviation:
        raise InputError(f"-k {n_components} needs a model with all its components. Give a count.")
    model = with_chosen_count(model, Settings(n_components))
    with open_with_columns(file, model.features, model.n_features, options) as table:
        deque(table.screened(table.blocks(), missing), maxlen=0)
        yield table, model


def advice_on(table: Table, model: Model) -> list[Advice]:
    """From the rows at hand: a table too large to hold is judged by a sample, not read again."""
    rows = table.glimpse()
    study, labels = Study(model, rows.values, rows.weights), label_columns(table, rows.labels)
    return advise(study, labels, lambda row: f"{table.origin.row} {rows.lines[row]}")


def _in_order(weights: dict[str, float] | None, table: Table) -> list[float] | None:
    if not weights:
        return None
    finder, found = ColumnFinder(table.names, table.origin), dict.fromkeys(table.features, 1.0)
    for columns, weight in weights.items():
        for name in (table.names[at] for at in finder.many([columns], "--column-weight")):
            if name not in found:
                raise table.origin.error("it is not analysed, so takes no weight.", column=name)
            found[name] = weight
    return list(found.values())


def as_text(table: Table, model: Model) -> str:
    account = [f"{table.origin.name}: {table.describe()}", *table.columns()]
    return "\n".join([*map(visible, account), "", str(model)])


def as_json(table: Table, model: Model, advice: list[Advice]) -> str:
    result = {
        "n_samples": model.n_samples,
        "features": model.features,
        "labels": table.labels,
        "left_out": table.left_out,
        "mean": model.mean.tolist(),
        "scale": None if model.scale is None else model.scale.tolist(),
        "explained_variance": model.explained_variance.tolist(),
        "explained_variance_ratio": model.explained_variance_ratio.tolist(),
        "noise_variance": model.noise_variance,
        "components": model.components.tolist(),
        "method": model.method._asdict(),
        "n_imputed": 0 if model.imputation is None else model.imputation.cells,
        "advice": [one.as_json() for one in advice],
        "notes": [*table.notes(), *notes_beyond_gaps(model)],
    }
    return json.dumps(result)
