"""The circadian-residual space: what is left of an embedding without the main directions of healthy ones."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from biowavenet.errors import require
from biowavenet.inference.embeddings import Embedded
from biowavenet.inference.past import blocks_with_past
from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR

COMPONENTS = 32
"""The paper's choice."""
PHASE_BINS = 24
_FULL_BIN_EPOCHS = EPOCHS_PER_HOUR


@dataclass(frozen=True, kw_only=True, eq=False)
class Subspace:
    """The mean and the leading principal components of healthy embeddings."""

    mean: NDArray[np.float64]
    basis: NDArray[np.float64]
    """[width, component], orthonormal."""
    residual_rms: float
    """The root mean square length of the healthy residuals."""
    variance_share: float
    """The share of healthy variance that the components hold."""
    phase_share: float
    """The share that circadian phase alone explains. The components hold more than the rhythm."""

    def __str__(self) -> str:
        return (
            f"{self.basis.shape[1]} components hold {self.variance_share:.1%} of healthy variance; "
            f"circadian phase alone explains {self.phase_share:.1%}"
        )

    def residual(self, z: NDArray[np.floating]) -> NDArray[np.float64]:
        """`z - U U' z` for centred embeddings [..., width]."""
        centred = z - self.mean
        return centred - centred @ self.basis @ self.basis.T

    def score(self, z: NDArray[np.floating]) -> NDArray[np.float64]:
        """The length of each residual, in units of a healthy one."""
        return np.linalg.norm(self.residual(z), axis=-1) / self.residual_rms


def least_epochs(components: int) -> int:
    """How many healthy epochs a subspace needs. With as few as it has components, no residual is left."""
    return 2 * components + EPOCHS_PER_HOUR


def require_components(components: int, width: int) -> None:
    """Refuse a subspace that leaves no residual."""
    require(
        0 <= components < width,
        f"components is {components}, but this model's embeddings have {width} numbers. Choose from 0 to "
        f"{width - 1}.",
    )


def fit_subspace(healthy: Iterable[Embedded], components: int = COMPONENTS) -> Subspace:
    """The subspace of these people's measured epochs, read one person at a time.

    Phases are matched: each person counts once in each hour of circadian phase, however long they were
    recorded in it, and each of those hours counts alike. An hour seen only briefly counts for less.
    """
    epochs, moments = 0, np.zeros(())
    for z, phase_rad, measured in healthy:
        require_components(components, z.shape[1])
        bins = np.floor(phase_rad[measured] * PHASE_BINS / (2 * np.pi)).astype(int) % PHASE_BINS
        # With a leading 1, one product holds the weight, the sum and the sums of squares.
        rows = np.column_stack([np.ones(len(bins)), z[measured]])
        parts = [rows[bins == index] for index in range(PHASE_BINS)]
        moments = moments + np.stack([part.T @ part / max(len(part), _FULL_BIN_EPOCHS) for part in parts])
        epochs += len(bins)
    require(
        epochs >= least_epochs(components),
        f"The healthy reference has {epochs} measured epochs of 5 minutes, and {components} components need "
        f"{least_epochs(components)}. Give more recordings, or fewer components.",
    )
    moments = moments[moments[:, 0, 0] > 0] / np.maximum(moments[moments[:, 0, 0] > 0, :1, :1], 1)
    weights = moments[:, 0, 0] / moments[:, 0, 0].sum()
    bin_means = moments[:, 0, 1:] / moments[:, :1, 0]
    mean = weights @ bin_means
    variances, directions = np.linalg.eigh(
        moments[:, 1:, 1:].sum(0) / moments[:, 0, 0].sum() - np.outer(mean, mean)
    )
    variances = variances[::-1].clip(min=1e-12)
    return Subspace(
        mean=mean,
        basis=directions[:, ::-1][:, :components],
        residual_rms=float(np.sqrt(variances[components:].sum())),
        variance_share=float(variances[:components].sum() / variances.sum()),
        phase_share=float(weights @ np.square(bin_means - mean).sum(1) / variances.sum()),
    )


def scores_against_past(embedded: Embedded, components: int = COMPONENTS) -> NDArray[np.float64]:
    """[epoch] each residual's length against the person's own past; NaN until that spans a day.

    Before then, a phase that is merely new would score higher than any episode.

    A subspace fits the epochs that it came from far better than any later ones. So the unit is the median
    length over the epochs between those and the scored ones.
    """
    require_components(components, embedded.z.shape[1])
    z, phase_rad, measured = embedded
    scores = np.full(len(z), np.nan)
    for block, past in blocks_with_past(len(z)):
        between = past.stop + np.flatnonzero(measured[past.stop : block.start])
        if past.stop >= EPOCHS_PER_DAY and measured[past].sum() >= least_epochs(components) and len(between):
            subspace = fit_subspace([Embedded(z[past], phase_rad[past], measured[past])], components)
            scores[block] = subspace.score(z[block]) / np.median(subspace.score(z[between]))
    return np.where(measured, scores, np.nan)
