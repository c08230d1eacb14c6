"""Tables that hold more than they say: several people, or several epoch lengths."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biowavenet import InputError, read
from biowavenet.readers import ReadOptions, read_people

START = pd.Timestamp("2024-03-04 10:00")


def two_blocks(column, later, values=("A", "B")):
    """Three hours for each value, the second block starting this much later than the first."""
    minutes = pd.date_range(START, periods=180, freq="min")
    times = minutes.append(minutes + pd.Timedelta(later))
    return pd.DataFrame({column: np.repeat(values, 180), "time": times, "steps": np.repeat([3, 7], 180)})


@pytest.mark.parametrize(
    ("column", "later"),
    [
        *(
            (name, "3h")
            for name in ("Name", "First name", "Participant Name", "Proband", "Study-ID", "VP Nr.")
        ),
        ("Name", "30s"),
        ("Kod", "30s"),
        ("Kod", "7D"),
        ("被试", "-7D"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_people_under_an_unknown_column_are_not_merged(tmp_path, column, later, order):
    path = tmp_path / "study.csv"
    two_blocks(column, later)[::order].to_csv(path, index=False)
    with pytest.raises(InputError, match=f'study.csv.*--columns.person "{column}".*--columns.person ""'):
        read(path)
    apart = read_people(path, ReadOptions(columns={"person": column}))
    assert {r.recording.person: np.nansum(r.recording.channels["steps"]) for r in apart} == {
        "A": 540,
        "B": 1260,
    }
    assert read(path, columns={"person": ""})["steps"].sum() == 1800


def test_one_id_for_the_whole_study_does_not_hide_the_names():
    with pytest.raises(InputError, match="'Name' has 2 values"):
        read(two_blocks("Name", "7D").assign(id="study 4"))


@pytest.mark.parametrize(
    "table",
    [
        two_blocks("Name", "7D", ("A", "A")),
        two_blocks("Name", "7D", ("A", "NA")),
        two_blocks("Visit", "7D"),
        two_blocks("Weekday", "-2D"),
        two_blocks("State", "3h", ("sleep", "wake")),
        two_blocks("State", "7D").assign(State=np.tile(np.repeat(["sleep", "wake"], 90), 2)),
    ],
)
def test_one_person_with_other_columns_needs_no_flag(table):
    assert read(table)["steps"].sum() == 1800


stretches = st.lists(
    st.tuples(
        st.sampled_from([15, 30, 60, 120, 300, 900]), st.integers(14, 200), st.sampled_from([0, 0, 7200])
    ),
    min_size=2,
    max_size=4,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(stretches, st.integers(0, 999))
def test_no_row_is_used_before_its_own_epoch_ends_and_no_count_is_lost(layout, seed):
    epoch_s = np.concatenate([np.full(rows, epoch) for epoch, rows, _ in layout])
    gap_s = np.concatenate([np.append(np.zeros(rows - 1), gap) for _, rows, gap in layout])
    end_s = np.cumsum(epoch_s + gap_s) - gap_s
    table = pd.DataFrame({"time": START + pd.to_timedelta(end_s - epoch_s, "s"), "activity": 0.0})
    last_rows = np.cumsum([rows for _, rows, _ in layout]) - 1
    for row in {*last_rows, *last_rows[:-1] + 1, np.random.default_rng(seed).integers(len(table))}:
        counts = read(table.assign(activity=np.where(table.index == row, 900.0, 0)))["activity_counts"]
        assert counts.sum() == pytest.approx(900)
        assert (counts.gt(0).idxmax() + 1) * 60 >= end_s[row]


@pytest.mark.parametrize("kept", [0.9, 0.6])
def test_rows_lost_at_random_are_gaps_and_no_longer_epochs(kept):
    minutes = np.flatnonzero(np.random.default_rng(0).random(10_080) < kept)
    table = read(pd.DataFrame({"time": START + pd.to_timedelta(minutes, "min"), "steps": 5}))
    np.testing.assert_array_equal(np.flatnonzero(table["steps"].notna()), minutes - minutes[0])
