"""An untrained model with every path alive, and a comparison of phase tables."""

from dataclasses import replace

import numpy as np
import torch

from biowavenet.chronobiology.phase import wrap
from biowavenet.model.calibration import Calibration
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseHead
from tests import made_up

TOY = replace(made_up.TOY, oscillator=OscillatorConfig(companions=2, tether_per_hour=0.006))
"""It has tethered companions, as the shipped model does."""


def made_up_model(config=TOY):
    model = Model(made_up.encoder(config))
    model.phase_head = PhaseHead(config.width, config.oscillator.companions)
    torch.nn.init.normal_(model.phase_head.network[-1].weight, std=0.3)
    model.calibration = Calibration(scale=0.7, groups=10, floor_hours=2.0)
    return model.eval()


def assert_same_rows(found, expected, tolerance_rad=2e-4):
    assert len(found) == len(expected) > 0
    for name in ("time", "status"):
        assert found[name].tolist() == expected[name].tolist()
    for name, rad_per_unit in (("phase_rad", 1), ("dlmo_hour", np.pi / 12), ("cbt_min_hour", np.pi / 12)):
        assert (found[name].isna() == (found["status"] == "no_signal")).all()
        difference_rad = wrap((found[name].to_numpy() - expected[name].to_numpy()) * rad_per_unit)
        assert np.nanmax(np.abs(difference_rad)) < tolerance_rad
    np.testing.assert_allclose(found["interval_hours"], expected["interval_hours"], rtol=1e-3)
