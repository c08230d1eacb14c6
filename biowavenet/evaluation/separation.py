"""How well labelled spans separate among embeddings and in the circadian-residual space."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import silhouette_samples

from biowavenet.chronobiology.annotated import Annotated
from biowavenet.errors import require
from biowavenet.evaluation.label_scores import span_rows
from biowavenet.evaluation.residual_estimators import healthy_subspace
from biowavenet.evaluation.statistics import Interval, bootstrap_mean
from biowavenet.inference.embeddings import embed_recordings, with_channels
from biowavenet.inference.residual import Subspace
from biowavenet.model.files import Model
from biowavenet.recording.identity import name_hash

MOST_PER_CLASS = 200
"""As in the paper's figure."""
_LEAST_PER_CLASS = 3


@dataclass(frozen=True, kw_only=True, eq=False)
class Separation:
    """A sample of spans from people who had no part in the subspace."""

    rows: pd.DataFrame
    """`person`, `group`, `start_min`, `stop_min` and `value` of each span."""
    spaces: dict[str, NDArray[np.float64]]
    """[span, width] for `embedding` and `residual`."""
    subspace: Subspace

    def silhouette(self, space: str) -> Interval:
        """The mean silhouette at full width, from -1 to 1, with an interval over groups."""
        return bootstrap_mean(silhouette_samples(self.spaces[space], self.rows["value"]), self.rows["group"])


def separate(model: Model, people: Sequence[Annotated], components: int) -> Separation:
    """Every second group with a label of 0 gives the subspace, and the other groups give the spans."""
    _require_one_study(model, people)
    free = sorted({person.group for person in people if (person.scored.value == 0).any()}, key=name_hash)
    reference = set(free[::2])
    shown = {person.recording.person: person for person in people if person.group not in reference}
    require(shown, "Nobody is left to draw once the healthy reference is set aside. Give more people.")
    rows = (
        span_rows(list(shown.values())).sample(frac=1, random_state=0).groupby("value").head(MOST_PER_CLASS)
    )
    require(
        np.bincount(rows["value"], minlength=2).min() >= _LEAST_PER_CLASS,
        f"The figure needs {_LEAST_PER_CLASS} labels of each value, beside those of the half of the healthy "
        "people who give the subspace. Give more people.",
    )
    rows = rows.sort_index(ignore_index=True)
    means = []
    for name, own in rows.groupby("person", sort=False):
        (embedded,) = embed_recordings(model, [shown[name].recording])
        means.append(embedded.means(own["start_min"].to_numpy(), own["stop_min"].to_numpy()))
    z = np.vstack(means)
    subspace = healthy_subspace(model, [person for person in people if person.group in reference], components)
    return Separation(rows=rows, spaces={"embedding": z, "residual": subspace.residual(z)}, subspace=subspace)


def _require_one_study(model: Model, people: Sequence[Annotated]) -> None:
    """Embeddings tell devices apart far more easily than they tell conditions apart."""
    kinds = {}
    for person in people:
        recording = with_channels(person.recording, model.trained_channels)
        kinds[f"{' and '.join(sorted(recording.channels))} from {recording.source}"] = recording.person
    require(
        len(kinds) == 1,
        f"{'; '.join(f'{name} has {kind}' for kind, name in list(kinds.items())[:2])}. The figure would separate "
        "devices or studies. Give one study as one folder, and name the shared channels with --channels.",
    )
