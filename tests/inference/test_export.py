import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biowavenet.cli import main
from biowavenet.inference.table import phase_tables
from biowavenet.readers import read_person
from biowavenet.recording.table import to_frame
from biowavenet.workflows import export
from tests import made_up
from tests.inference.phase_models import TOY, assert_same_rows, made_up_model

ROOT = Path(__file__).parents[2]
# Importing any of these then fails.
WITHOUT_OURS = (
    "import runpy, sys; sys.modules.update(dict.fromkeys(['torch', 'pandas', 'onnx', 'biowavenet'])); "
    "del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
)


def test_the_example_runs_the_exported_step_alone_and_agrees_with_the_phase_table(tmp_path):
    model, step, minutes = made_up_model(replace(TOY, layers=1)), tmp_path / "a.onnx", tmp_path / "a.csv"
    model.trained_channels = ("light_lux", "heart_rate_bpm")
    model.save(tmp_path / "model")
    assert main(["export", "--model", str(tmp_path / "model"), "--out", str(step)]) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"model", "a.onnx"}
    assert str(ROOT).encode() not in step.read_bytes()

    samples = to_frame(replace(made_up.recording(0, 12 * 1440), zone_known=True))
    samples.loc[::50, "heart_rate_bpm"] = 0
    samples.drop(index=np.r_[100:107, 5000:9000]).to_csv(minutes, index=False)
    command = [sys.executable, "-c", WITHOUT_OURS, ROOT / "examples" / "onnx_stream.py", step, minutes]
    found = pd.read_csv(io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout))
    assert set(found["status"]) == {"ok", "warming_up", "no_signal"}
    assert_same_rows(found, phase_tables(model, [read_person([minutes]).recording])[0], 1e-3)


def test_refusals_name_the_fix_and_write_nothing(tmp_path, capsys, monkeypatch):
    out = str(tmp_path / "step.onnx")
    assert main(["export", "--out", str(tmp_path / "step.csv")]) == 2
    assert main(["export", "--out", out, "--model", "shipped/encoder"]) == 2
    monkeypatch.setattr(export, "find_spec", lambda name: None)
    assert main(["export", "--out", out]) == 2
    suffix, head, extra = capsys.readouterr().err.splitlines()
    assert "ends in .onnx" in suffix
    assert "finetune" in head
    assert "pip install 'biowavenet[onnx]'" in extra
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_stream_batch_and_onnx_agree_over_60_days_with_the_shipped_model():
    subprocess.run([sys.executable, ROOT / "scripts" / "score_stream.py", "agreement"], check=True)
