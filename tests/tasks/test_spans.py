"""From label files to spans."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from biowavenet import InputError
from biowavenet.chronobiology.spans import SpanConfig, attach_spans
from biowavenet.readers.labels import read_labels
from tests.made_up import recording

START = np.datetime64("2024-03-14T12:00")
RECORDINGS = [replace(recording(seed), start=START) for seed in range(2)]
HEADER = "person,time,kind,value,end,group"


@pytest.fixture
def attach(tmp_path):
    def attach(*rows, header=HEADER, recordings=RECORDINGS, **config):
        (tmp_path / "l.csv").write_text("\n".join([header, *rows]))
        return attach_spans(recordings, read_labels(tmp_path / "l.csv"), "Flu", SpanConfig(**config))

    return attach


def spans(person):
    return np.column_stack(person.scored).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_an_epoch_takes_the_label_that_covers_most_of_it(seed):
    rng = np.random.default_rng(seed)
    edges_s = np.sort(rng.choice(np.arange(-3600, 36_000), 60, replace=False))
    values = rng.choice([0, 1, np.nan], 59)
    times = pd.Timestamp(START) + pd.to_timedelta(edges_s, unit="s")
    rows = pd.DataFrame(
        {"person": "p0", "time": times[:-1], "end": times[1:], "kind": "flu", "value": values}
    )
    repeated = pd.concat([rows, rows[::3]]).dropna().sample(frac=1, random_state=seed)
    (person,) = attach_spans(RECORDINGS, read_labels(repeated), "flu", SpanConfig())

    by_second = np.r_[np.nan, values, np.nan][np.searchsorted(edges_s, np.arange(36_000), "right")]
    without, within = ((by_second == side).reshape(-1, 300).sum(axis=1) for side in (0, 1))
    measured = np.flatnonzero(without + within >= 150)
    np.testing.assert_array_equal(person.scored.start_min, 5 * measured)
    np.testing.assert_array_equal(person.scored.value, (within > without)[measured])


def test_a_file_of_episodes_alone_needs_a_word_on_the_rest(attach):
    episode = "p0,2024-03-14 13:00,flu,1,2024-03-14 13:30"
    with pytest.raises(InputError, match=r"both values.*unlabelled_is_zero"):
        attach(episode)
    (person,) = attach(episode, unlabelled_is_zero=True)
    assert len(person.scored.value) == 3 * 288
    assert list(person.scored.start_min[person.scored.value == 1]) == list(range(60, 90, 5))


def test_a_date_is_the_night_that_follows_it(attach):
    (person,) = attach("p0,2024-03-14,flu,0", "p0,2024-03-15,flu,1", "p0,2024-03-25,flu,1")
    assert spans(person) == [[600, 1200, 0], [2040, 2640, 1]]
    (split,) = attach("p0,14.03.2024,,flu,0", "p0,15.03.2024,,flu,1", header="person,date,time,kind,value")
    assert spans(split) == spans(person)
    (late,) = attach("p0,2024-03-14,flu,0", "p0,2024-03-15,flu,1", night_hours=(1, 7))
    assert spans(late)[0] == [780, 1140, 0]


def test_a_night_keeps_its_clock_times_when_summer_time_starts(attach):
    offset_min = np.where(np.arange(3 * 1440) < 780, 60, 120).astype(np.int16)
    zoned = [replace(RECORDINGS[0], utc_offset_min=offset_min, zone_known=True)]
    (person,) = attach("p0,2024-03-14,flu,0", "p0,2024-03-15,flu,1", recordings=zoned)
    assert spans(person) == [[540, 1080, 0], [1920, 2520, 1]]


def test_person_labels_need_no_time_and_bring_groups_and_covariates(attach):
    rows = "p0,flu,1,home", "p1,FLU,0,", "p0,Age,40,", "p0,bmi,20,"
    first, second = attach(*rows, header="person,kind,value,group", covariates=("age",), first_hours=30)
    assert (spans(first), len(first.recording)) == ([[0, 1800, 1]], 1800)
    assert (first.group, first.covariates, second.group) == ("home", {"age": 40}, "p1")
    assert np.isnan(second.covariates["age"])


def test_finer_labels_teach_and_coarse_ones_are_scored(attach):
    rows = "p0,,flu,1", "p1,,flu,0", "p0,2024-03-14 12:00,cough,1,2024-03-14 12:10"
    first, second = attach(*rows, train_on="cough")
    assert (list(first.targets.stop_min), spans(first)) == ([5, 10], [[0, 4320, 1]])
    assert not len(second.targets.value)


def test_unworn_spans_are_not_scored(attach):
    unworn = [replace(RECORDINGS[0], worn=np.arange(3 * 1440) > 1100)]
    (person,) = attach("p0,2024-03-14,flu,1", "p0,2024-03-15,flu,0", "p0,2024-03-16,flu,1", recordings=unworn)
    assert list(person.scored.start_min) == [2040, 3480]


@pytest.mark.parametrize(
    ("rows", "config", "message"),
    [
        (["p0,,cold,1"], {}, "kind 'flu'; found cold"),
        (["p9,,flu,1"], {}, "line 2.*no recording"),
        (["p0,,flu,2"], {}, "line 2.*must be 1"),
        (["p0,2024-03-14 13:00,flu,,2024-03-14 14:00"], {}, "line 2.*must be 1"),
        (["p0,2024-03-14 13:00,flu,1"], {}, "line 2.*give an `end`"),
        (["p0,,flu,1,2024-03-14 14:00"], {}, "line 2.*no time"),
        (["p0,,flu,1", "p1,2024-03-14,flu,0"], {}, "line 3.*mixes"),
        (["p0,,flu,1", "p0,,flu,0"], {}, "line 3.*overlaps"),
        (["p0,2023-03-14,flu,1"], {}, "line 2.*miss the recording"),
        (["p0,,flu,1,,a", "p0,,age,40,,b"], {}, "line 3.*group 'a'"),
        (["p0,,flu,1", "p0,,age,40", "p0,,age,41"], {"covariates": ("age",)}, "line 4.*once"),
        (["p0,,flu,1"], {"covariates": ("flu",)}, "cannot be among"),
    ],
)
def test_doubtful_labels_are_refused(attach, rows, config, message):
    with pytest.raises(InputError, match=message):
        attach(*rows, **config)


@pytest.mark.parametrize("answers", [("Yes", " no"), ("TRUE", "FALSE"), ("1.0", "No")])
def test_answers_may_be_words(attach, answers):
    people = attach(*(f"p{at},,flu,{answer},," for at, answer in enumerate(answers)))
    assert [person.scored.value.tolist() for person in people] == [[1], [0]]


def test_booleans_are_answers_and_a_phase_is_none():
    table = pd.DataFrame({"person": ["p0", "p1"], "kind": "flu", "value": [True, False]})
    assert read_labels(table)["value"].tolist() == [1, 0]
    with pytest.raises(InputError, match="yes"):
        read_labels(table.assign(time="2024-03-14 12:00", kind=["flu", "phase"], value="yes"))
