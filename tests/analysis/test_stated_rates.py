"""Seeded simulations: limits flag the share of rows they say, and intervals cover the truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import longaxis

SPECTRA = {
    "flat": (200, np.r_[30, 20, 10, np.ones(17)]),
    "sloping": (300, np.r_[30, 20, 10, 0.7 ** np.arange(17)]),
    "one left": (300, np.array([30, 20, 10, 1])),
    "few rows": (25, np.r_[90, 60, 30, np.ones(7)]),
    "wide": (40, np.r_[3000, 2000, 1000, np.ones(297)]),
}


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize("alpha", [0.05, 0.01])
def test_outlier_limits(name, alpha):
    (rows, variances), rng = SPECTRA[name], np.random.default_rng(0)
    rates = []
    for _ in range(max(60, 8000 // rows)):
        data, new = np.split(rng.normal(size=(rows + 300, len(variances))) * variances**0.5, [rows])
        model = longaxis.fit(data, 3)
        found = [longaxis.diagnose(model, part).outliers(alpha) for part in (data, new)]
        rates.append([[np.mean(f.t2 > f.t2_limit), np.mean(f.spe > f.spe_limit)] for f in found])
    assert_allclose(np.mean(rates, axis=0), alpha, rtol=0.3)


@pytest.mark.parametrize("name", SPECTRA)
@pytest.mark.parametrize(("among_fitted", "among_new"), [(0, 0.15), (0, 0.35), (0.15, 0.15)])
def test_rows_with_gaps_pass_the_limits_as_often(name, among_fitted, among_new):
    (rows, variances), rng = SPECTRA[name], np.random.default_rng(0)
    rows = 200 if among_fitted and name == "few rows" else rows
    mixing = variances[:, None] ** 0.5 * np.linalg.qr(rng.normal(size=(len(variances),) * 2)).Q
    rates = []
    for _ in range(max(12, 1200 // rows)):
        data, new = np.split(rng.normal(size=(rows + 300, len(variances))) @ mixing, [rows])
        for part, chance in ((data, among_fitted), (new, among_new)):
            part[rng.random(part.shape) < chance] = np.nan
        model = longaxis.fit(data, 3, missing="impute" if among_fitted else "error")
        found = longaxis.diagnose(model, new, missing="impute").outliers(0.05)
        gaps = np.isnan(new).sum(axis=1)
        has_error = gaps < len(variances) - 3  # Three values or fewer fit three axes exactly.
        passed = found.t2[gaps < len(variances)] > found.t2_limit
        rates.append([passed.mean(), np.mean(found.spe[has_error] > found.spe_limit)])
    assert_allclose(np.mean(rates, axis=0), 0.05, rtol=0.3)


@pytest.mark.parametrize("solver", ["covariance", "dual", "krylov", "qr"])
def test_every_route_learns_how_the_rest_is_spread(solver):
    variances = np.r_[30, 20, 10, 0.97 ** np.arange(397)]
    data = np.random.default_rng(0).normal(size=(500, 400)) * variances**0.5
    shares = np.linalg.svd(data - data.mean(axis=0), compute_uv=False) ** 2
    rest = shares[3:] / shares.sum()
    assert_allclose(longaxis.fit(data, 3, solver=solver).noise_squares, rest @ rest, rtol=0.2)


def test_the_column_at_fault_is_named(planted):
    data = planted(500, 12, [400, 200])
    model, new = longaxis.fit(data, 2), data[:20].copy()
    new[7, 4] += 15
    new[11] += 200 * model.components[0]
    found = longaxis.diagnose(model, new)
    flagged = found.outliers(1e-4)
    assert sorted(flagged.rows) == [7, 11]
    assert flagged.spe[7] > flagged.spe_limit > flagged.spe[11]
    blame = found.causes([7, 11])
    assert blame.argmax(axis=1).tolist() == [4, np.abs(model.components[0]).argmax()]
    assert_allclose(blame.sum(axis=1), 1)


def test_a_gross_outlier_does_not_hide_a_lesser_one(planted):
    data = planted(300, 12, [4000, 2000])
    data[5, 3] += 60
    data[9, 8] += 9
    assert longaxis.diagnose(longaxis.fit(data, 2), data).outliers(1e-4).rows.tolist() == [5, 9]


def test_bootstrap_intervals_cover_the_truth():
    rng, variances = np.random.default_rng(0), np.array([9, 4, 1, 0.5, 0.3])
    axes = np.linalg.qr(rng.normal(size=(5, 5))).Q
    covered = []
    for trial in range(240):
        data = rng.normal(size=(150, 5)) * variances**0.5 @ axes.T
        model = longaxis.fit(data, 2)
        found = longaxis.diagnose(model, data).intervals(0.9, 60, trial)
        aligned = axes[:, :2] * np.sign(np.diag(model.components @ axes))
        truths = variances[:2], variances[:2] / variances.sum(), aligned, aligned * [3, 2]
        pairs = zip(found, truths, strict=False)
        covered.append([np.mean((one.low < truth) & (truth < one.high)) for one, truth in pairs])
    assert_allclose(np.mean(covered, axis=0), 0.9, atol=0.04)
