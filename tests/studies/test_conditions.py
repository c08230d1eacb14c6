"""The studies of conditions and their traps, against their own tables and PhysioNet's library."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import wfdb

from biowavenet.chronobiology.spans import SpanConfig, attach_spans
from biowavenet.readers.labels import read_labels
from biowavenet.studies import apnea, ltafdb, nhanes, obf
from tests.studies.test_public import people


def test_ltafdb_has_no_clock_and_its_rhythms_are_physionets(real_data, tmp_path):
    for record in ("00", "100"):
        for path in real_data("ltafdb").glob(f"{record}.*"):
            (tmp_path / path.name).symlink_to(path)
    found, labels = people("ltafdb", tmp_path), read_labels(ltafdb.labels(tmp_path))
    assert all(recording.start - ltafdb.START < pd.Timedelta(minutes=15) for recording in found.values())
    person = attach_spans(list(found.values()), labels, "af", SpanConfig())[1]

    notes = wfdb.read_annotations(tmp_path / "100.atr")
    rhythm = pd.Series(notes.aux_note, notes.sample / notes.fs).loc[lambda text: text.str.startswith("(")]
    is_af = rhythm.str.startswith("(AFIB").reindex(np.arange(86_400.0), method="ffill", fill_value=False)
    first_s = (person.recording.start - ltafdb.START).seconds + 60 * person.scored.start_min
    share = np.array([is_af.to_numpy()[first : first + 300].mean() for first in first_s])
    clear = np.abs(share - 0.5) > 0.05
    np.testing.assert_array_equal(person.scored.value[clear], share[clear] > 0.5)
    assert np.bincount(person.scored.value[clear].astype(int)).min() >= 10
    nights = labels.query("person == 'ltafdb-100' and kind == 'af_night'")["value"]
    assert list(nights) == list(is_af.to_numpy().reshape(3, -1).sum(axis=1)[: len(nights)] > 0)
    assert len(nights) == 2  # the recording stops minutes short of a third


def test_apnea_records_find_their_rows_and_their_person(real_data):
    folder = real_data("apnea")
    records = apnea._records(folder / "additional-information.txt")
    counted_min = pd.read_csv(folder / "minutes.csv").groupby("record")["apnea"].sum()
    # The repacking drops a few minutes at each end.
    assert (records["apnea_min"] - counted_min).between(0, 12).all()
    found = people("apnea", folder)
    groups = {name: recording.group for name, recording in found.items()}
    assert groups["apnea-a07"] == groups["apnea-a16"] == groups["apnea-a21"] != groups["apnea-a08"]
    steps = {
        name: np.nan_to_num(np.diff(recording.channels["heart_rate_bpm"])).clip(-5, 5)
        for name, recording in found.items()
    }
    copies = [
        (one, other)
        for (one, a), (other, b) in combinations(steps.items(), 2)
        if np.correlate(a, b, "full").max() > 0.4 * np.linalg.norm(a) * np.linalg.norm(b)
    ]
    assert len(copies) == 3
    assert all(groups[one] == groups[other] for one, other in copies)
    osa = apnea.labels(folder).query("kind == 'osa'").set_index("person")["value"]
    assert (osa["apnea-a01"], osa["apnea-b01"], "apnea-a11" in osa, "apnea-b05" in osa) == (
        1,
        0,
        False,
        False,
    )


def test_obf_stops_when_wear_does_and_keeps_studies_apart(real_data):
    folder = real_data("obf")
    found = people("obf", folder, "/control_1", "/schizophrenia_16", "/clinical_9")
    for name, days in (("control_1", 8), ("schizophrenia_16", 13), ("clinical_9", 10)):
        rows = pd.read_csv(next(folder.rglob(f"{name}.csv")))[: days * 1440]
        counts = found[f"obf-{name}"].channels["activity_counts"]
        assert 0.95 * len(rows) < np.isfinite(counts).sum() <= len(rows)
        np.testing.assert_array_equal(counts[-100:], rows["activity"][-100:])
    assert np.isnan(found["obf-control_1"].channels["activity_counts"][6100:6290]).all()  # filled with 184
    labels = obf.labels(folder)
    controls = (
        labels[labels["value"] == 0].groupby("kind")["person"].agg(lambda names: {n[4:11] for n in names})
    )
    assert controls[["depression", "schizophrenia", "adhd"]].tolist() == [
        {"control"},
        {"control"},
        {"clinica"},
    ]


def test_nhanes_leaves_out_those_who_are_on_neither_side(tmp_path):
    (tmp_path / "DEMO_D.csv").write_text("SEQN,RIDAGEYR,RIAGENDR\n1,30,1\n2,40,2\n3,50,2\n4,60,1")
    (tmp_path / "AGQ_D.csv").write_text("SEQN,AGQ010,AGQ030\n1,1,1\n2,1,2\n3,2,\n4,9,")
    (tmp_path / "SLQ_D.csv").write_text("SEQN,SLQ060,SLQ070A\n2,1,1\n3,1,\n4,2,")
    table = read_labels(nhanes.labels(tmp_path)).pivot(index="person", columns="kind", values="value")
    expected = [[30, 1, 1, np.nan], [40, np.nan, 0, 1], [50, 0, 0, np.nan], [60, np.nan, 1, 0]]
    np.testing.assert_array_equal(table[["age", "hay_fever", "male", "sleep_apnea"]], expected)
    (tmp_path / "SLQ_D.csv").unlink()
    with pytest.raises(ValueError, match="holds no SLQ_D"):
        nhanes.labels(tmp_path)


def test_nhanes_labels_only_one_of_two_people_with_the_same_week(real_data):
    pairs, labelled = (
        [(36381, 37708), (31784, 40453)],
        set(nhanes.labels(real_data("nhanes-labels"))["person"]),
    )
    chosen = [("SEQN", "in", np.ravel(pairs))]
    rows = pd.read_parquet(real_data("nhanes-paxraw-d.parquet"), columns=["SEQN", "PAXINTEN"], filters=chosen)
    for pair in pairs:
        np.testing.assert_array_equal(*(rows.loc[rows["SEQN"] == number, "PAXINTEN"] for number in pair))
        assert sum(f"nhanes-{number}" in labelled for number in pair) == 1
