"""Timing whole processes from a cold start, on tables that are generated once."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from timing import best_seconds

LONGAXIS = [sys.executable, "-m", "longaxis"]

# Rows and columns. `mixed` also has text, weights and gaps.
SHAPES = {
    "small": (350, 5),
    "medium": (40_000, 25),
    "large": (500_000, 50),
    "huge": (5_000_000, 50),
    "tall": (3_000_000, 4),
    "broad": (6_000, 2_500),
    "wide": (200, 50_000),
    "mixed": (300_000, 18),
}


def arguments(description, names):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "longaxis"))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave the peer out")
    parsed = parser.parse_args()
    parsed.folder.mkdir(exist_ok=True)
    os.chdir(parsed.folder)
    # An installed package has its bytecode, so let a working copy have it too.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    return parsed


def provide(words):
    """Generate the tables among a command's words, such as `tall.csv`, that are not there yet."""
    for path in map(Path, words):
        if path.suffix and path.name.partition(".")[0] in SHAPES and not path.exists():
            with ProcessPoolExecutor(1) as child:  # A process inherits its parent's peak memory.
                child.submit(_generate, path).result()


def compare(name, ours, script, settings):
    """Print the best time and the peak memory of a command, and of a script that does the same."""
    provide(ours)
    commands = {"ours": [*LONGAXIS, *ours]}
    if script and not settings.alone:
        commands["script"] = [sys.executable, "-W", "ignore", "-c", script, *ours]
    peaks = {}

    def run(who):
        process = subprocess.Popen(commands[who], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        complaint = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name}, {who}: {complaint.decode()}")
        peaks[who] = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    seconds = best_seconds({who: partial(run, who) for who in commands}, settings.rounds)
    cells = [f"{seconds[who]:6.2f} s {peaks[who]:5.0f} MB" for who in commands]
    ratio = [f"{seconds['script'] / seconds['ours']:5.1f}x"] if "script" in seconds else []
    print(f"{name:20}", *cells, *ratio, flush=True)


def _generate(path):
    import gzip

    import numpy as np
    import polars as pl
    import scipy.io
    import scipy.sparse

    shape, _, kind = path.name.partition(".")
    rows, columns = SHAPES[shape]
    random = np.random.default_rng(0)
    mixing = random.normal(size=(5, columns))

    def values(height):
        signal = random.normal(size=(height, 5)) @ mixing
        return (signal + random.normal(size=(height, columns))).round(6)

    def frame(start=0, most=rows):
        height = min(rows - start, most)
        numbers, more = values(height), {"id": [f"s{row}" for row in range(start, start + height)]}
        if shape == "mixed":
            numbers[random.random(numbers.shape) < 0.02] = np.nan
            more["city"] = random.choice(["Sète", "Lyon, 2e", "长沙", "Oslo"], height)
            more["weight"] = random.integers(1, 9, height)
        table = pl.DataFrame(numbers, [f"x{at}" for at in range(columns)], orient="row")
        return pl.DataFrame(more).hstack(table.fill_nan(None))

    def sparse():
        return scipy.sparse.random_array((rows, 20 * columns), density=0.01, rng=0, format="csr")

    def text(file):
        for start in range(0, rows, 500_000):
            file.write(frame(start, 500_000).write_csv(include_header=start == 0).encode())

    def packed(file):
        with gzip.open(file, "wb", 1) as inner:
            text(inner)

    writers = {
        "csv": text,
        "csv.gz": packed,
        "parquet": lambda file: frame().write_parquet(file),
        "xlsx": lambda file: frame().write_excel(file),
        "npy": lambda file: np.save(file, values(rows)),
        "mat": lambda file: scipy.io.savemat(file, {"X": values(rows)}),
        "npz": lambda file: scipy.sparse.save_npz(file, sparse()),
        "mtx": lambda file: scipy.io.mmwrite(file, sparse()),
    }
    with path.open("wb") as file:
        writers[kind](file)
