"""The circadian-residual space against scikit-learn and closed forms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from biowavenet import InputError
from biowavenet.inference.embeddings import Embedded
from biowavenet.inference.residual import fit_subspace, scores_against_past

WIDTH, DAY = 10, 288


def person(seed, days=2, spread=None):
    """A circle of radius 3 in the first two numbers, with noise."""
    phase_rad = 2 * np.pi * (np.arange(days * DAY) + 0.5) / DAY
    spread = np.linspace(1, 0.1, WIDTH) if spread is None else spread
    z = 5 + spread * np.random.default_rng(seed).normal(size=(len(phase_rad), WIDTH))
    z[:, :2] += 3 * np.column_stack([np.cos(phase_rad), np.sin(phase_rad)])
    return Embedded(z, phase_rad, np.ones(len(z), bool))


@pytest.mark.parametrize("components", [1, 4, 9])
def test_with_even_phases_the_projection_is_scikit_learns(components):
    people, new = [person(seed) for seed in range(3)], person(9).z
    healthy = np.vstack([each.z for each in people])
    subspace, pca = fit_subspace(people, components), PCA(components, svd_solver="full").fit(healthy)
    np.testing.assert_allclose(
        subspace.residual(new), new - pca.inverse_transform(pca.transform(new)), atol=1e-9
    )
    assert subspace.variance_share == pytest.approx(pca.explained_variance_ratio_.sum())
    assert np.mean(subspace.score(healthy) ** 2) == pytest.approx(1)


def test_uneven_phases_match_a_weighted_decomposition():
    """One person is recorded for 6 days, and the other for 2, at only half of the phases."""
    long, short = person(0, days=6), person(1)
    short = short.where(np.sin(short.phase_rad) > 0)
    z = np.vstack([long.z, short.z[short.measured]])
    shared = np.sin(long.phase_rad) > 0
    weights = np.append(np.where(shared, 1 / 2, 1) / 6, np.full(short.measured.sum(), 1 / 2 / 2))
    centred = z - np.average(z, 0, weights)
    basis = np.linalg.svd(centred * np.sqrt(weights)[:, None], full_matrices=False).Vh[:3].T
    np.testing.assert_allclose(
        fit_subspace([long, short], 3).residual(z), centred - centred @ basis @ basis.T, atol=1e-9
    )


def test_the_share_of_phase_is_the_circles():
    subspace = fit_subspace([person(seed, spread=np.ones(WIDTH)) for seed in range(20)], 2)
    assert subspace.phase_share == pytest.approx(9 / (9 + WIDTH), abs=0.01)
    assert subspace.variance_share == pytest.approx(11 / (9 + WIDTH), abs=0.01)


@pytest.mark.parametrize(
    ("epochs", "components", "message"),
    [(19, 4, "has 19 measured epochs"), (0, 4, "has 0"), (DAY, 10, "0 to 9")],
)
def test_a_reference_that_would_leave_no_residual_is_refused(epochs, components, message):
    with pytest.raises(InputError, match=message):
        fit_subspace([person(0).where(np.arange(2 * DAY) < epochs)], components)


def test_against_the_past_only_a_new_direction_scores_and_only_after_a_day():
    own = person(0, days=6)
    own.z[1000:1020, 0] += 4
    own.z[1400:1420, -1] += 4
    scores = scores_against_past(own, 4)
    assert np.isnan(scores[:DAY]).all()
    assert np.median(scores[2 * DAY :]) == pytest.approx(1, abs=0.1)
    assert np.median(scores[1000:1020]) < 1.3
    assert scores[1400:1420].min() > 3


def test_means_pass_over_unmeasured_epochs():
    own = person(0).where((np.random.default_rng(0).random(2 * DAY) < 0.7) & (np.arange(2 * DAY) >= 12))
    hourly = (
        pd.DataFrame(own.z).where(pd.Series(own.measured), axis=0).groupby(np.arange(2 * DAY) // 12).mean()
    )
    start_min = np.arange(48) * 60
    assert hourly.iloc[0].isna().all()
    np.testing.assert_allclose(own.means(start_min, start_min + 60), hourly)
