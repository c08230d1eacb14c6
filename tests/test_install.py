"""The installed package, away from the checkout. It borrows the libraries of this environment."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = (
    "demo --out demo --people 14 --days 3 --pretrain_steps 2 --finetune_steps 2",
    "phase demo/cohort/recordings --out phase.csv --report phase.html",
    "pretrain --config tiny --optimizer.steps 2 --data demo/shards --out pretrain",
    "compare --config holdout --data demo/shards --labels demo/cohort/labels.csv --model shipped/phase --out compare",
)


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_verbs_run_with_the_packaged_configs_and_weights(source, tmp_path):
    """Both are made from the last commit."""
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", target, cwd=tmp_path)
        (target,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-deps",
        target,
        cwd=tmp_path,
    )
    # A path in a .pth file is searched last, and its own .pth files, which point to the checkout, are not read.
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import biowavenet; print(biowavenet.__file__)", cwd=tmp_path).startswith(
        str(site)
    )
    for command in COMMANDS:
        run(tmp_path / "env/bin/biowavenet", *command.split(), cwd=tmp_path)
    assert pd.read_csv(tmp_path / "phase.csv")["person"].nunique() == 14
    assert "biowavenet" in pd.read_csv(tmp_path / "compare/results.csv")["estimator"].tolist()
