"""However a file is damaged, the outcome is a result or an `InputError`."""

import os
import random
from contextlib import suppress

import numpy as np
import pytest
from damage import VALUES, damaged, stored, tables
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import longaxis

ROUNDS = int(os.environ.get("LONGAXIS_FUZZ_ROUNDS", "24"))
TABLES = tables()
STARTS_A_PROCESS = ("mat", "sparse mat")


@pytest.mark.parametrize("kind", TABLES)
def test_tables(tmp_path, kind):
    path = tmp_path / "table"
    for seed in range(ROUNDS // 12 if kind in STARTS_A_PROCESS else ROUNDS):
        path.write_bytes(damaged(TABLES[kind], random.Random(seed)))
        with suppress(longaxis.InputError):
            model = longaxis.fit(path, missing="drop")
            assert model.explained_variance_ratio.sum() == pytest.approx(1)
            if kind in ("gzip", "xz"):  # These have checksums.
                assert_allclose(model.mean, VALUES.mean(axis=0))


@pytest.mark.parametrize("kind", ["csv", "european", "utf-16"])
def test_the_quick_way_through_text_agrees_with_the_careful_one(read, monkeypatch, kind):
    def outcome(content):
        try:
            return vars(read(content))
        except longaxis.InputError as error:
            return str(error)

    monkeypatch.setattr("longaxis.files.formats.decoding.FIRST_CHUNK_BYTES", 256)
    monkeypatch.setattr("longaxis.files.formats.decoding.CHUNK_BYTES", 256)
    contents = [damaged(TABLES[kind], random.Random(-seed)) for seed in range(ROUNDS // 2)]
    quick = list(map(outcome, contents))
    monkeypatch.setattr("longaxis.files.formats.delimited.read_plain", lambda *_: None)
    for content, found in zip(contents, quick, strict=True):
        assert_equal(found, outcome(content), repr(content))


@pytest.mark.parametrize("kind", ["model", "partial fit"])
def test_saved_fits(tmp_path, kind):
    path = tmp_path / "saved"
    content = stored(path)[kind]
    for seed in range(4 * ROUNDS):
        path.write_bytes(damaged(content, random.Random(seed)))
        with suppress(longaxis.InputError):
            is_model = kind == "model"
            model = longaxis.load(path) if is_model else longaxis.PartialFit.load(path).model()
            assert "PC1" in str(model)
            assert_array_equal(np.isfinite(model.scores(VALUES)), True)
