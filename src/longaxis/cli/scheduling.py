"""`--scheduler`: a table's rows are dealt out to a Dask cluster's workers as they are read."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from longaxis.errors import InputError, importing_extra
from longaxis.files.tables.table import Table
from longaxis.fitted.model import Model
from longaxis.fitting.entry import fit
from longaxis.fitting.partial import weighted_batches

with importing_extra("dask"):
    import dask.array
    from distributed import Client

_PATIENCE_SECONDS = 10


def fit_on_cluster(address: str, table: Table, **settings: Any) -> Model:
    with _connected(address) as client:
        samples = table.samples(settings["missing"])
        blocks = samples if isinstance(samples, Iterator) else [samples]
        chunks, weights = [], []
        for block, own in weighted_batches(blocks, table.weights()):
            sent = dask.delayed(client.scatter([block], hash=False)[0])
            chunks.append(dask.array.from_delayed(sent, block.shape, block.dtype))
            weights += [] if own is None else [own]
        joined = np.concatenate(weights) if weights else None
        data = dask.array.concatenate(chunks)
        return fit(data, weights=joined, features=table.features, **settings)


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        client = Client(address, timeout=_PATIENCE_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`,"
            " or leave --scheduler out."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, _PATIENCE_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The scheduler at {address} has no workers. Start some with `dask worker`."
            ) from None
        yield client
