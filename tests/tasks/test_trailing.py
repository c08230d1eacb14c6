"""The statistics that a detector's head reads, against pandas on minutes with gaps."""

import numpy as np
import pandas as pd
import pytest
import torch

from biowavenet.model.trailing import PER_CHANNEL, WINDOWS_EPOCHS, shares_above, trailing_statistics


def minutes(seed, epochs):
    """Two channels as a table, and as the head is given them. The second reports every 5 minutes."""
    rng = np.random.default_rng(seed)
    x = rng.normal(1, 0.5, (5 * epochs, 2))
    x[rng.random(len(x)) < 0.2, 0] = x[np.arange(len(x)) % 5 > 0, 1] = x[40:95] = np.nan
    values = torch.tensor(x, dtype=torch.float32).reshape(1, epochs, 5, 2)
    return pd.DataFrame(x), values.nan_to_num(), values.isfinite()


@pytest.mark.parametrize(("seed", "epochs"), [(0, 1), (1, 40), (2, 4032)])
def test_statistics_are_those_of_pandas(seed, epochs):
    x, values, observed = minutes(seed, epochs)
    by_epoch, expected = x.groupby(x.index // 5), []
    present, extent = by_epoch.mean(), (by_epoch.transform("max") - by_epoch.transform("min")) + 0 * x
    for window in (*WINDOWS_EPOCHS, epochs):

        def over(table, statistic="mean", window=window, **options):
            return table.rolling(5 * window, min_periods=1).agg(statistic, **options)[4::5].to_numpy()

        recent = present.rolling(window, min_periods=1)
        expected += [over(x), present - over(x), recent.max() - present, present - recent.min()]
        expected += [np.log(0.03 + over(x, "std", ddof=0)), over(x.notna()), over(extent)]
        expected += [over(np.log(0.03 + x.diff(lag).abs())) for lag in (1, 2, 5)]
    found = trailing_statistics(values, observed)[0].numpy()
    assert found.shape == (epochs, 2 * PER_CHANNEL)
    np.testing.assert_allclose(found, np.hstack(expected), atol=1e-4)


def test_shares_count_only_measured_minutes():
    x, values, observed = minutes(3, 30)
    found = shares_above(values, observed, torch.tensor([[-1.0, 1.0], [0.5, 1.5]]))[0].reshape(30, 2, 2, 2)
    above = (x[1] > 0.5).where(x[1].notna()).astype(float)
    np.testing.assert_allclose(found[:, 1, 0, 0], above.groupby(x.index // 5).mean(), atol=1e-6)
    np.testing.assert_allclose(found[:, 1, 1, 0], above.expanding().mean()[4::5], atol=1e-6)
    assert (found[:, 0, 1, 0] == 1).all()
