"""The device and the head in CONTRIBUTING.md, as printed there. Its baseline is run in test_compare.py."""

import importlib
import re
from pathlib import Path

import pandas as pd
import pytest

import biowavenet
from biowavenet.model.files import load_model
from biowavenet.model.task_head import TASK_HEADS
from biowavenet.readers.formats import READERS
from tests import made_up

PAGE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text()


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    for name, code in re.findall(r"```python\n# \S+/(\w+\.py)\n(.*?)```", PAGE, re.DOTALL):
        (tmp_path / name).write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_device(monkeypatch):
    Path("log.txt").write_text("ACME logger\nStamp;L;MOV\n2024-03-15 08:00;120;7\n2024-03-15 08:01;80;0\n")
    monkeypatch.setitem(READERS, "ACME", importlib.import_module("acme"))
    table = biowavenet.read("log.txt")
    assert table[["light_lux", "activity_counts"]].to_numpy().tolist() == [[120, 7], [80, 0]]


def test_a_task_head(tmp_path, monkeypatch):
    monkeypatch.setitem(TASK_HEADS, "linear", "linear_head:LinearHead")
    recordings = [made_up.recording(seed, 360) for seed in range(4)]
    labels = pd.DataFrame({"person": ["p0", "p1", "p2", "p3"], "kind": "ill", "value": [0, 1, 0, 1]})
    settings = {"task": "ill", "hold_out": False, "optimizer.steps": 2, "model.layers": 1}
    config = biowavenet.load_config("finetune", None, settings | {"detector.head": "linear"})
    shards = made_up.shards(tmp_path / "shards", recordings)
    model = biowavenet.finetune(data=shards, labels=labels, out="run", config=config)
    assert sum(weight.numel() for weight in load_model(model).task_head.parameters()) == 48 + 1
    with pytest.raises(biowavenet.InputError, match="'hrv' is no registered head for yes-or-no"):
        biowavenet.load_config("finetune", None, {"detector.head": "hrv"})
