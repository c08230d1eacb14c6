"""`phase` as users run it."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biowavenet import InputError, phase
from biowavenet.cli import main
from biowavenet.model.calibration import Calibration
from biowavenet.model.files import Model
from biowavenet.model.heads import PhaseHead
from biowavenet.recording.table import to_frame
from biowavenet.report import phase_page
from biowavenet.report.actogram import actogram
from biowavenet.report.rhythm import Rhythm, typical_night
from biowavenet.workflows import people
from biowavenet.workflows.phase import daily_phase
from tests import made_up
from tests.inference.phase_models import assert_same_rows

MINUTES = to_frame(replace(made_up.recording(0, 4 * 1440), start=np.datetime64("2024-03-04T12:00")))
COLUMNS = ["time", "phase_rad", "dlmo_hour", "cbt_min_hour", "interval_hours", "status"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """One person's file, a study of two, and a toy model in three stages."""
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    for name in ("me.csv", "study/a.csv", "study/<b>.csv"):
        MINUTES.to_csv(name, index=False)
    model = Model(made_up.encoder())
    model.save(Path("pretrained"))
    model.phase_head = PhaseHead(made_up.TOY.width)
    model.save(Path("uncalibrated"))
    model.calibration = Calibration(scale=1.0, groups=17, floor_hours=1.7)
    model.save(Path("toy"))


def words(path):
    return " ".join(re.sub(r"<[^>]*>", "", Path(path).read_text(encoding="utf-8")).split())


def test_the_shipped_model_needs_no_flag_writes_nothing_and_loads_no_training_stack():
    before = set(Path().rglob("*"))
    code = "import sys; from biowavenet.cli import main; assert main(['phase', 'me.csv']) == 0; print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert re.search(r"Thu 2024-03-07 \d\d:\d\d +\d\d:\d\d +±\d+\.\d h +100% +ok", said)
    heavy = {"lightning", "wandb", "webdataset", "torchmetrics", "matplotlib", "sklearn", "scipy"}
    assert "torch" in said.split()
    assert not heavy & set(said.split())
    assert set(Path().rglob("*")) == before


def test_files_hold_what_python_returns_and_a_night_has_the_tables_estimate():
    assert (
        main(["phase", "me.csv", "--model=toy", "--tz=Asia/Tokyo", "--out=p.csv", "--daily=n.parquet"]) == 0
    )
    table = phase(MINUTES, model="toy", tz="Asia/Tokyo")
    assert list(table) == COLUMNS
    assert table["time"].iloc[[0, -1]].tolist() == ["2024-03-04T12:05:00+09:00", "2024-03-08T12:00:00+09:00"]
    pd.testing.assert_frame_equal(pd.read_csv("p.csv"), table, atol=1e-4)
    nights = daily_phase("me.csv", model="toy", tz="Asia/Tokyo")
    pd.testing.assert_frame_equal(pd.read_parquet("n.parquet"), nights)
    assert len(nights) == 4
    for night in nights[:3].itertuples():
        last = table[table["time"] < night.cbt_min].iloc[-1]
        assert night.cbt_min_hour == pytest.approx(last["cbt_min_hour"], abs=0.1)


@pytest.mark.parametrize("dlmo", ["2024-03-06T23:40", "2024-03-06 22:40Z", "06.03.2024 23:40", "dlmo.csv"])
def test_a_measured_dlmo_moves_later_estimates_to_it_and_no_earlier_one(dlmo):
    Path("dlmo.csv").write_text("person,time,kind\nyou,2024-03-05 19:00,dlmo\nme,2024-03-06 23:40,dlmo\n")
    assert main(["phase", "me.csv", "--model=toy", "--tz=Europe/Berlin", "--dlmo", dlmo, "--out=p.csv"]) == 0
    plain, own = phase("me.csv", model="toy", tz="Europe/Berlin"), pd.read_csv("p.csv")
    row = plain["time"].tolist().index("2024-03-06T23:45:00+01:00")
    np.testing.assert_allclose(own["phase_rad"][:row], plain["phase_rad"][:row])
    before_h, after_h = ((table["dlmo_hour"][row] - 23.667 + 12) % 24 - 12 for table in (plain, own))
    assert abs(after_h) < 0.2 * abs(before_h)


