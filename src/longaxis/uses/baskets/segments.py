"""Groups of customers with like scores, and whether they are any more than cuts through a cloud."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans, kmeans2, vq
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from longaxis.errors import InputError
from longaxis.files.grid.cells import Floats, Indices

MOST_SEGMENTS = 20
_MOST_TRIED, _MOST_SAMPLED, _STARTS, _MOST_BANDS = 8, 1500, 4, 10
_MOST_DRAWS, _ROWS_DRAWN = 12, 6000
# Kaufman and Rousseeuw's limit for any structure, and the least lead over crowds that have none.
LEAST_SILHOUETTE, LEAST_LEAD, LEAST_DEVIATIONS = 0.25, 0.15, 3


class Trial(NamedTuple):
    """How far apart k-means leaves a number of segments."""

    segments: int
    silhouette: float
    by_chance: tuple[float, ...]
    """For each draw of crowds that have no groups, their highest silhouette."""

    @property
    def baseline(self) -> float:
        return float(np.mean(self.by_chance))

    @property
    def is_weak(self) -> bool:
        needed = max(LEAST_LEAD, LEAST_DEVIATIONS * float(np.std(self.by_chance)))
        return self.silhouette < max(LEAST_SILHOUETTE, self.baseline + needed)


def segmented(
    scores: Floats, crowds: Callable[[np.random.Generator], list[Floats]], count: int | None
) -> tuple[Indices, Trial, list[Trial]]:
    """Each row's segment, from 0 for the largest; the trial that was chosen; and all of them.

    K-means cuts up anything, so there are crowds to beat. A normal cloud shows what a mere
    gradient of taste gets. `crowds` draws the scores of baskets that chance has filled. Few
    customers or items leave much to luck, so segments that beat one draw must beat more.
    """
    random, unit = np.random.default_rng(0), scores[:, 0].std()
    points, sample = scores / unit, _sample(scores / unit)
    most = min(len(np.unique(sample, axis=0)), len(sample) - 1)
    if count is not None and count > most:
        raise InputError(f"These customers make at most {most} segments. Ask for fewer.")
    counts = [count] if count else range(2, min(_MOST_TRIED, most, max(len(sample) // 4, 2)) + 1)

    def cloud() -> Floats:
        return np.asarray(random.standard_normal(sample.shape) * sample.std(axis=0))

    found, normal = (_tried(rows, list(counts), random) for rows in (sample, cloud()))
    trials = [Trial(k, found[k][1], ()) for k in counts]
    for draw in range(np.clip(_ROWS_DRAWN // len(points), 1, _MOST_DRAWS)):
        standing = [trial.segments for trial in trials if not draw or not trial.is_weak]
        if not standing:
            break
        rivals = [_tried(cloud(), standing, random) if draw else normal]
        rivals += [_tried(_sample(crowd / unit), standing, random) for crowd in crowds(random)]
        for at, (k, own, by_chance) in enumerate(trials):
            if k in standing:
                trials[at] = Trial(k, own, (*by_chance, max(rival[k][1] for rival in rivals)))
    if distinct := [trial for trial in trials if not trial.is_weak]:
        chosen = max(distinct, key=lambda trial: trial.silhouette)
    else:  # The silhouette alone would nearly always say 2.
        chosen = max(trials, key=lambda trial: trial.silhouette - normal[trial.segments][1])
    labels = vq(points, kmeans(points, found[chosen.segments][0])[0])[0]
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return ranks[labels], chosen, trials


def shuffled(
    tastes: csr_array, purchases: Indices, scores: Floats, random: np.random.Generator
) -> csr_array:
    """Each item's values dealt out anew, on their own, among customers who buy about as much.

    This shows what lopsided items get.
    """
    rows, items = tastes.shape
    # Ties fall at random, or the bands would keep tastes apart. Scores only undo the log's order.
    by_size = random.permutation(np.argsort(scores[:, 0].round(9), kind="stable"))
    by_size = by_size[np.argsort(purchases[by_size], kind="stable")]
    bands = np.array_split(by_size, np.clip(rows // 20, 1, _MOST_BANDS))
    ranks = np.argsort(np.argsort(tastes.sum(axis=0).round(9)))
    # The customers of a band sit in a ring, which turns by a different amount for each item.
    dealt = tastes.tocoo(copy=True)
    band_of, seat = np.empty((2, rows), int)
    for number, band in enumerate(bands):
        random.shuffle(band)
        band_of[band], seat[band] = number, np.arange(len(band))
    sizes, turns = np.bincount(band_of), random.integers(1 << 30, size=(items, len(bands)))[ranks]
    theirs = band_of[dealt.row]
    seats = (seat[dealt.row] + turns[dealt.col, theirs]) % sizes[theirs]
    dealt.row = np.concatenate(bands)[(sizes.cumsum() - sizes)[theirs] + seats]
    return dealt.tocsr()


def drawn(
    shares: Floats, purchases: Indices, random: np.random.Generator
) -> tuple[csr_array, Indices]:
    """Baskets of like sizes, filled by customers who all have the same taste; and their sizes.

    A few purchases of a few items can fall in only so many ways, and each way looks like a group.
    """
    rows = min(len(purchases), _MOST_SAMPLED)
    sizes = np.quantile(purchases, (np.arange(rows) + 0.5) / rows, method="nearest").astype(int)
    items = random.choice(len(shares), sizes.sum(), p=np.sort(shares))
    lines = np.ones(len(items)), (np.repeat(np.arange(rows), sizes), items)
    return csr_array(lines, (rows, len(shares))), sizes


def _sample(points: Floats) -> Floats:
    """Evenly spaced by their scores, so that the order of the log's lines makes no difference."""
    ordered = points.round(9)[np.lexsort(points.round(9).T[::-1])]
    steps = np.linspace(0, len(points) - 1, min(len(points), _MOST_SAMPLED))
    return ordered.take(steps.astype(int), axis=0)


def _tried(
    points: Floats, counts: list[int], random: np.random.Generator
) -> dict[int, tuple[Floats, float]]:
    """The centres and the silhouette, for each number of segments."""
    distances, results = cdist(points, points), {}
    most = len(np.unique(points, axis=0))
    for count in counts:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One of the clusters is empty")
            seeds = [
                kmeans2(points, min(count, most), 1, minit="++", rng=random)[0]
                for _ in range(_STARTS)
            ]
        centres = min((kmeans(points, seed, thresh=1e-4) for seed in seeds), key=lambda f: f[1])[0]
        results[count] = centres, silhouette(distances, vq(points, centres)[0])
    return results


def silhouette(distances: Floats, labels: Indices) -> float:
    """The mean of (b - a) / max(a, b), for a point's mean distance a from the others of its
    segment and b from the nearest other segment. A point alone counts as 0 (Rousseeuw, 1987).
    """
    members = labels[:, None] == np.unique(labels)
    if members.shape[1] < 2:
        return 0.0
    sums, sizes = distances @ members.astype(float), members.sum(axis=0)
    company = members @ sizes - 1
    own = sums[members] / np.maximum(company, 1)
    nearest = np.where(members, np.inf, sums / sizes).min(axis=1)
    return float(np.mean((company > 0) * (nearest - own) / np.maximum(nearest, own)))
