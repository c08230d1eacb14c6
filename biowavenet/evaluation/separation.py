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
from biowavenet.inference.embeddings import embed_each, with_channels, worn_epochs
from biowavenet.inference.residual import Subspace
from biowavenet.model.files import Model
from biowavenet.recording.identity import name_hash

MOST_PER_CLASS = 200
"""As in the paper's figure."""
_LEAST_PER_CLASS = 3
_TOO_FEW = (
    f"The figure needs {_LEAST_PER_CLASS} labels of each value. It leaves out the half of the healthy people who "
    "give the subspace, and anyone whom the model was trained on. Give more people."
)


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
    """Every second group with a label of 0 gives the subspace. The rest give the spans, if the model never saw them."""
    _require_one_study(model, people)
    free = sorted({person.group for person in people if (person.scored.value == 0).any()}, key=name_hash)
    reference = set(free[::2])
    seen = set().union(*model.seen.values())
    shown = {
        person.recording.person: person
        for person in people
        if person.group not in reference and seen.isdisjoint(person.identity_hashes())
    }
    require(shown, _TOO_FEW)
    rows = (
        span_rows(list(shown.values())).sample(frac=1, random_state=0).groupby("value").head(MOST_PER_CLASS)
    )
    rows = rows.sort_index()
    recordings, means = [shown[name].recording for name in rows["person"].unique()], []
    for recording, embedded in zip(recordings, embed_each(model, recordings), strict=True):
        bounds_min = rows.loc[rows["person"] == recording.person, ["start_min", "stop_min"]].to_numpy().T
        means.append(embedded.where(worn_epochs(recording)).means(*bounds_min))
    z = np.vstack(means)
    known = np.isfinite(z[:, 0])
    rows, z = rows[known].reset_index(drop=True), z[known]
    require(np.bincount(rows["value"], minlength=2).min() >= _LEAST_PER_CLASS, _TOO_FEW)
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