def test_a_cohort_corrects_only_the_labelled_and_reports_every_failure(capsys, monkeypatch):
    monkeypatch.setattr(phase_page, "MOST_SECTIONS", 1)
    Path("study/short.csv").write_text("time,steps\n2024-03-04 10:00,1\n2024-03-04 10:01,2\n")
    Path("dlmo.csv").write_text("person,time,kind\na,2024-03-06 23:40,dlmo\nA,2024-03-06 23:40,dlmo\n")
    outputs = ["--out=p.parquet", "--daily=n.csv", "--report=r.html"]
    assert main(["phase", "study", "--model=toy", "--dlmo=dlmo.csv", *outputs]) == 2
    complaints = capsys.readouterr().err
    for complaint in ("short: the recording is shorter than 5 minutes", "line 3: no recording of"):
        assert complaint in complaints
        assert complaint in words("r.html")
    table, alone = pd.read_parquet("p.parquet"), phase("me.csv", model="toy")["phase_rad"]
    assert list(table) == ["person", *COLUMNS]
    np.testing.assert_allclose(table.query("person == '<b>'")["phase_rad"], alone, atol=1e-4)
    assert not np.allclose(table.query("person == 'a'")["phase_rad"], alone, atol=0.01)
    assert pd.read_csv("n.csv")["person"].value_counts().to_dict() == {"<b>": 4, "a": 4}
    page = Path("r.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    assert page.count("<section") == 1


def test_people_estimated_in_groups_each_get_their_own_rows(monkeypatch):
    monkeypatch.setattr(people, "_GROUP_MIN", 1000)
    tables = {f"p{seed}": to_frame(made_up.recording(seed, 400 + 50 * seed)) for seed in range(4)}
    cohort = phase(pd.concat(tables, names=["person", None]).reset_index(level=0), model="toy")
    assert cohort["person"].unique().tolist() == list(tables)
    for name, rows in cohort.groupby("person"):
        assert_same_rows(rows, phase(tables[name], model="toy"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["me.csv", "--report=r.pdf"], "ends in .html"),
        (["me.csv", "--daily=n.txt"], ".csv or .parquet"),
        (["me.csv", "--daily=me.csv"], "Choose another --daily"),
        (["me.csv", "--dlmo=21:30"], "like 2024-03-05T21:30"),
        (["me.csv", "--dlmo=21.5"], "like 2024-03-05T21:30"),
        (["me.csv", "--dlmo=2024-03-05"], "like 2024-03-05T21:30"),
        (["me.csv", "--dlmo=2023-03-05T21:30"], "outside the recording"),
        (["me.csv", "--dlmo=absent.csv"], "no such file"),
        (["me.csv", "--dlmo=others.csv"], "no DLMO for 'me', only for you"),
        (["study", "--dlmo=2024-03-05T21:30"], "there are several people"),
        (["study", "--model=pretrained"], "no phase head"),
        (["me.csv", "--model=study"], "no config.json"),
    ],
)
def test_a_mistake_gives_one_message_and_no_file(arguments, message, capsys):
    Path("others.csv").write_text("person,time,kind\nyou,2024-03-05 19:00,dlmo\n")
    before = set(Path().rglob("*"))
    assert main(["phase", *arguments, "--out=p.csv"]) == 2
    assert capsys.readouterr().err.count(message) == 1
    assert set(Path().rglob("*")) == before


def test_a_mistyped_option_is_refused_in_python_too():
    with pytest.raises(InputError, match="not a time zone"):
        phase(MINUTES, tz="Berlin")


