"""`--scheduler` gives the local result."""

import json
from pathlib import Path

import pytest
from distributed import LocalCluster
from numpy.testing import assert_allclose

from longaxis.cli import scheduling
from longaxis.files.tables import table

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins.csv"

pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def address():
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, silence_logs=50, **local) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("held_bytes", [0, 2**20])
@pytest.mark.parametrize("options", [[], ["--missing", "drop", "--weights", "year"]])
def test_a_cluster_gives_the_local_result(longaxis, monkeypatch, address, options, held_bytes):
    monkeypatch.setattr(table, "HELD_BYTES", held_bytes)
    command = ["fit", PENGUINS, "--scale", "--json", *options]
    here, there = (
        json.loads(longaxis(*command, *where).stdout) for where in ([], ["--scheduler", address])
    )
    assert there["n_samples"] == here["n_samples"]
    assert_allclose(there["components"], here["components"], atol=1e-9)
    assert_allclose(there["explained_variance"], here["explained_variance"], rtol=1e-9)


def test_a_bad_address_is_named(longaxis, monkeypatch):
    monkeypatch.setattr(scheduling, "_PATIENCE_SECONDS", 0.1)
    result = longaxis("fit", PENGUINS, "--scheduler", "nonsense://127.0.0.1", status=2)
    assert "No Dask scheduler answers at nonsense://127.0.0.1" in result.stderr
