"""Run an exported step over a minute table, with onnxruntime and numpy alone, and print the phase as CSV.

Usage: python onnx_stream.py step.onnx minutes.csv

`biowavenet export --out step.onnx` writes the first file, and `biowavenet convert` the second.
"""

import csv
import json
import math
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import onnxruntime

MINUTE = timedelta(minutes=1)


def every_minute(rows: Iterable[dict[str, str]]) -> Iterator[tuple[datetime, dict[str, str]]]:
    """Each row with its time, and an empty one for each minute that the table skips."""
    due = None
    for row in rows:
        time = datetime.fromisoformat(row["time"])
        while due is not None and due < time:
            yield due, {}
            due += MINUTE
        if due not in (None, time):
            sys.exit(f"{row['time']} is late or off the minute. Make the table with `biowavenet convert`.")
        yield time, row
        due = time + MINUTE


def main(step: str, table: str) -> None:
    session = onnxruntime.InferenceSession(step)
    facts = session.get_modelmeta().custom_metadata_map
    channels, statuses = json.loads(facts["channels"]), json.loads(facts["statuses"])
    # A state of zeros makes the step start afresh, from `start_hour`.
    inputs = {item.name: np.zeros(item.shape, np.float32) for item in session.get_inputs()}

    print("time,phase_rad,dlmo_hour,cbt_min_hour,interval_hours,status")
    with Path(table).open(encoding="utf-8-sig", newline="") as file:
        for index, (time, row) in enumerate(every_minute(csv.DictReader(file))):
            if index == 0:
                inputs["start_hour"][0] = time.hour + time.minute / 60
            inputs["minutes"][index % 5] = [float(row.get(name) or "nan") for name in channels]
            if index % 5 == 4:
                (phase_rad,), (interval_hours,), (status,), inputs["state"] = session.run(None, inputs)
                end = time + MINUTE
                # The temperature minimum is at a phase of pi, and DLMO 7 hours before it.
                cbt_min_hour = (end.hour + end.minute / 60 + 12 - phase_rad * 12 / math.pi) % 24
                numbers = (phase_rad, (cbt_min_hour - 7) % 24, cbt_min_hour, interval_hours)
                cells = ("" if math.isnan(number) else f"{number:.5f}" for number in numbers)
                print(end.isoformat(), *cells, statuses[status], sep=",")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
