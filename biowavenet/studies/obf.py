"""OBF-Psychiatric: minute wrist activity of patients and controls (doi:10.1038/s41597-025-04384-3).

It joins three studies. ADHD was studied years after the others, in other surroundings, so its controls are
that study's other outpatients (`clinical`) and never the healthy `control` group.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from biowavenet.chronobiology.label_table import person_labels
from biowavenet.errors import InputError
from biowavenet.readers.formats import reporting_damage
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_DAY
from biowavenet.recording.wear import run_so_far
from biowavenet.studies.part import Part, from_samples, study_files, study_rows

CONTROLS = {"depression": "control", "schizophrenia": "control", "adhd": "clinical"}
_REPEATS_BY_CHANCE = 10


def parts(folder: Path) -> Iterator[Part]:
    """One part for each person."""
    days = _people(folder)["days"]
    for path in study_files(folder, "*_*.csv", "obf"):
        if path.stem in days:
            reader = partial(_load, path, round(days[path.stem] * MINUTES_PER_DAY))
            yield Part(name=f"obf/{path.stem}", source="obf", files=(path,), reader=reader)


def labels(folder: Path) -> pd.DataFrame:
    """Each condition against its own study's controls, with `age` (the middle of its band) and `male`."""
    people = _people(folder)
    arm = people.index.to_series().str.partition("_")[0]
    values = {name: (arm == name).where(arm.isin([name, control])) for name, control in CONTROLS.items()}
    age = people["age"].str.extract(r"(\d+)-(\d+)").astype(float).mean(axis=1)
    table = pd.DataFrame(values).assign(age=age, male=people["gender"] == 2)
    return person_labels(table.add_prefix("obf-", axis=0))


def _people(folder: Path) -> pd.DataFrame:
    tables = []
    for path in study_files(folder, "*-info.csv", "obf"):
        with reporting_damage(str(path)):
            columns = {"number": str, "days": float, "gender": float, "age": str}
            tables.append(pd.read_csv(path, usecols=list(columns), dtype=columns, index_col="number"))
    return pd.concat(tables)


def _load(path: Path, worn_min: int) -> list[Recording]:
    """The files run on after the device was handed back, and some leave out whole days before that."""
    samples = study_rows(path, "timestamp", {"activity_counts": "activity"})
    if samples is None:
        raise InputError(f"{path} holds no measurements. Download it again.")
    samples = samples.take(np.arange(len(samples)) < worn_min)
    counts = samples.values["activity_counts"]
    # The two older studies filled their gaps with a constant.
    is_filler = run_so_far((np.diff(counts, prepend=np.nan) == 0) & (counts > 0)) > _REPEATS_BY_CHANCE
    samples.values["activity_counts"] = np.where(is_filler, np.nan, counts)
    # Two studies' stamps follow the changes of summer time, and the third's do not.
    samples.clock, samples.records_off_wrist = "auto", True
    return [from_samples([samples], person=f"obf-{path.stem}", source="obf", tz="Europe/Oslo")]
