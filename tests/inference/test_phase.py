import json
import re
from dataclasses import replace

import numpy as np
import pytest

from biowavenet.chronobiology.phase import wrap
from biowavenet.errors import InputError
from biowavenet.inference import chunks
from biowavenet.inference.phase import estimate_phase
from biowavenet.model.files import load_model
from tests import made_up
from tests.inference.phase_models import made_up_model


def every_epoch(model, recordings):
    return estimate_phase(model, recordings, [np.arange(5, len(one) + 1, 5) for one in recordings])


@pytest.mark.parametrize("causal", [True, False])
def test_neither_company_nor_chunking_changes_an_estimate(causal, monkeypatch):
    model = made_up_model(replace(made_up.TOY, causal=causal))
    recordings = [made_up.recording(seed, minutes) for seed, minutes in enumerate([703, 4000, 3, 1500, 703])]
    together = every_epoch(model, recordings)
    monkeypatch.setattr(chunks, "_DAYS_PER_CHUNK", 1)
    for recording, found in zip(recordings, together, strict=True):
        (alone,) = every_epoch(model, [recording])
        assert len(found.phase_rad) == len(recording) // 5
        assert (np.abs(wrap(found.phase_rad - alone.phase_rad)) < 1e-4).all()


def test_an_estimate_reads_up_to_its_minute_and_ignores_later_offsets_wear_and_core_temperature():
    model, recording = made_up_model(), made_up.recording(0)
    changed = made_up.recording(0)
    changed.channels["light_lux"][1999] = 1e5
    changed.channels["core_temp_c"] = np.full(len(changed), 37, np.float32)
    changed.utc_offset_min[100:] = 360
    changed.worn[:] = False
    before, after = estimate_phase(model, [recording, changed], [np.array([1995, 2000])] * 2)
    assert (np.abs(wrap(before.phase_rad - after.phase_rad)) < 1e-5).tolist() == [True, False]


@pytest.mark.parametrize("minute", [0, 7, 4325])
def test_minutes_off_the_grid_are_refused(minute):
    with pytest.raises(InputError, match="multiples of 5 from 5 to 4320"):
        estimate_phase(made_up_model(), [made_up.recording(0)], [np.array([minute])])


def test_a_saved_model_gives_the_same_estimates_and_uses_its_own_scaling(tmp_path):
    model, recordings = made_up_model(), [made_up.recording(0)]
    model.save(tmp_path / "model")
    np.testing.assert_equal(every_epoch(load_model(tmp_path), recordings), every_epoch(model, recordings))
    facts = json.loads((tmp_path / "model" / "config.json").read_text())
    facts["scaling"]["light_lux"]["mean"] = 9
    (tmp_path / "model" / "config.json").write_text(json.dumps(facts))
    assert load_model(tmp_path).encoder.scaler.mean[0] == 9


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("config.json", lambda x: re.sub(rb'(?<="format_version": )\d+', b"99", x), "format version 99"),
        ("config.json", lambda x: x[:50], "damaged"),
        ("config.json", lambda x: x.replace(b'"width": 12', b'"width": 24'), "size mismatch"),
        ("model.safetensors", lambda x: x[:-8], "damaged"),
    ],
)
def test_a_damaged_or_later_model_is_refused(tmp_path, name, change, message):
    made_up_model().save(tmp_path / "model")
    path = tmp_path / "model" / name
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path)
