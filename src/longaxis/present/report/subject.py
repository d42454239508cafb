"""What a report is about. The statistics are the analysis layer's; each is asked for once."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from longaxis.analysis.advice import Advice, advise
from longaxis.analysis.associations import Association, associations
from longaxis.analysis.outliers import Outliers, outliers
from longaxis.analysis.quality import correlations
from longaxis.analysis.ranks import Ranks, ranks
from longaxis.analysis.spectrum import is_quick_in_full, with_more_components
from longaxis.analysis.study import Study
from longaxis.blocks.block import Array
from longaxis.errors import InputError
from longaxis.fitted.model import Model
from longaxis.present.figures.columns import checked_shape
from longaxis.present.rows.cloud import FALSE_ALARM, Cloud, thinned
from longaxis.present.rows.groups import MOST_GROUPS, Groups, interpreted
from longaxis.present.rows.samples import Samples
from longaxis.present.words.catalogue import Words
from longaxis.present.words.naming import feature_names, told_apart

NOTABLE = 0.1  # The least share of a component's variance that a label is said to explain.
_EXPLORED, _DESCRIBED, _MOST_LABELS, _FEW_COLUMNS = 10, 4, 20, 40
_HELD_SCORES = 2**25
_LONGEST_NAME, _MOST_QUESTIONS = 60, 200


@dataclass(frozen=True, eq=False)
class Subject:
    name: str
    fitted: Study
    """The fit of `samples.data`. Its components are those that the report says matter."""
    samples: Samples
    words: Words
    is_count_chosen: bool = False
    """Whether the user, rather than the "auto" rule, said how many components to keep."""
    group: str | None = None
    image_shape: tuple[int, ...] | None = None
    notes: Sequence[str] = ()
    """How the file was read."""
    preparation: Sequence[str] = ()
    """What was done to the data before the fit, as sentences for the methods paragraph."""
    is_transposed: bool = False

    def __post_init__(self) -> None:
        if not self.kept:
            raise InputError("There is nothing to show without a component. Keep at least one.")

    @property
    def kept(self) -> int:
        return self.fitted.model.n_components

    @property
    def has_many_columns(self) -> bool:
        return self.model.n_features > _FEW_COLUMNS

    @cached_property
    def model(self) -> Model:
        return with_more_components(self.fitted)

    def first(self, count: int) -> Study:
        return self._widest.leading(count)

    @cached_property
    def _explored(self) -> int:
        return int(np.clip(_HELD_SCORES // len(self.samples), _DESCRIBED, _EXPLORED))

    @cached_property
    def _widest(self) -> Study:
        """Every other study is a view of this one's scores, which take most of the memory."""
        study = Study(self.model, self.fitted.data, self.fitted.given_weights)
        study = study.leading(max(self._explored, self.kept))
        study.weights  # noqa: B018 (worked out now, with the scores, for the views to share)
        return study

    @cached_property
    def study(self) -> Study:
        """The components that can be looked at."""
        return self.first(self._explored)

    @cached_property
    def kept_study(self) -> Study:
        return self.first(self.kept)

    @property
    def described(self) -> int:
        """How many components are put into words: those that matter, but at least a plane."""
        return min(max(self.kept, 2), _DESCRIBED, self.model.n_components)

    @property
    def compared(self) -> int:
        """How many are compared with the labels. A weak component may still follow one."""
        return min(_DESCRIBED, self.model.n_components)

    @cached_property
    def is_all_noise(self) -> bool:
        """Whether PC1 was kept only because the "auto" rule always keeps one."""
        if self.is_count_chosen or self.kept > 1 or self.model.n_features < 2:
            return False
        if self.ranks is None or any(advice.kind == "units" for advice in self.advice):
            return False
        return not (self.ranks.parallel or self.ranks.gavish_donoho)

    @cached_property
    def ranks(self) -> Ranks | None:
        """What each rule would keep, unless finding every component would be slow."""
        return ranks(self.kept_study) if is_quick_in_full(self.model) else None

    @cached_property
    def correlations(self) -> Array:
        return correlations(self.study)

    @cached_property
    def outliers(self) -> Outliers:
        return outliers(self.kept_study, FALSE_ALARM / (2 * self.model.n_samples))

    @cached_property
    def unusual(self) -> Array:
        """The flagged rows, the most unusual first."""
        return self.outliers.rows

    @cached_property
    def advice(self) -> list[Advice]:
        return advise(self.kept_study, self.labels, lambda row: self.samples.names([row])[0])

    @cached_property
    def labels(self) -> dict[str, object]:
        """The labels that might go with the scores, starting with the one the user named."""
        samples = self.samples
        names = [
            name for name in samples.labels.columns if name not in (*samples.codes, samples.id)
        ]
        names.sort(key=lambda name: name != self.group)
        return {name: interpreted(samples.labels[name]) for name in names[:_MOST_LABELS]}

    @cached_property
    def associations(self) -> list[Association]:
        """With the first components, the user's group and then the strongest first."""
        found = associations(self.first(self.compared), self.labels)
        shares = self.model.explained_variance_ratio[: self.compared]
        return sorted(found, key=lambda one: (one.label != self.group, -one.beyond_chance @ shares))

    @cached_property
    def colourings(self) -> list[Groups]:
        """The ways to colour the rows, with the most telling first."""
        names = [self.group, *(str(found.label) for found in self.associations)]
        labels = (self.samples.labels[name] for name in dict.fromkeys(names) if name is not None)
        return [Groups.of(label, self.words) for label in labels]

    @cached_property
    def telling(self) -> list[Groups]:
        """The colourings worth a figure: the user's choice, and labels that explain much."""
        names = {
            found.label
            for found in self.associations
            if found.beyond_chance.max() > NOTABLE and found.terms < MOST_GROUPS
        }
        return [groups for groups in self.colourings if groups.title in {*names, self.group}]

    @property
    def groups(self) -> Groups | None:
        return next(iter(self.telling), None)

    @property
    def scored(self) -> int:
        """How many rows have scores, which those left out for their gaps do not."""
        return int(np.count_nonzero(self.study.used))

    @property
    def dropped(self) -> int:
        return len(self.samples) - self.scored

    @property
    def filled(self) -> int:
        """How many missing values were estimated."""
        return self.model.imputation.cells if self.model.imputation else 0

    @cached_property
    def shown(self) -> Array:
        """The rows that are drawn, the same in every figure."""
        return thinned(self.study.scores, self.groups, self.unusual)

    def short_names(self, columns: Array) -> list[str]:
        """These columns' names, at a length that a sentence can list."""
        names = feature_names(self.model)
        # Beside the table's other names, so that a column is called the same in every sentence.
        among = [*(names[column] for column in columns), *names[:_MOST_QUESTIONS]]
        return told_apart(among, _LONGEST_NAME)[: len(columns)]

    def cloud(self, points: Array, most_named: int = 0) -> Cloud:
        named = self.unusual[:most_named]
        return Cloud(points, self.groups, self.samples.names, named, shown=self.shown)

    @cached_property
    def picture_shape(self) -> tuple[int, ...] | None:
        """The shape given; or a square, if the columns are named like pixels and behave so."""
        model, side = self.model, math.isqrt(self.model.n_features)
        if self.image_shape:
            return checked_shape(self.image_shape, model)
        if side < 8 or side * side != model.n_features:
            return None
        if not all(re.match("(?i)column_|pixel|px", str(name)) for name in model.features or ()):
            return None
        first = model.components[0].reshape(side, side)
        return (side, side) if (first[1:] * first[:-1]).sum() > 0.5 else None
