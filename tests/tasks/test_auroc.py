"""AUROC and its intervals, against scikit-learn and a closed form."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from biowavenet.evaluation.label_scores import Aurocs
from biowavenet.evaluation.statistics import draw_groups


def table(groups, values):
    return pd.DataFrame({"person": groups, "group": groups, "value": values})


def test_the_cohort_and_each_resample_agree_with_scikit_learn_despite_ties():
    rng = np.random.default_rng(0)
    groups, values = rng.integers(12, size=400), rng.integers(2, size=400)
    score = (values + rng.normal(size=400)).round(1)
    samples = Aurocs(table(groups, values), {"it": score}).samples["it"]
    assert samples[0] == pytest.approx(roc_auc_score(values, score))
    for sample, drawn in zip(samples[1::1000], draw_groups(12)[::1000], strict=True):
        rows = np.concatenate([np.flatnonzero(groups == group) for group in drawn])
        assert sample == pytest.approx(roc_auc_score(values[rows], score[rows]))


def test_intervals_cover_the_truth_and_repeating_a_person_does_not_narrow_them():
    rng, values, covered = np.random.default_rng(1), np.arange(40) % 2, 0
    for _ in range(40):
        score = values + rng.normal(size=40)
        once = Aurocs(table(np.arange(40), values), {"it": score}).results().iloc[0]
        covered += once["ci_low"] < norm.cdf(0.5**0.5) < once["ci_high"]
    assert covered >= 35
    often = (
        Aurocs(table(np.arange(40).repeat(9), values.repeat(9)), {"it": score.repeat(9)}).results().iloc[0]
    )
    assert (often["ci_low"], often["ci_high"]) == pytest.approx((once["ci_low"], once["ci_high"]))


def test_differences_are_paired():
    values = np.arange(30) % 2
    score = values + np.random.default_rng(2).normal(size=30)
    paired = Aurocs(table(np.arange(30), values), {"a": score, "b": np.exp(score), "c": -score}).paired()
    assert paired.iloc[0].tolist() == ["a", "b", 0, 0, 0]
    assert paired.iloc[1]["difference"] == pytest.approx(2 * roc_auc_score(values, score) - 1)


def test_tasks_that_share_people_are_resampled_together():
    rng, names = np.random.default_rng(3), np.array([f"p{at:02}" for at in range(30)])
    values, score = np.arange(20) % 2, rng.normal(size=20)
    samples = Aurocs(table(names[10:], values), {"it": score}, among=names).samples["it"]
    drawn = draw_groups(30)[0]
    rows = drawn[drawn >= 10] - 10
    assert samples[1] == pytest.approx(roc_auc_score(values[rows], score[rows]))
