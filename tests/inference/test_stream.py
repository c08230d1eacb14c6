import copy
import pickle
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from biowavenet import InputError, Stream, phase
from biowavenet.chronobiology.phase import wrap
from biowavenet.inference import stream as streams
from biowavenet.inference.flat import FlatStep
from biowavenet.inference.replay import Replay
from biowavenet.inference.table import phase_tables
from biowavenet.model.config import OscillatorConfig
from biowavenet.model.kuramoto import Oscillator, OscillatorState
from biowavenet.readers import ReadOptions, read_person
from biowavenet.recording.table import to_frame
from biowavenet.recording.wear import off_wrist_so_far
from tests import made_up
from tests.inference.phase_models import assert_same_rows, made_up_model

DAY = 1440
MODEL = made_up_model()


def one_by_one(stream, samples):
    return pd.DataFrame([row for sample in samples.to_dict("records") for row in stream.update(**sample)])


def in_pieces(stream, samples, cuts, path):
    """Tables and single samples in turn, with the stream saved and restored at each cut."""
    parts = []
    for index, (start, stop) in enumerate(zip([0, *cuts], [*cuts, None], strict=True)):
        parts.append((one_by_one if index % 2 else Stream.feed)(stream, samples[start:stop]))
        latest = stream.latest
        stream.save(path)
        stream = Stream.load(path, MODEL)
        np.testing.assert_equal(stream.latest, latest)
    return pd.concat(parts, ignore_index=True)


def from_file(samples, folder, dlmo_min=(), **options):
    samples.to_csv(folder / "samples.csv", index=False)
    recording = read_person([folder / "samples.csv"], ReadOptions(**options)).recording
    return phase_tables(MODEL, [recording], [dlmo_min])[0]


def test_a_stream_equals_the_file_across_gaps_restarts_a_flight_and_a_dlmo(tmp_path):
    recording = replace(made_up.recording(0, 10 * DAY), zone_known=True)
    recording.utc_offset_min[:], recording.utc_offset_min[3500:] = 120, -240
    samples = to_frame(recording).drop(index=[*range(700, 712), *range(4 * DAY, 7 * DAY + 3)])
    stream = Stream(MODEL)
    assert stream.update(**samples.iloc[0]) == []
    stream.add_dlmo(samples["time"][3302])
    found = in_pieces(stream, samples[1:], [2, 750, 3200, 3600, 5700, 5900], tmp_path / "state")
    assert set(found["status"]) == {"ok", "warming_up", "no_signal"}
    assert_same_rows(found, from_file(samples, tmp_path, [3302]))


@pytest.mark.parametrize("epoch_s", [1, 15, 60, 90, 300, 900, 0])
def test_samples_at_any_rate_are_pooled_as_in_a_file(epoch_s, tmp_path):
    rng, count = np.random.default_rng(epoch_s), 1500 if epoch_s == 1 else 320
    seconds = np.arange(count) * epoch_s if epoch_s else rng.integers(1, 200, count).cumsum()
    samples = pd.DataFrame(
        {
            "time": pd.Timestamp("2024-10-27T01:13:20", tz="Europe/Berlin") + pd.to_timedelta(seconds, "s"),
            "steps": rng.integers(0, 5, count),
            "heart_rate_bpm": rng.choice([0, 60, 70, 85, 999, np.nan], count),
            "skin_temp_c": rng.normal(33, 1, count),
            "off_wrist": (rng.random(count) < 0.1).astype(int),
        }
    ).drop(index=range(270, 290))
    stated = None if epoch_s else 0
    found = in_pieces(Stream(MODEL, epoch_s=stated), samples, [0, 130, 200], tmp_path / "state")
    expected = from_file(samples, tmp_path, epoch_s=stated)
    # A file's last row is spread over minutes that, for a stream, have yet to end.
    assert 0 <= len(expected) - len(found) <= 1 + epoch_s // 300
    assert_same_rows(found, expected[: len(found)])


