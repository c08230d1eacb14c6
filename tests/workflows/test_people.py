"""From a verb's FILE... arguments to people, and from their rows to one table."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biowavenet import InputError
from biowavenet.readers import DEFAULT_OPTIONS
from biowavenet.workflows.people import PartlyDone, People
from tests.readers import made_up


def pulse(bpm, start="2024-03-04 10:00"):
    return pd.DataFrame({"time": pd.date_range(start, periods=120, freq="min"), "heart_rate_bpm": bpm})


def run(*files, **keywords):
    def rows_of(recording):
        return pd.DataFrame({"dlmo_hour": [np.nanmean(recording.channels["heart_rate_bpm"])]})

    people = People(files, DEFAULT_OPTIONS, **keywords)
    return people.finish(people.table(rows_of)).to_numpy().tolist()


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study/b").mkdir(parents=True)
    pulse(60).to_csv("study/a.csv")
    pulse(70).to_csv("study/b/monday.csv")
    pulse(80, "2024-03-05 10:00").to_parquet("study/b/tuesday.parquet")


def test_files_together_are_one_person_and_folders_manifests_and_named_rows_are_cohorts():
    Path("list.csv").write_text("person,file\nx,study/a.csv\ny,study/b\n")
    assert run("study/b/monday.csv", "study/b/tuesday.parquet") == [[75]]
    assert run(pulse(70), "study/b/tuesday.parquet") == [[75]]
    assert run("study") == [["a", 60], ["b", 75]]
    assert run("list.csv") == [["x", 60], ["y", 75]]
    assert run(pd.concat([pulse(60).assign(id="007"), pulse(70).assign(id="8")])) == [["007", 60], ["8", 70]]


def test_person_picks_from_a_cohort_or_claims_a_folder_and_a_typo_merges_nobody():
    assert run("study", person="b") == run("study/b", person="b") == [[75]]
    assert run(pd.concat([pulse(60).assign(id="007"), pulse(70).assign(id="8")]), person="8") == [[70]]
    with pytest.raises(InputError, match="nobody called 'c'"):
        run("study", person="c")


def test_a_vendors_folder_is_one_person():
    zipfile.ZipFile(io.BytesIO(made_up.empatica())).extractall("session")
    folder = next(Path("session").rglob("HR.csv")).parent
    assert run(folder) == [[pytest.approx(made_up.BPM.mean())]]


def test_two_peoples_files_from_a_wildcard_are_not_merged():
    with pytest.raises(InputError, match=r"cover the same hours.*give their folder"):
        run("study/a.csv", "study/b/monday.csv")
    assert run("study/a.csv", "study/b/monday.csv", person="one") == [[60]]


def test_one_name_in_two_folders_is_refused():
    Path("other").mkdir()
    pulse(90).to_csv("other/a.csv")
    with pytest.raises(InputError, match="2 recordings belong to 'a'"):
        run("study", "other")


def test_a_bad_file_spares_the_rest_and_is_then_reported():
    Path("study/a2.csv").write_text("time,heart_rate_bpm\n2024-03-04 10:00,60\n2024-13-45 10:01,60\n")
    with pytest.raises(PartlyDone, match=r"(?s)1 of the cohort failed.*a2\.csv, line 3") as caught:
        run("study", out="out.csv")
    assert caught.value.table["person"].tolist() == pd.read_csv("out.csv")["person"].tolist() == ["a", "b"]


@pytest.mark.parametrize("out", ["study/out.csv", "study/out.parquet", "study/b/out.csv"])
def test_an_earlier_result_in_the_folder_is_nobody_and_may_be_replaced(out):
    assert run("study", out=out) == run("study", out=out) == [["a", 60], ["b", 75]]


@pytest.mark.parametrize(
    ("files", "keywords", "message"),
    [
        (["study/a.csv"], {"out": "study/b/../a.csv"}, "being read"),
        (["study/a.csv"], {"out": "link.csv"}, "being read"),
        (["study"], {"out": "study/b/tuesday.parquet"}, "being read"),
        (["study"], {"out": "study/a.csv", "person": "b"}, "being read"),
        (["study/b"], {"out": "study/a.csv", "also_in": ["study/a.csv"]}, "being read"),
        (["study"], {"out": "x.csv", "also_out": {"--daily": "./x.csv"}}, "--out and --daily are both"),
        (["absent.csv"], {"out": "x.xlsx"}, ".csv or .parquet"),
        (["study", pulse(60)], {}, "not both"),
        ([pulse(60).drop(columns="time")], {}, "DataFrame needs a time column"),
        ([], {}, "No file"),
    ],
)
def test_mistakes_are_refused_before_any_work(files, keywords, message):
    Path("link.csv").symlink_to("study/a.csv")
    with pytest.raises(InputError, match=message):
        People(files, DEFAULT_OPTIONS, **keywords)


def test_a_name_stays_text_in_a_spreadsheet_and_whole_in_parquet():
    pulse(90).to_csv("study/=1+1.csv")
    run("study", out="out.csv")
    run("study", out="out.parquet")
    assert pd.read_csv("out.csv")["person"][0] == "'=1+1"
    assert pd.read_parquet("out.parquet")["person"][0] == "=1+1"
