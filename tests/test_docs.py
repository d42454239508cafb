"""The manual's links lead somewhere, and its examples run."""

import re
import shlex
import shutil
from pathlib import Path

import av
import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image

from longaxis.cli import program

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text("utf-8")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
CANNOT_RUN = {"docs/gpu.md": "Its example needs a CUDA device."}


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(script):
    """The arguments of each call of longaxis. Installing, and other programs, are left out."""
    calls = [shlex.split(call, comments=True) for call in re.split(r"\n|&&", script)]
    return [words[1:] for words in calls if words and Path(words[0]).name == "longaxis"]


def write_genes(folder, random):
    names, is_cancer = [f"s{number}" for number in range(12)], np.arange(12) % 2
    rates = random.lognormal(4, 1, (60, 1)) * random.lognormal(0, 1, (60, 1)) ** is_cancer
    counts = pl.DataFrame(random.poisson(rates), names)
    genes = pl.DataFrame({"gene": [f"g{number}" for number in range(60)]})
    genes.hstack(counts).write_csv(folder / "counts.tsv", separator="\t")
    genes.hstack(counts.select(pl.all().log1p())).write_csv(folder / "genes.csv")
    sheet = {"sample": names, "cancer": np.where(is_cancer, "Cancer", "Normal")}
    pl.DataFrame(sheet).write_csv(folder / "samples.csv")


def write_purchases(folder, random):
    households = random.integers(40, size=1000)
    items = np.array(["tea", "jam", "rice", "soda", "pizza", "crisps"])
    categories = items[random.integers(4, size=1000) + households % 2 * 2]
    log = {"household": households, "category": categories, "sales": random.uniform(1, 5, 1000)}
    pl.DataFrame(log).write_csv(folder / "log.csv")


def write_media(folder, random):
    frames = random.normal(np.linspace(60, 190, 48)[:, None], 10, (8, 32, 48, 3)).astype(np.uint8)
    Image.fromarray(frames[0]).save(folder / "photo.png")
    tifffile.imwrite(folder / "stack.tif", frames[..., 0])
    with av.open(folder / "clip.mp4", "w") as clip:
        stream = clip.add_stream("libx264", 25, width=48, height=32)
        for frame in [*(av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in frames), None]:
            clip.mux(stream.encode(frame))


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """A small file for each name that the examples read."""
    folder = tmp_path_factory.mktemp("stand-ins")
    shutil.copytree(ROOT / "examples", folder / "examples")
    for write in (write_genes, write_purchases, write_media):
        write(folder, np.random.default_rng(0))
    return folder


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page, broken = ROOT / name, []
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_readme_lists_every_page(readme):
    pages = [name for name in PAGES if name.startswith("docs/")]
    assert [name for name in pages if f"]({name})" not in PAGES[readme]] == []


@pytest.mark.parametrize("name", [name for name in PAGES if BLOCK.search(PAGES[name])])
def test_examples_run(name, stand_ins, tmp_path, monkeypatch, request):
    """A page's examples run in order, in one folder and one namespace."""
    if name in CANNOT_RUN:
        pytest.skip(CANNOT_RUN[name])
    shutil.copytree(stand_ins, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    request.addfinalizer(lambda: plt.close("all"))
    namespace = {}
    for language, code in BLOCK.findall(PAGES[name]):
        assert language in ("python", "sh", "text"), f"Name this block's language:\n{code}"
        if language == "python":
            exec(compile(code, name, "exec"), namespace)
        for arguments in commands(code) if language == "sh" else []:
            result = CliRunner().invoke(program, arguments, catch_exceptions=False)
            assert result.exit_code == 0, f"longaxis {shlex.join(arguments)}\n{result.output}"
