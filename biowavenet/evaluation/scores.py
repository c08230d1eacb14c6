"""From estimates to each person's error to the results table. People weigh equally, however long recorded."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from biowavenet.chronobiology.labelled import Labelled
from biowavenet.chronobiology.phase import error_hours
from biowavenet.errors import require
from biowavenet.evaluation.inputs import restrict, without_hindsight
from biowavenet.evaluation.protocol import Estimator, require_unseen
from biowavenet.evaluation.statistics import bootstrap_mean

PAIRED_COLUMNS = ["estimator", "against", "difference_h", "ci_low_h", "ci_high_h", "ratio", "people_better"]


def scored_rows(people: Sequence[Labelled]) -> pd.DataFrame:
    """One row for each moment that is scored: who, when, and the reference phase."""
    counts = [len(person.scored_min) for person in people]
    require(sum(counts), "No test person has a moment to score. Check the labels and the warm-up time.")
    who = pd.DataFrame(
        [(person.recording.person, person.group, person.schedule, person.reference) for person in people],
        columns=["person", "group", "schedule", "reference"],
        dtype="category",
    )
    return (
        who.loc[who.index.repeat(counts)]
        .reset_index(drop=True)
        .assign(
            elapsed_min=np.concatenate([person.scored_min for person in people]),
            local_hour=np.concatenate([person.recording.local_hour(person.scored_min) for person in people]),
            reference_rad=np.concatenate([person.scored_phase_rad for person in people]),
        )
    )


def estimate(estimator: Estimator, people: Sequence[Labelled]) -> NDArray[np.float64]:
    """A fitted estimator's phase for each of `scored_rows(people)`.

    It is shown no label, no reference signal and no wear flag, as those come from hindsight.
    """
    scored = [person for person in restrict(people) if len(person.scored_min)]
    if not scored:
        return np.empty(0)
    require_unseen(estimator, people)
    recordings = [without_hindsight(person.recording) for person in scored]
    phases_rad = estimator.predict(recordings, [person.scored_min for person in scored])
    name = f"{type(estimator).__name__}.predict"
    require(len(phases_rad) == len(scored), f"{name} must return a list with one array for each recording.")
    for person, phase_rad in zip(scored, phases_rad, strict=True):
        require(
            np.shape(phase_rad) == person.scored_min.shape and np.isfinite(phase_rad).all(),
            f"{name} must return a finite phase for each of the {len(person.scored_min)} minutes asked of "
            f"{person.recording.person}, gaps included: all estimators are scored on the same rows.",
        )
    return np.concatenate(phases_rad, dtype=np.float64)


def person_errors(rows: pd.DataFrame, estimate_rad: ArrayLike, moments: Sequence[int] = ()) -> pd.DataFrame:
    """By person: `group`, `cmae_h`, the shares `within_1h` and `within_2h`, and `moment_q` in hours**q."""
    error_h = np.abs(error_hours(np.asarray(estimate_rad), rows["reference_rad"].to_numpy()))
    measures = pd.DataFrame(
        {"cmae_h": error_h, "within_1h": error_h <= 1, "within_2h": error_h <= 2}
        | {f"moment_{order}": error_h**order for order in moments},
        index=rows.index,
    )
    errors = measures.groupby([rows["person"], rows["group"]], observed=True).mean()
    return errors.reset_index("group")


def summarise(errors: pd.DataFrame) -> dict[str, float]:
    """The means over people of `person_errors`, with the 95% interval of the CMAE."""
    cmae = bootstrap_mean(errors["cmae_h"], errors["group"])
    return (
        {"cmae_h": cmae.mean, "ci_low_h": cmae.low, "ci_high_h": cmae.high}
        | errors.drop(columns=["group", "cmae_h"]).mean().to_dict()
        | {"people": len(errors)}
    )


def reference_kind(rows: pd.DataFrame) -> str:
    """The kind of reference behind these rows; several kinds are joined by ` + `."""
    return " + ".join(sorted(rows["reference"].unique()))


def results_table(
    rows: pd.DataFrame, estimates: Mapping[str, ArrayLike], moments: Sequence[int] = ()
) -> pd.DataFrame:
    """One row for each estimator, in the form of `results.csv`."""
    table = pd.DataFrame(
        {"estimator": name} | summarise(person_errors(rows, phase_rad, moments))
        for name, phase_rad in estimates.items()
    )
    return table.assign(reference=reference_kind(rows))


def paired_differences(errors: Mapping[str, pd.DataFrame], names: Sequence[str]) -> pd.DataFrame:
    """For each of `names` and every other of the `person_errors`, its mean CMAE less the other's."""
    table = []
    for name, other in ((name, other) for name in names for other in errors if other != name):
        own_h, other_h = errors[name]["cmae_h"], errors[other]["cmae_h"]
        difference = bootstrap_mean(own_h - other_h, errors[name]["group"])
        ratio = own_h.mean() / other_h.mean() if other_h.any() else np.nan
        table.append((name, other, *difference, ratio, int((own_h < other_h).sum())))
    return pd.DataFrame(table, columns=PAIRED_COLUMNS)


def score_estimators(fitted: Mapping[str, Estimator], people: Sequence[Labelled]) -> pd.DataFrame:
    """Score fitted estimators on people whom they have not seen, in the form of `results.csv`."""
    rows = scored_rows(people)
    return results_table(rows, {name: estimate(estimator, people) for name, estimator in fitted.items()})
