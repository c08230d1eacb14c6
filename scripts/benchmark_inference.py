"""Time a stream's update and a cohort's phase tables beside their peers, on one thread.

A ratio above 1 means that BioWaveNet is faster.
Usage: python scripts/benchmark_inference.py [--model FOLDER]
"""

import argparse
import itertools
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from circadian.models import Hannay19

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.pacemaker import fill_light
from biowavenet.chronobiology.targets import attach_labels
from biowavenet.inference.stream import Stream
from biowavenet.inference.table import phase_tables
from biowavenet.model.files import load_model
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY, MINUTES_PER_EPOCH
from biowavenet.recording.table import to_frame
from biowavenet.simulation.cohort import CohortConfig, simulate_cohort
from biowavenet.workflows.export import export
from biowavenet_baselines.random_forest import RandomForest

PEOPLE = 16
UPDATES = 200
WARM_MIN = 3 * MINUTES_PER_DAY
LEAST_RATIO = {"Stream update": 2.0, "ONNX update": 2.0, "person-week in a cohort": 5.0}


def median_seconds(steps: list[Callable[[], object]], rounds: int, repeats: int = 1) -> list[float]:
    """CPU seconds a call. The steps take turns, so that a busy moment costs each alike. One round warms up."""
    seconds: list[list[float]] = [[] for _ in steps]
    for _ in range(1 + rounds):
        for step, laps in zip(steps, seconds, strict=True):
            start = time.process_time()
            for _ in range(repeats):
                step()
            laps.append((time.process_time() - start) / repeats)
    return [statistics.median(laps[1:]) for laps in seconds]


def stream_update(model: str, recording: Recording) -> Callable[[], object]:
    """Five samples of every channel, one call each with its time as text, up to the row that they complete."""
    stream, table = Stream(model), to_frame(recording)
    stream.feed(table[:WARM_MIN])
    samples = iter(table[WARM_MIN:].to_dict("records"))

    def update() -> None:
        rows = [row for one in itertools.islice(samples, MINUTES_PER_EPOCH) for row in stream.update(**one)]
        assert len(rows) == 1

    return update


def onnx_update(model: str, recording: Recording) -> Callable[[], object]:
    """One run of the exported step on five ready minutes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as folder:
        session = onnxruntime.InferenceSession(export(model=model, out=Path(folder, "step.onnx")), options)
    channels = json.loads(session.get_modelmeta().custom_metadata_map["channels"])
    epochs = iter(recording.matrix(channels).reshape(-1, MINUTES_PER_EPOCH, len(channels)))
    inputs = {item.name: np.zeros(item.shape, np.float32) for item in session.get_inputs()}

    def update() -> None:
        inputs["minutes"] = next(epochs)
        inputs["state"] = session.run(None, inputs)[-1]

    return update


def forest_update(people: list[Labelled]) -> Callable[[], object]:
    """Features and one prediction, at the forest's cheapest: shallow trees, handed one window of ready minutes."""
    forest = RandomForest(trees=[200], max_depths=[10], preprocessing="window")
    forest.fit(people[:4])
    stops_min = itertools.count(WARM_MIN, MINUTES_PER_EPOCH)

    def update() -> None:
        stop_min = next(stops_min)
        window = people[-1].recording.crop(stop_min - forest.window_min, stop_min)
        forest.predict([window], [np.array([forest.window_min])])

    return update


def hannay(recordings: list[Recording]) -> Callable[[], object]:
    """Only the integration, from a ready state and ready light: the peer is spared its usual equilibration."""
    filled = [
        fill_light(one.channels["light_lux"], one.local_hour(np.arange(len(one)))) for one in recordings
    ]
    lights = [lux.reshape(-1, MINUTES_PER_EPOCH).mean(1, np.float64) for lux in filled]
    hours = np.arange(len(lights[0])) * MINUTES_PER_EPOCH / 60
    return lambda: [Hannay19()(hours, np.array([0.8, 0.0, 0.0]), light) for light in lights]


def ratios(model: str = "shipped/phase") -> list[dict]:
    """`name`, `peer`, `ratio`, `ours_s` and `peer_s` for each comparison."""
    torch.set_num_threads(1)
    recordings, labels = simulate_cohort(CohortConfig(people=PEOPLE, days=7))
    updates = [stream_update(model, recordings[-1]), onnx_update(model, recordings[-1])]
    stream_s, onnx_s, forest_s = median_seconds(
        [*updates, forest_update(attach_labels(recordings, labels))], UPDATES // 10, 10
    )
    loaded = load_model(model)
    tables_s, hannay_s = median_seconds([lambda: phase_tables(loaded, recordings), hannay(recordings)], 3)
    return [
        {"name": name, "peer": peer, "ratio": peer_s / ours_s, "ours_s": ours_s, "peer_s": peer_s}
        for name, ours_s, peer, peer_s in (
            ("Stream update", stream_s, "features and a 200-tree forest", forest_s),
            ("ONNX update", onnx_s, "features and a 200-tree forest", forest_s),
            ("person-week in a cohort", tables_s / PEOPLE, "circadian's Hannay19", hannay_s / PEOPLE),
        )
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped/phase")
    rows = ratios(parser.parse_args().model)
    for row in rows:
        ours_ms, peer_ms = 1000 * row["ours_s"], 1000 * row["peer_s"]
        print(f"{row['name']}: {ours_ms:.2f} ms; {row['peer']}: {peer_ms:.2f} ms; ratio {row['ratio']:.1f}")
    return int(any(row["ratio"] < LEAST_RATIO[row["name"]] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
