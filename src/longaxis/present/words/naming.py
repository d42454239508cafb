"""What a model's columns and components are called, and which columns matter most."""

import re
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

from longaxis.blocks.block import Array
from longaxis.fitted.model import Model
from longaxis.present.words.catalogue import Words
from longaxis.present.words.numerals import percent
from longaxis.text import visible

is_chinese = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef]").search


def shortened(name: str, most: int = 28) -> str:
    """A name that fits a figure. Its middle goes, since names often differ only at the end."""
    name, most = visible(name), most // 2 if is_chinese(name) else most
    return name if len(name) <= most else f"{name[: most - 1 - most // 3]}…{name[-(most // 3) :]}"


def told_apart(names: Sequence[str], most: int = 28) -> list[str]:
    """Names shortened together. Those that begin alike, as questions do, keep where they differ."""
    alike = defaultdict(set)
    for name in names:
        if shortened(name, most) != visible(name):
            alike[shortened(name, most).partition("…")[0]].add(name)
    rests: dict[str, str] = {}
    for group in (sorted(group) for group in alike.values() if len(group) > 1):
        common = commonprefix(group)  # noqa: RUF071 (these are no paths)
        # A little of what they share stays, from the start of a word.
        start = max(len(common) - (2 if is_chinese(common) else most // 4), 0)
        start = common.rfind(" ", max(start - most // 4, 0), start) + 1 or start
        if start > 1:
            ends = told_apart([name[start:] for name in group], most)
            rests |= {
                name: f"…{end.removeprefix('…')}" for name, end in zip(group, ends, strict=True)
            }
    return [rests.get(name) or shortened(name, most) for name in names]


def in_a_sentence(name: str) -> str:
    """A name of several words is quoted, or it would read as part of the sentence."""
    return f"“{name}”" if " " in name else name


def feature_names(model: Model) -> list[str]:
    if model.features is None:
        return [f"x{number}" for number in range(1, model.n_features + 1)]
    return [str(name) for name in model.features]


def axis_title(model: Model, component: int, words: Words) -> str:
    share = percent(model.explained_variance_ratio[component])
    return words("figures.axis", name=model.component_names[component], share=share)


def leading_columns(components: Array, most: int) -> Array:
    """All the columns in their own order; or, if too many, the heaviest of each component."""
    if components.shape[1] <= most:
        return np.arange(components.shape[1])
    ranked = np.argsort(-np.abs(components), axis=1, kind="stable")[:, :most]
    chosen = np.array(list(dict.fromkeys(ranked.T.ravel()))[:most])
    home = np.abs(components[:, chosen]).argmax(axis=0)
    return np.asarray(chosen[np.lexsort((-components[home, chosen], home))])
