"""`compare` as a user runs it, on files whose true phase is known in closed form."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biowavenet import compare, load_config, prepare
from biowavenet.chronobiology.references import ReferenceConfig
from biowavenet.cli import main
from biowavenet.config import presets
from biowavenet.errors import InputError
from biowavenet.evaluation.runs import plan_runs
from biowavenet.recording import INPUT_CHANNELS
from biowavenet.recording.identity import is_held_out
from biowavenet.workflows.compare import Config
from biowavenet.workflows.task import make_task
from tests.evaluation.toy import toy_person

SHIFTS_H = np.array([-3, -1.5, -0.5, 0.25, 0.75, 2.5])
WITNESS = "tests.evaluation.toy:Witness"
ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "files").mkdir()
    labels = []
    for number, shift_h in enumerate(SHIFTS_H):
        person = toy_person(f"q{number}", shift_h, seed=number)
        times = person.recording.local_time()
        pd.DataFrame({"time": times, **person.recording.channels}).to_csv(
            folder / f"files/q{number}.csv", index=False
        )
        phase = {"time": times[::30] + 1, "kind": "phase", "value": person.phase_rad[::30]}
        labels.append(pd.DataFrame({"person": f"q{number}", **phase, "reference": "measured"}))
    pd.concat(labels).to_csv(folder / "labels.csv", index=False)
    return folder


@pytest.fixture
def config(study, tmp_path):
    witness = {"estimator": WITNESS, "log": str(tmp_path / "fits")}
    return Config(
        data=study / "files",
        labels=study / "labels.csv",
        estimators={"witness": witness},
        baselines=(),
        folds=3,
        jobs=1,
    )


@pytest.fixture
def no_figures(monkeypatch):
    """Drawing takes longer than these fits, and has its own tests."""
    monkeypatch.setattr("biowavenet.report.page.sections", lambda *_: {})


def fits(tmp_path):
    """What the witness saw in each fit since the last call."""
    log = tmp_path / "fits.log"
    lines = log.read_text().splitlines()
    log.write_text("")
    return lines


def test_results_follow_from_the_truth_and_from_the_saved_predictions(config, tmp_path):
    out = tmp_path / "out"
    results = compare(out=out, config=replace(config, baselines=("clock", "strong_trees")))
    saved = pd.read_csv(out / "results.csv").set_index("estimator")
    assert saved.index.tolist() == results["estimator"].tolist() == ["witness", "clock", "strong_trees"]
    expected = {"cmae_h": np.abs(SHIFTS_H).mean(), "within_1h": 3 / 6, "within_2h": 4 / 6, "people": 6}
    assert saved.loc["witness", list(expected)].to_dict() == pytest.approx(expected, abs=1e-4)
    assert set(saved["reference"]) == {"measured"}

    rows, folds = pd.read_parquet(out / "predictions.parquet"), pd.read_csv(out / "folds.csv")
    error_h = np.arccos(np.cos(rows["clock_rad"] - rows["reference_rad"])) * 12 / np.pi
    assert error_h.groupby(rows["person"]).mean().mean() == pytest.approx(saved.loc["clock", "cmae_h"])
    by_fold_h = error_h.groupby([rows["fold"], rows["person"]]).mean().groupby("fold").mean()
    assert by_fold_h.std() == pytest.approx(saved.loc["clock", "fold_sd_h"])
    tested = folds[folds["role"] == "test"].set_index("person")["fold"]
    assert tested.to_dict() == rows.groupby("person")["fold"].first().to_dict()
    assert fits(tmp_path) == ["60 activity_counts heart_rate_bpm light_lux skin_temp_c"] * 3


@pytest.mark.usefixtures("no_figures")
class TestSweep:
    def test_a_stopped_sweep_continues_and_a_change_reruns_only_its_cells(self, config, tmp_path):
        out, config = tmp_path / "out", replace(config, set={"witness.fail_after": 2})
        with pytest.raises(KeyboardInterrupt):
            compare(out=out, config=config)
        assert len(fits(tmp_path)) == 2
        assert not (out / "results.csv").exists()
        first = compare(out=out, config=config)
        assert len(fits(tmp_path)) == 1
        pd.testing.assert_frame_equal(compare(out=out, config=out / "compare.json"), first)
        assert fits(tmp_path) == []

        more = config.set | {"witness.sweep": [{"modalities": ["M1"], "windows_min": [30]}], "clock": {}}
        assert compare(out=out, config=replace(config, set=more))["cmae_h"][0] == first["cmae_h"][0]
        assert fits(tmp_path) == ["30 light_lux"] * 3

    def test_a_damaged_cell_is_computed_again(self, config, tmp_path):
        first = compare(out=tmp_path / "out", config=config)
        fits(tmp_path)
        cell = next((tmp_path / "out/cells").glob("*.npz"))
        content = bytearray(cell.read_bytes())
        content[300] ^= 1
        cell.write_bytes(content)
        pd.testing.assert_frame_equal(compare(out=tmp_path / "out", config=config), first)
        assert len(fits(tmp_path)) == 1

    def test_changed_data_neither_overwrites_results_nor_reuses_cells(self, config, study, tmp_path):
        out, files = tmp_path / "out", shutil.copytree(study / "files", tmp_path / "files")
        config = replace(config, data=files)
        compare(out=out, config=config)
        fits(tmp_path)
        table = pd.read_csv(files / "q0.csv")
        table.loc[99, "light_lux"] += 1
        table.to_csv(files / "q0.csv", index=False)
        with pytest.raises(InputError, match="results of other data"):
            compare(out=out, config=config)
        for file in out.glob("*.*"):
            file.unlink()
        compare(out=out, config=config)
        assert len(fits(tmp_path)) == 3

    def test_someone_elses_file_is_not_overwritten(self, config, tmp_path):
        (tmp_path / "results.csv").write_text("mine")
        with pytest.raises(InputError, match=r"results\.csv"):
            compare(out=tmp_path, config=config)
        assert (tmp_path / "results.csv").read_text() == "mine"

    def test_the_manuals_own_class_runs_and_edits_to_it_or_its_files_take_effect(self, config, tmp_path):
        (source,) = re.findall(
            r"```python\n(# baselines/.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S
        )
        code, weights = tmp_path / "mine.py", tmp_path / "weights.txt"
        code.write_text(source)
        own = {"estimator": f"{code}:FixedMinimum", "minimum_hour": 5}

        def cmae_h():
            return compare(out=tmp_path / "out", config=replace(config, estimators={"own": own}))["cmae_h"][0]

        assert cmae_h() == pytest.approx(np.abs(SHIFTS_H).mean(), abs=1e-4)
        loaded = source.replace("= minimum_hour", "= float(open(minimum_hour).read())").replace(
            "float = 4.5", "str"
        )
        code.write_text(source.replace("= minimum_hour", "= minimum_hour + 4"))
        assert cmae_h() == pytest.approx(np.abs(SHIFTS_H - 4).mean(), abs=1e-4)
        code.write_text(loaded)
        own["minimum_hour"] = str(weights)
        for late_h in (1, 6):
            weights.write_text(str(5 + late_h))
            assert cmae_h() == pytest.approx(np.abs(SHIFTS_H - late_h).mean(), abs=1e-4)

    def test_parallel_fits_give_the_same_results(self, config, tmp_path):
        config = replace(config, estimators={"random_forest": {"trees": [5]}}, split="loo")
        serial, parallel = (
            compare(out=tmp_path / str(jobs), config=replace(config, jobs=jobs)) for jobs in (1, 2)
        )
        pd.testing.assert_frame_equal(serial, parallel)

    def test_skin_temperature_is_no_input_when_it_is_the_reference(self, config, tmp_path):
        sweep = {"witness.sweep": [{"modalities": ["M3"]}]}
        config = replace(config, labels=None, derive=ReferenceConfig(reference="skin_temp"), set=sweep)
        assert compare(out=tmp_path / "out", config=config)["reference"].item() == "measured proxy"
        assert set(fits(tmp_path)) == {"60 activity_counts heart_rate_bpm light_lux"}
        page = (tmp_path / "out/report.html").read_text()
        assert "Modality M3 is skipped: no skin temperature" in page
        assert "fitted to odd and to even days" in page

    def test_flags_override_a_file_and_shards_serve_as_data(self, study, tmp_path):
        shards = prepare(study / "files", out=tmp_path / "shards", jobs=1)
        file = tmp_path / "c.yaml"
        file.write_text(
            f"derive: {{}}\nbaselines: [clock]\nestimators:\n  w: {{estimator: '{WITNESS}', late_h: 9}}"
        )
        flags = ["--data", shards, "--labels", study / "labels.csv", "--split", "holdout", "--jobs", 1]
        flags += ["--set", "{w.late_h: 4, clock: false}", "--config", file, "--out", tmp_path / "out"]
        assert main(["compare", *map(str, flags)]) == 0
        held = [is_held_out(f"q{number}") for number in range(6)]
        (row,) = pd.read_csv(tmp_path / "out/results.csv").itertuples()
        assert (row.cmae_h, row.people) == (
            pytest.approx(np.abs(SHIFTS_H[held] - 4).mean(), abs=1e-4),
            sum(held),
        )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "There is no cohort"),
        (["--data", "somewhere"], "There is no reference"),
        (["--config", "quick", "--data", "somewhere"], "--simulate null"),
        (["--config", "quick", "--estimators.lstm.max_epochs", "3"], "--set"),
        (["--config", "quick", "--set", "{lstm: 3}"], "estimators.lstm"),
        (["--config", "quick", "--set", "{lstm.epochs: 3}"], "epochs"),
        (["--config", "quick", "--model", "somewhere"], "need a biowavenet estimator"),
        (["--config", "quick", "--folds", "13"], "13 folds from 12"),
        (["--modality", "M8"], "no modality 'M8'"),
    ],
)
def test_bad_input_gives_one_message_and_no_output(flags, message, tmp_path, capsys):
    assert main(["compare", *flags, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_model_paths_reach_only_the_biowavenet_entries_that_set_none():
    estimators = {"biowavenet": None, "scratch": {"estimator": "biowavenet", "pretrained": None}}
    assert Config(estimators=estimators, pretrained=Path("base")).entries() == {
        "biowavenet": {"pretrained": "base"},
        "scratch": {"estimator": "biowavenet", "pretrained": None},
        "clock": {},
        "strong_trees": {},
    }


@pytest.mark.parametrize("name", presets("compare"))
def test_every_preset_is_valid_and_stands_beside_the_yardsticks(name):
    config = load_config("compare", name)
    entries = {key: values for key, values in config.entries().items() if key != "chronos"}  # an extra
    runs, _ = plan_runs(entries, config.modality, INPUT_CHANNELS, make_task(config).family)
    yardsticks = {"clock", "strong_trees"} if config.task == "phase" else {"feature_forest"}
    assert yardsticks <= {run.estimator for run in runs}


@pytest.mark.slow
def test_the_quick_preset_makes_every_table_and_figure_of_the_study(tmp_path):
    compare(out=tmp_path, config="quick")
    page = (tmp_path / "report.html").read_text()
    assert all(
        part in page for part in ["table III", "table IV", *(f"figure {n}" for n in range(3, 7)), "floor"]
    )


def test_the_clock_has_the_error_of_the_cohort_mean_on_walchs_measured_dlmo(real_data, tmp_path):
    source = f"walch={real_data('walch')}"
    config = Config(data=source, labels=source, baselines=("clock",), split="loo", jobs=1)
    (row,) = compare(out=tmp_path, config=config).itertuples()
    hours = pd.read_csv(real_data("walch") / "dlmo.csv", dtype=str).pipe(lambda t: t.set_index(t.columns[0]))[
        "3pgml"
    ]
    hours = hours[pd.read_csv(tmp_path / "people.csv")["person"].str.removeprefix("walch-")].astype(float)
    others_h = (hours.sum() - hours) / (len(hours) - 1)
    assert (row.reference, row.cmae_h) == (
        "measured",
        pytest.approx((hours - others_h).abs().mean(), abs=0.03),
    )
