"""Scores of HRV forecasts, made each evening, with intervals over people."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biowavenet.chronobiology.labelled import Member
from biowavenet.errors import require
from biowavenet.evaluation.inputs import without_hindsight
from biowavenet.evaluation.protocol import require_unseen
from biowavenet.evaluation.statistics import Interval, draw_groups, interval
from biowavenet.inference.hrv import COLUMNS
from biowavenet.inference.hrv_days import by_day, checkable_origins
from biowavenet.model.hrv_head import QUANTILES
from biowavenet.recording import Recording

KINDS = ("night", "hour")


class Forecaster(Protocol):
    """What `compare` asks of an estimator for the task `hrv`. Options and `require_unseen` are as for phase."""

    def fit(self, people: Sequence[Member]) -> None:
        """Learn from the training people's recordings."""

    def predict(self, recording: Recording, origins: NDArray[np.int64]) -> NDArray[np.float64]:
        """[origin, 25, COLUMNS] in ms, for `Days.outcomes`, from the hours before each origin only."""


def outcome_rows(people: Sequence[Member]) -> pd.DataFrame:
    """Every hour and night that is scored, with the `date` of the evening on which it was forecast."""
    tables = []
    for person in people:
        days = by_day(person.recording)
        origins = checkable_origins(days)
        actual_ms = days.outcomes(origins)
        origin, place = np.nonzero(np.isfinite(actual_ms))
        columns = {
            "person": person.recording.person,
            "group": person.group,
            "date": days.first_date + origins[origin] // 24,
            "earlier_nights": np.isfinite(days.night_ms).cumsum()[origins[origin] // 24] - 1,
            "kind": np.where(place == 24, *KINDS),
            "hours_ahead": np.where(place == 24, np.nan, place),
            "actual_ms": actual_ms[origin, place],
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def estimate_hrv(forecaster: Forecaster, people: Sequence[Member]) -> NDArray[np.float64]:
    """[row, COLUMNS] for `outcome_rows`."""
    require_unseen(forecaster, people)
    found = []
    for person in people:
        days = by_day(person.recording)
        origins = checkable_origins(days)
        forecasts = np.asarray(forecaster.predict(without_hindsight(person.recording), origins))
        shape = (len(origins), 25, len(COLUMNS))
        require(
            forecasts.shape == shape and np.isfinite(forecasts).all(),
            f"`predict` must give finite numbers of shape {shape} for {person.recording.person}.",
        )
        found.append(forecasts[np.isfinite(days.outcomes(origins))])
    return np.concatenate(found)


class HrvScores:
    """Each night or hour weighs the same. Intervals resample whole groups, alike for every estimator."""

    def __init__(self, rows: pd.DataFrame, estimates: Mapping[str, NDArray[np.floating]]) -> None:
        self.rows, self.losses = rows, {}
        actual_ms = rows["actual_ms"].to_numpy()[:, None]
        for name, forecasts in estimates.items():
            miss = pd.DataFrame(actual_ms - forecasts, rows.index, COLUMNS)
            quantiles = miss.to_numpy()[:, 1:]
            self.losses[name] = rows[["kind", "group", "person"]].assign(
                square=miss["mean_ms"] ** 2,
                covered=(miss["q10_ms"] >= 0) & (miss["q90_ms"] <= 0),
                width=miss["q10_ms"] - miss["q90_ms"],
                pinball=(quantiles * (np.array(QUANTILES) - (quantiles < 0))).mean(1),
            )

    def results(self) -> pd.DataFrame:
        """A row for each estimator and kind of outcome."""
        table = []
        for kind in KINDS:
            rows = self.rows[self.rows["kind"] == kind]
            for name, losses in self.losses.items():
                rmse = self._interval(np.sqrt(self._means(name, kind, "square")))
                coverage = self._interval(self._means(name, kind, "covered"))
                table.append(
                    {"estimator": name, "kind": kind}
                    | dict(zip(("rmse_ms", "ci_low_ms", "ci_high_ms"), rmse, strict=True))
                    | dict(zip(("coverage_80", "coverage_low", "coverage_high"), coverage, strict=True))
                    | losses.loc[rows.index, ["width", "pinball"]].mean().add_suffix("_ms").to_dict()
                    | {"scored": len(rows), "people": rows["person"].nunique()}
                )
        return pd.DataFrame(table)

    def paired(self) -> pd.DataFrame:
        """Each estimator's RMSE less each other's."""
        rmse = {
            (name, kind): np.sqrt(self._means(name, kind, "square")) for name in self.losses for kind in KINDS
        }
        return pd.DataFrame(
            [
                (name, other, kind, *self._interval(rmse[name, kind] - rmse[other, kind]))
                for kind in KINDS
                for name, other in permutations(self.losses, 2)
            ],
            columns=["estimator", "against", "kind", "difference_ms", "ci_low_ms", "ci_high_ms"],
        )

    def people(self) -> pd.DataFrame:
        """Each person's scores."""
        losses = pd.concat(self.losses, names=["estimator"]).groupby(
            ["estimator", "kind", "person"], sort=False
        )
        table = losses.agg(
            rmse_ms=("square", "mean"), coverage_80=("covered", "mean"), scored=("square", "size")
        )
        return table.assign(rmse_ms=np.sqrt(table["rmse_ms"])).reset_index()

    def _means(self, name: str, kind: str, loss: str) -> NDArray[np.float64]:
        """The mean over everyone, then over each resample."""
        losses = self.losses[name]
        total, size = losses[losses["kind"] == kind].groupby("group")[loss].agg(["sum", "size"]).to_numpy().T
        drawn = np.vstack([np.arange(len(size)), draw_groups(len(size))])
        return total[drawn].sum(1) / size[drawn].sum(1)

    def _interval(self, values: NDArray[np.float64]) -> Interval:
        return interval(values[0], values[1:], self.rows["group"].nunique())