@pytest.mark.parametrize(
    ("model", "minutes", "images", "said", "unsaid"),
    [
        ("shipped/phase", MINUTES, 3, ["heart rate alone is learned only from simulation"], "No light"),
        ("toy", MINUTES.drop(columns="light_lux"), 2, ["than ±1.7 h", "on 17 people", "No light"], "Hannay"),
        ("uncalibrated", MINUTES[:1500], 3, ["no calibrated intervals", "still warming up"], "±"),
        ("toy", MINUTES[["time"]].assign(steps=0), 1, ["holds no usable signal"], "Latest"),
        ("toy", MINUTES[["time"]].assign(core_temp_c=37), 1, ["used: none. Not used: core temp"], "Latest"),
    ],
)
def test_the_report_stands_alone_and_says_what_it_rests_on(model, minutes, images, said, unsaid):
    phase(minutes, model=model, report="r.html")
    links = re.findall(r'(?:src|href)="([^"]{1,10})', Path("r.html").read_text(encoding="utf-8"))
    assert links == ["data:image"] * images
    for phrase in (*said, "not a diagnosis"):
        assert phrase in words("r.html")
    assert unsaid not in words("r.html")


@pytest.mark.parametrize("days", [3, 70])
def test_the_actogram_puts_activity_and_markers_at_their_local_time_twice(days):
    """The clock is 2 h ahead of UTC, with activity from 08:00 to 10:00 and the minimum at 04:30."""
    recording = replace(made_up.recording(0, days * 1440), start=np.datetime64("2024-03-04T22:00"))
    hour = np.arange(len(recording)) / 60
    counts = np.where((hour % 24 >= 8) & (hour % 24 < 10), 500.0, 1.0)
    offset_min = np.full(len(recording), 120, np.int16)
    recording = replace(recording, utc_offset_min=offset_min, channels={"activity_counts": counts})
    phase_rad = (hour[4::5] + 1 / 60 + 7.5) % 24 * np.pi / 12
    table = pd.DataFrame({"phase_rad": phase_rad, "interval_hours": 2.0, "status": "ok"})
    (axes,) = actogram(Rhythm(recording=recording, table=table, model_channels=("activity_counts",))).axes
    assert axes.get_yticklabels()[0].get_text().replace("Tue ", "").startswith("05 Mar")
    pixels = axes.images[0].get_array()
    dark_h = np.flatnonzero((pixels[: len(pixels) // days, :, 0] < 100).any(axis=0)) // 12
    assert set(dark_h) == {8, 9, 32, 33}
    first_row = {x for line in axes.lines for x, y in line.get_xydata() if 0 < y < 1 and 0 <= x <= 48}
    assert first_row == {4.5, 21.5, 28.5, 45.5}


def test_the_typical_night_is_a_circular_mean_of_the_settled_nights():
    nights = pd.DataFrame({"dlmo_hour": [18, 23.5, 1.5], "interval_hours": [6, 2, 3]})
    nights = nights.assign(cbt_min_hour=(nights["dlmo_hour"] + 7) % 24, status=["warming_up", "ok", "ok"])
    expected = {"nights": 2, "dlmo_hour": 0.5, "cbt_min_hour": 7.5, "interval_hours": 2.5, "spread_hours": 2}
    assert typical_night(nights) == pytest.approx(expected | {"status": "ok"})


def test_a_real_week_has_evening_dlmos_and_no_estimate_once_the_watch_is_off(real_data):
    (file,) = real_data("melidos").glob("acttrust/222*")
    nights = daily_phase(file, tz="Europe/Berlin").set_index("night")
    assert ((nights["dlmo_hour"]["2023-10-25":"2023-10-29"] - 17) % 24 < 9).all()
    assert set(nights["status"]["2023-10-25":"2023-10-29"]) == {"ok"}
    assert set(nights["status"]["2023-11-01":]) == {"no_signal"}
