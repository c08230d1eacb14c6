import importlib
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import biowavenet
from biowavenet.cli import main, run_verb
from biowavenet.config import load_config, presets

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("verb", "name"), [(verb, name) for verb in biowavenet.VERBS for name in presets(verb)]
)
def test_every_shipped_config_loads(verb, name):
    assert isinstance(load_config(verb, name), importlib.import_module(f"biowavenet.workflows.{verb}").Config)


def test_the_four_sizes():
    sizes = {name: load_config("pretrain", name).model for name in ("tiny", "small", "base", "large")}
    assert [(size.width, size.layers) for size in sizes.values()] == [(48, 3), (96, 4), (384, 8), (768, 12)]


@pytest.mark.parametrize("verb", biowavenet.VERBS)
def test_every_verb_has_help(verb, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([verb, "--help"])
    assert "--out" in capsys.readouterr().out


def test_flags_override_the_file_wherever_they_stand(tmp_path):
    (tmp_path / "c.yaml").write_text("people: 5\ndays: 3\n")
    assert (
        main(
            ["simulate", "--people", "2", "--config", str(tmp_path / "c.yaml"), "--out", str(tmp_path / "o")]
        )
        == 0
    )
    assert [len(pd.read_parquet(path)) for path in tmp_path.glob("o/recordings/*")] == [3 * 1440] * 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pretrian", "no verb 'pretrian'"),
        ("pretrain --out o", "data"),
        ("pretrain --data d --out o", "d has no index.parquet"),
        ("pretrain --data d --out o --config huge", "preset of pretrain: base, large"),
        ("pretrain --data d --out o --config typo.yaml", r"typo.yaml: .*'devics'"),
        ("pretrain --data d --out o --optimizer.steps many", "optimizer.steps"),
        ("pretrain --data d --out o --trainer.devices 3", r"batch_size \(8\) must be a multiple"),
        ("finetune --data d --labels absent.csv --out o", "absent.csv"),
        ("pretrain --data d --data e --out o", "--data is given 2 times"),
        ("finetune --data d --labels l --out o --config unset.yaml", r"(?s)unset.yaml: .*hold_out"),
        ("prepare absent --out o", "absent: there is no such file"),
    ],
)
def test_bad_input_exits_2_with_one_message_and_no_output(command, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("typo.yaml").write_text("trainer: {devics: 2}")
    Path("unset.yaml").write_text("hold_out:")
    assert main(command.split()) == 2
    assert re.search(message, capsys.readouterr().err)
    assert not Path("o").exists()


def test_yaml_as_people_type_it(tmp_path):
    path = tmp_path / "c.yaml"
    for text in ("", "# nothing yet\n", "trainer:\n  # devices: 2\nmodel:\n  oscillator:\n"):
        path.write_text(text)
        assert load_config("pretrain", path) == load_config("pretrain")
    path.write_bytes("optimizer:\r\n  learning_rate: 1e-4\r\n".encode("utf-16"))
    assert load_config("pretrain", path).optimizer.learning_rate == 1e-4
    path.write_text("data: [~/shards]")
    assert load_config("compare", path).data == [str(Path.home() / "shards")]


def test_a_flag_changes_one_value_of_a_presets_optional_block(tmp_path):
    command = ["compare", "--config", "quick", "--simulate.people", "2", "--out"]
    with pytest.raises(biowavenet.InputError, match="3 folds from 2"):
        run_verb(command[0], [*command[1:], str(tmp_path)])


def test_an_empty_working_directory_is_filled_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["simulate", "--people=1", "--days=2", "--out=."]) == 0
    assert sorted(path.name for path in Path().iterdir()) == ["labels.csv", "manifest.csv", "recordings"]


def test_converting_loads_no_torch_and_inference_no_training_stack():
    check = "import sys, biowavenet.cli, biowavenet.{}; sys.exit(any(name in sys.modules for name in {}))"
    for module, absent in (("workflows.convert", ["torch"]), ("inference.phase", ["lightning", "wandb"])):
        assert subprocess.run([sys.executable, "-c", check.format(module, absent)]).returncode == 0


def readme_commands(word):
    text = (ROOT / "README.md").read_text().replace("\\\n", " ")
    return [
        shlex.split(line, comments=True)[1:]
        for line in text.splitlines()
        if re.match(f"scripts/run .*{word}", line)
    ]


def test_the_readmes_first_commands_follow_a_traveller(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [main(command) for command in readme_commands("runs/try")] == [0, 0]
    dlmo_hour = pd.read_csv("runs/try/phase.csv")["dlmo_hour"].to_numpy()
    before, after, last = (dlmo_hour[[day * 288 - 1 for day in (4, 6, 14)]] - 12) % 24
    assert after - before > 5 > 2 > abs(last - before), "it stays on home time at first, and then follows"
    assert '<img src="data:' in Path("runs/try/report.html").read_text()


def test_the_readmes_demo_runs_small_and_continues(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (command,) = readme_commands("demo")
    command += ["--people=14", "--days=3", "--pretrain_steps=2", "--finetune_steps=2"]
    assert main(command) == 0
    results = pd.read_csv("runs/demo/results.csv")
    assert set(results["estimator"]) == {"biowavenet", "clock", "random_forest", "strong_trees"}
    assert set(results["reference"]) == {"simulated"}
    assert '<img src="data:' in Path("runs/demo/report.html").read_text()
    assert main(command) == 0
    assert main([*command, "--seed=1"]) == 2


def test_the_readmes_chain_runs_on_real_files(real_data, tmp_path, monkeypatch):
    """With a few people and steps."""
    monkeypatch.chdir(tmp_path)
    for study, pattern in (("insomnia", "*/?10[1-3]*"), ("melidos", "acttrust/2[01]*")):
        for file in real_data(study).glob(pattern):
            link = Path("data", study, file.relative_to(real_data(study)))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
    commands = readme_commands("runs/real")
    assert [command[0] for command in commands] == ["prepare", "label", "pretrain", "finetune", "compare"]
    quick = {
        "prepare": ["--jobs=1"],
        "pretrain": ["--optimizer.steps=2"],
        "finetune": ["--optimizer.steps=2", "--baselines=[clock]"],
        "compare": ["--jobs=1", "--set={random_forest.trees: [5]}"],
    }
    for command in commands:
        assert main(command + quick.get(command[0], [])) == 0
    results = pd.read_csv("runs/real/compare/results.csv", index_col="estimator")
    assert set(results["reference"]) == {"model-derived"}
    assert results.loc["biowavenet", "cmae_h"] < 3