def test_a_device_that_lies_still_is_dropped_as_the_actigraph_readers_do():
    recording = made_up.recording(0, 700)
    del recording.channels["heart_rate_bpm"]
    recording.channels["activity_counts"][200:500] = 0
    found = one_by_one(Stream(MODEL, drop_off_wrist=True), to_frame(recording))
    off = off_wrist_so_far(recording.channels, len(recording))
    assert off.sum() == 120
    for column in recording.channels.values():
        column[off] = np.nan
    assert_same_rows(found, phase_tables(MODEL, [recording])[0])


def test_a_dlmo_that_comes_back_days_later_corrects_the_rows_from_then_on():
    recording, stream = made_up.recording(0, 6 * DAY), Stream(MODEL)
    samples = to_frame(recording)
    with pytest.raises(InputError, match="first sample"):
        stream.add_dlmo(samples["time"][0])
    stream.feed(samples[: 5 * DAY])
    for time, message in (("2023-03-05T21:00", "must lie between"), ("2024-03-05T21:00Z", "UTC offset")):
        with pytest.raises(InputError, match=message):
            stream.add_dlmo(time)
    for minute in (4 * DAY + 61, 3 * DAY, 3 * DAY):
        stream.add_dlmo(samples["time"][minute])
    (expected,) = phase_tables(MODEL, [recording], [[3 * DAY, 4 * DAY + 61]])
    assert_same_rows(stream.feed(samples[5 * DAY :]), expected[5 * 288 :])


def test_refused_samples_leave_the_state_as_it_was(tmp_path):
    samples, stream = to_frame(made_up.recording(0, 103)), Stream(MODEL)
    stream.feed(samples[:52])
    stream.save(tmp_path / "before")
    time = samples["time"]
    for refused, message in [
        (lambda: stream.update(time[51], steps=1), f"{time[51]} is late"),
        (lambda: stream.update(time[3]), f"{time[3]} is late.*{time[51]}"),
        (lambda: stream.feed(samples.iloc[[*range(52, 90), 60]]), f"{time[60]} is late"),
        (lambda: stream.update(time[52].replace("2024", "2025")), "over 360 days"),
        (lambda: stream.update(time[52] + "+01:00"), "UTC offset"),
        (lambda: stream.update(time[52], lux=3), "no column 'lux'"),
        (lambda: stream.update(time[52], steps="many"), "steps at .* is 'many'"),
        (lambda: stream.feed(samples[52:].assign(steps="many")), "steps must hold numbers"),
        (lambda: stream.feed(samples[52:].drop(columns="time")), "need `time`"),
        *(
            (lambda bad=bad: stream.update(bad), "is not a time")
            for bad in (
                None,
                pd.NaT,
                np.datetime64("NaT"),
                1.7e9,
                "2024-03-06",
                "22:30",
                datetime(9999, 1, 1),
            )
        ),
    ]:
        with pytest.raises(InputError, match=message):
            refused()
    stream.save(tmp_path / "after")
    for name in ("before", "after"):
        rest = Stream.load(tmp_path / name, MODEL).feed(samples[52:])
        assert_same_rows(rest, phase_tables(MODEL, [made_up.recording(0, 103)])[0][10:])


def test_months_of_silence_become_no_signal_and_the_state_stays_bounded(tmp_path):
    stream, sizes = Stream(MODEL), []
    stream.feed(to_frame(made_up.recording(0)))
    for month in (6, 8):
        rows = stream.update(np.datetime64(f"2024-0{month}-01T00:03"))
        assert len(rows) > 60 * 288
        assert stream.latest.time == rows[-1].time == f"2024-0{month}-01T00:04:00"
        assert stream.latest.status == "no_signal"
        stream.save(tmp_path / "state")
        sizes.append((tmp_path / "state").stat().st_size)
    assert sizes[1] <= sizes[0] < 100_000


def test_a_damaged_or_foreign_state_is_refused(tmp_path, monkeypatch):
    path, stream, other = tmp_path / "state", Stream(MODEL), made_up_model()
    stream.feed(to_frame(made_up.recording(0, 50)))
    stream.save(path)
    with torch.no_grad():
        other.encoder.norm.bias[0] += 1e-3
    with pytest.raises(InputError, match="another model"):
        Stream.load(path, other)
    whole = path.read_bytes()
    flipped = whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]
    for damaged in (b"", b"time,steps\n", whole[:-4], flipped, whole.replace(b"2024", b"2025")):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            Stream.load(path, MODEL)
    path.write_bytes(whole)
    monkeypatch.setattr(streams, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1"):
        Stream.load(path, MODEL)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))])
