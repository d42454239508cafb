"""The planner's clear-cut choices."""

import os
import subprocess
import sys

import numpy as np
import pytest
from truth import assert_promise

import longaxis
from longaxis import machine, threads
from longaxis.blocks.block import DOUBLE
from longaxis.blocks.sparse import SparseBlock
from longaxis.solvers.goal import PROMISE, Goal
from longaxis.solvers.plan import plan
from longaxis.sources.inputs import read_input
from longaxis.sources.memory import InMemory


@pytest.mark.parametrize("cores", [1, 2, 64])
@pytest.mark.parametrize(
    ("shape", "density", "count", "expected"),
    [
        ((10**6, 30), None, 5, ("direct", "covariance")),
        ((103, 150_000), None, 10, ("direct", "dual")),
        ((20_000, 8000), None, 10, ("krylov", "covariance")),
        ((5000, 2000), None, 2000, ("direct", "covariance")),
        ((10**5, 10**6), 1e-4, 20, ("krylov", "dual")),
    ],
)
def test_routes(monkeypatch, cores, shape, density, count, expected):
    monkeypatch.setattr(threads, "available", lambda: cores)
    source = read_input(np.broadcast_to(0.0, shape)).source
    if density:
        source = InMemory(SparseBlock.imagined(shape, DOUBLE, density))
    chosen = plan(source, Goal(count, None, PROMISE[DOUBLE]), "auto")
    assert (chosen.route, chosen.side.name) == expected


@pytest.mark.parametrize("has_total", [False, True])
def test_float32_is_tried_for_all_components_only_where_it_will_do(has_total):
    data = np.random.default_rng(0).random((20_000, 12), np.float32)
    data[:, 0] += has_total * 100 * data[:, 1:].sum(axis=1)
    model = longaxis.fit(data, scale=True)
    assert "float32" not in model.method.reason
    assert (model.method.eigenvalue_error > 1e-7) != has_total
    assert_promise(model, data, scale=True)


def test_krylov_hands_over_when_a_share_needs_most_components():
    data = np.random.default_rng(0).standard_normal((400, 300))
    model = longaxis.fit(data, 0.9, solver="krylov")
    assert model.method.name == "covariance"
    assert_promise(model, data)


def test_krylov_restarts_within_the_memory_allowed(monkeypatch):
    data = np.random.default_rng(0).standard_normal((400, 300))
    monkeypatch.setattr(machine, "working_bytes", lambda: 3 * 8 * 300 * 70)
    model = longaxis.fit(data, 10, solver="krylov")
    assert model.method.name == "krylov"
    assert_promise(model, data)


def test_kernels_work_with_nowhere_to_cache_and_narrow_registers():
    script = """
import numba.core.caching, numpy as np
numba.core.caching.CacheImpl._locator_classes = []
from longaxis.blocks.block import DOUBLE
from longaxis.sources.inputs import read_block
data = np.random.default_rng(0).random((37, 150)).T
assert np.allclose(read_block(data).compiled().gram(DOUBLE)[1], data.T @ data)
"""
    oldest_processor = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    assert subprocess.run([sys.executable, "-c", script], env=oldest_processor).returncode == 0
