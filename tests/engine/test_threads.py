"""Fits beside other work: threads, worker processes, forks and interrupts."""

import gc
import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits
from truth import assert_promise, decaying

import longaxis
from longaxis import threads


def blas_counts():
    return {info["filepath"]: info["num_threads"] for info in threadpool_info()}


@pytest.mark.parametrize("solver", ["covariance", "krylov", "qr"])
def test_many_cores_give_the_same_answer(monkeypatch, solver):
    monkeypatch.setattr(threads, "available", lambda: 13)
    data = decaying(9000, 120)
    assert_promise(longaxis.fit(data, 5, solver=solver), data)


def test_the_users_thread_limit_is_kept(monkeypatch):
    monkeypatch.setattr(threads._helpers, "start", lambda _: pytest.fail("a thread was started"))
    data = decaying(9000, 120)
    with threadpool_limits(1):
        assert_promise(longaxis.fit(data, 5), data)


def test_overlapping_fits_give_the_same_bits_and_restore_blas():
    data = decaying(9000, 120)
    alone, before = longaxis.fit(data, 5), blas_counts()
    with ThreadPoolExecutor(4) as pool:
        for model in pool.map(lambda _: longaxis.fit(data, 5), range(12)):
            assert_array_equal(model.components, alone.components)
    assert blas_counts() == before


def test_an_interrupt_restores_blas():
    def interrupted(part):
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt

    before = blas_counts()
    with pytest.raises(KeyboardInterrupt):
        list(threads.run(interrupted, [0, 1], 2))
    assert blas_counts() == before


def test_one_estimator_serves_many_threads_from_its_first_use():
    data = decaying(3000, 60)
    expected, pca = longaxis.PCA(5).fit(data).transform(data), longaxis.PCA(5).fit(data)
    with ThreadPoolExecutor(8) as pool:
        for _, scores in pool.map(lambda _: (pca.components_, pca.transform(data)), range(32)):
            assert_array_equal(scores, expected)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_each_route_inside_joblib_workers(backend):
    tall, before = decaying(3000, 130), blas_counts()
    jobs = [(tall, "auto"), (tall.T, "auto"), (tall, "krylov"), (tall, "qr")]
    jobs += [(scipy.sparse.csr_array(tall * (tall > 0.2)), "auto"), (tall[:50, :4], "auto")]
    # Large arrays reach the processes as read-only memory maps.
    models = joblib.Parallel(2, backend=backend)(
        joblib.delayed(longaxis.fit)(data, 3, solver=solver) for data, solver in jobs
    )
    for model, (data, _) in zip(models, jobs, strict=True):
        assert_promise(model, data)
    assert blas_counts() == before


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own():
    data = decaying(9000, 120)
    expected = longaxis.fit(data, 5)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        model = pool.apply_async(longaxis.fit, (data, 5)).get(60)
    assert_array_equal(model.components, expected.components)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_interrupts_at_any_moment_leave_nothing_behind():
    data, random = decaying(9000, 120), np.random.default_rng(0)
    expected, before = longaxis.fit(data, 5), blas_counts()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # Python drops an interrupt that lands in a collector's callback.
    try:
        for delay in 10 ** random.uniform(-4.5, -2, 200):
            assert is_interrupted(data, delay)
            assert blas_counts() == before
    finally:
        gc.enable()
        signal.signal(signal.SIGALRM, previous)
    assert_array_equal(longaxis.fit(data, 5).components, expected.components)


def is_interrupted(data, delay):
    try:
        signal.setitimer(signal.ITIMER_REAL, delay)
        for _ in range(1000):
            longaxis.fit(data, 5)
    except KeyboardInterrupt:
        return True
    return False


def test_a_helpers_error_reaches_the_caller():
    meeting = threading.Barrier(2)

    def fail_in_the_helper(part):
        meeting.wait(30)
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    with pytest.raises(MemoryError):
        list(threads.run(fail_in_the_helper, [0, 1], 2))
