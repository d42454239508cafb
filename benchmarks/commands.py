"""Each command from a cold start, beside a pandas and scikit-learn script where one can do the job.

    python benchmarks/commands.py [--folder DIR] [NAME ...]

A name is a command, or a command and a table: `fit`, `fit-mixed`. The script fills gaps with means,
which is less work than longaxis does. `compression.py` and `denoising.py` time large pictures.
"""

import subprocess
import sys
from pathlib import Path

from processes import LONGAXIS, arguments, compare, provide

FIT = """
import sys, joblib, pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

path = next(word for word in sys.argv if word.endswith(".csv"))
table = pd.read_csv(path)
numbers = table.filter(like="x")
if "weight" in table:
    numbers = numbers.loc[numbers.index.repeat(table["weight"])]
steps = [SimpleImputer()] * ("weight" in table) + [StandardScaler(), PCA(3)]
model = make_pipeline(*steps).fit(numbers)
joblib.dump(model, path + ".joblib")
"""
TRANSFORM = """
import sys, joblib, pandas as pd

table, model = pd.read_csv(sys.argv[3]), joblib.load(sys.argv[3] + ".joblib")
scores = pd.DataFrame(model.transform(table.filter(like="x")))
table[["id"]].join(scores).to_csv("out.csv", index=False)
"""
RECONSTRUCT = """
import sys, joblib, pandas as pd

table, model = pd.read_csv(sys.argv[3]), joblib.load(sys.argv[2][6:-4] + ".csv.joblib")
points = pd.DataFrame(model[-2:].inverse_transform(table.filter(like="PC").to_numpy()))
table[["id"]].join(points).to_csv("out.csv", index=False)
"""
PLOT = f"""{FIT}
from matplotlib import pyplot
pyplot.scatter(*model.transform(table.filter(like="x")).T[:2], s=2)
pyplot.savefig("out.png", dpi=300)
"""

ON_TABLES = {
    "fit": ("fit {table} {analysis} --model out.npz", FIT),
    "transform": ("transform model-{shape}.npz {table} -o out.csv", TRANSFORM),
    "reconstruct": ("reconstruct model-{shape}.npz scores-{shape}.csv -o out.csv", RECONSTRUCT),
    "plot": ("plot scores {table} {analysis} -o out.png", PLOT),
    "diagnose": ("diagnose {table} {analysis}", None),
    "report": ("report {table} {analysis} -o out.html", None),
    "explain": ("explain {table} --scale", None),
}
SHAPES = ("small", "mixed", "tall", "wide")
OTHERS = {
    "help": "--help",
    "baskets": "baskets log.csv --customer who --item what",
    "denoise": "denoise picture.png -o out.png",
    "compress": "compress picture.png -o picture.lax",
    "decompress": "decompress picture.lax -o out.png",
}
SMALL_INPUTS = """
import numpy as np, PIL.Image, longaxis

random = np.random.default_rng(0)
log = random.integers(0, [500, 40], (20_000, 2))
np.savetxt("log.csv", log, "c%d,i%d", header="who,what", comments="")
waves = 128 + 60 * np.sin(np.outer(*[np.linspace(0, 9, 256)] * 2))
PIL.Image.fromarray(random.normal(waves, 10).astype(np.uint8)).save("picture.png")
longaxis.compress("picture.png", "picture.lax")
"""


def prepared(shape):
    """The words that stand for a table and its analysis, once the saved fits of it are there."""
    table, analysis = f"{shape}.csv", "-k 3 --scale" + " --weights weight" * (shape == "mixed")
    if not Path(f"{table}.joblib").exists():
        provide([table])
        outputs = f"--model model-{shape}.npz --scores scores-{shape}.csv"
        for program in (LONGAXIS, [sys.executable, "-c", FIT]):
            words = f"fit {table} {analysis} {outputs}".split()
            subprocess.run([*program, *words], check=True, capture_output=True)
    return {"shape": shape, "table": table, "analysis": analysis}


def main():
    settings = arguments(__doc__.splitlines()[0], [*ON_TABLES, *OTHERS])
    print(f"{'':20} {'longaxis':>17} {'script':>17}")
    for name in settings.names or [*ON_TABLES, *OTHERS]:
        command, _, chosen = name.partition("-")
        if name in OTHERS:
            if not Path("picture.lax").exists():
                subprocess.run([sys.executable, "-c", SMALL_INPUTS], check=True)
            compare(name, OTHERS[name].split(), None, settings)
            continue
        line, script = ON_TABLES[command]
        for shape in [chosen] if chosen else SHAPES:
            compare(f"{command}-{shape}", line.format(**prepared(shape)).split(), script, settings)


if __name__ == "__main__":
    main()