def test_a_copy_goes_on_as_the_original_does(duplicate):
    samples, stream = to_frame(made_up.recording(0, 200)), Stream(MODEL)
    stream.feed(samples[:102])
    assert_same_rows(one_by_one(duplicate(stream), samples[102:]), one_by_one(stream, samples[102:]), 1e-9)


def test_the_manual_runs_and_gives_the_phase_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recording = replace(made_up.recording(0), start=np.datetime64("2024-03-02T21:30"))
    to_frame(recording).to_csv("my_export.csv", index=False)
    manual, names = (Path(__file__).parents[2] / "docs" / "streaming.md").read_text(encoding="utf-8"), {}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, names)
    assert_same_rows(names["table"], phase("my_export.csv", tz="Europe/Berlin"))
    assert [(row.time, row.status) for row in names["rows"]] == [("2024-03-05T21:35:00+01:00", "ok")]
    assert names["stream"].latest == names["rows"][0]


def test_a_model_with_a_window_is_refused():
    model = made_up_model()
    model.window_min = 480
    with pytest.raises(InputError, match="no state to stream"):
        Stream(model)


@pytest.mark.parametrize(
    "changes",
    [
        {"phase_gate": False, "use_clock": False, "scales": ("circadian",)},
        {"oscillator": OscillatorConfig(frequencies="paper", companions=2)},
    ],
)
def test_replaying_gives_torchs_own_state_for_other_shapes_of_model(changes):
    step = FlatStep(made_up_model(replace(made_up.TOY, **changes))).requires_grad_(False)
    values = made_up.recording(0, 1500).matrix(step.step.config.channels)
    start = step.initial_state(torch.tensor([7.5]))
    replay, state = Replay(step, values[:5], start.numpy()), start.numpy()
    for minutes in np.split(values, 300):
        _, state = replay(minutes, state)
    np.testing.assert_allclose(state, step(torch.from_numpy(values), start)[1], rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.clamp(min=0) + x.clamp(max=0.5) * x.clamp(-1, 1),
        lambda x: x.mean(1) + x.mean(-2, keepdim=True).sum(1),
        lambda x: torch.nn.functional.layer_norm(x, [5], torch.arange(5.0), torch.ones(5)),
        lambda x: torch.where(x > 1, -torch.inf, 100 * x).softmax(1),
        lambda x: torch.nn.functional.gelu(3 * x),
        lambda x: (1 - x).abs().rsqrt() + (x > 0).cumsum(2),
        lambda x: x[:, None, (x[0] > 0).long() - 1],
        lambda x: torch.addcmul(x, x, x + 1, value=-1),
    ],
)
def test_numpy_stands_in_for_torch_on_new_values(function):
    first, second = np.random.default_rng(0).normal(size=(2, 3, 8, 5)).astype(np.float32)
    (found,) = Replay(lambda x: [function(x)], first)(second)
    np.testing.assert_allclose(found, function(torch.from_numpy(second)), rtol=1e-5, atol=1e-5)


def test_rounding_does_not_add_up_while_the_oscillator_runs_freely():
    oscillator, epochs = Oscillator(OscillatorConfig()).requires_grad_(False), 7 * 288
    oscillator.period_excess_hours.fill_(0.02)
    start = oscillator.initial_state(torch.linspace(0, 24, 16))

    def step(*state):
        return oscillator(torch.zeros(16, 1, 2), OscillatorState(*state), torch.tensor(0))[1]

    state = [part.numpy() for part in start]
    replay = Replay(step, *state)
    for _ in range(epochs):
        state = replay(*state)
    expected_rad = start.theta_rad.double().numpy() + epochs / 12 * 2 * np.pi * (1 / 24.02 - 1 / 24)
    assert np.abs(wrap(state[0] - expected_rad)).max() < 2e-6


def test_a_function_that_branches_on_its_input_cannot_be_replayed():
    with pytest.raises(AssertionError, match="takes a value out"):
        Replay(lambda x: [x + 1 if x.sum() > 0 else x], np.ones(2, np.float32))
