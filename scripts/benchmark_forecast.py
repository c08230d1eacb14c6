"""The shipped forecaster on the held-out fifth of data/ssaqs: its bands by case, and its speed beside Chronos-2."""

import time

import numpy as np
import pandas as pd
import torch

from biowavenet.evaluation.cohort import CohortSource, read_recordings
from biowavenet.evaluation.registry import make_estimator
from biowavenet.inference.hrv import COLUMNS, forecast_hrv
from biowavenet.inference.hrv_days import DAY_START_HOUR, FORECAST_HOUR, by_day, checkable_origins
from biowavenet.model.files import Model, load_model
from biowavenet.recording import Recording
from biowavenet.recording.identity import is_held_out
from biowavenet.recording.recording import MINUTES_PER_DAY


def bands(model: Model, recording: Recording) -> pd.DataFrame:
    """Whether each measured outcome lay in its 80% band, for forecasts made at every hour."""
    days = by_day(recording)
    origins = checkable_origins(days, range(24))
    found, actual_ms = forecast_hrv(model, recording, origins), days.outcomes(origins)
    low, high = (found[..., COLUMNS.index(name)] for name in ("q10_ms", "q90_ms"))
    row, place = np.nonzero(np.isfinite(actual_ms))
    columns = {
        "kind": np.where(place == 24, "night", "hour"),
        "made_at": (origins[row] + DAY_START_HOUR) % 24,
        "days_measured": np.array([days.days_measured(origin) for origin in origins])[row, place],
        "covered": ((low <= actual_ms) & (actual_ms <= high))[row, place],
    }
    return pd.DataFrame(columns)


def speed(name: str, options: dict[str, str], recordings: list[Recording]) -> dict[str, object]:
    """Processor seconds for one forecast, by the length of the recording."""
    forecaster = make_estimator(name, options, "hrv")
    forecaster.fit([])
    row: dict[str, object] = {"estimator": name}
    for days in (7, 28, 70):
        seconds = []
        for recording in recordings:
            whole = recording.crop(0, days * MINUTES_PER_DAY)
            for origin in checkable_origins(by_day(whole), [FORECAST_HOUR])[-1:]:
                began = time.process_time()
                forecaster.predict(whole, np.array([origin]))
                seconds.append(time.process_time() - began)
        row[f"{days}_days_s"] = np.median(seconds)
    return row


def main() -> None:
    torch.set_num_threads(1)
    everyone = read_recordings(CohortSource(data="ssaqs=data/ssaqs"))
    recordings, model = [each for each in everyone if is_held_out(each.group)], load_model("shipped/hrv")
    rows = pd.concat([bands(model, recording) for recording in recordings])
    for name, edges in (("made_at", [0, 6, 12, 18, 24]), ("days_measured", [0, 1, 3, 7, 14, 29])):
        cases = rows.groupby(["kind", pd.cut(rows[name], edges, right=False)], observed=True)
        print(cases["covered"].agg(["mean", "size"]).round(3), end="\n\n")
    rivals = {"biowavenet": {"model": "shipped/hrv"}, "chronos": {}}
    print(pd.DataFrame([speed(name, options, recordings) for name, options in rivals.items()]).round(3))


if __name__ == "__main__":
    main()
