"""The Long Term AF Database: a day of beats and rhythms from each of 84 patients (Petrutiu et al. 2007).

The headers' times are no wearer's clock: 50 of them fall minutes apart on one day, when tapes were digitised.
They tell two batches of patients apart, so every recording is given the same made-up start.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from biowavenet.errors import require
from biowavenet.readers import ReadOptions
from biowavenet.readers.wfdb_annotations import annotation_samples, annotation_texts
from biowavenet.studies.part import Part, person_part, study_files

START = pd.Timestamp("2003-01-01")
RATE_HZ = 128
NIGHT_S = 8 * 3600
"""With no clock, each whole 8 hours from the start stands for a night."""
LEAST_AF_S = 300
"""A night with less fibrillation than this, but some, is on neither side."""


def parts(folder: Path) -> Iterator[Part]:
    """One part for each record."""
    options = ReadOptions(start=START.isoformat())
    for path in study_files(folder, "*.atr", "ltafdb"):
        yield person_part([path], options, person=f"ltafdb-{path.stem}", group=None, source="ltafdb")


def labels(folder: Path) -> pd.DataFrame:
    """The intervals `af`, fibrillation against every other rhythm, and `af_night`."""
    return pd.concat(map(_record_labels, study_files(folder, "*.atr", "ltafdb")), ignore_index=True)


def _record_labels(path: Path) -> pd.DataFrame:
    content = path.read_bytes()
    rhythms = [(sample, text) for sample, text in annotation_texts(content) if text.startswith("(")]
    require(rhythms, f"{path} has no rhythm annotations. Download it again.")
    last_sample = annotation_samples(content)[0][-1]
    edges_s = np.rint(np.array([*(sample for sample, _ in rhythms), last_sample]) / RATE_HZ)
    is_af = np.array([text == "(AFIB" for _, text in rhythms])

    nights_s = np.arange(0, edges_s[-1] + 60, NIGHT_S)
    af_s = np.diff(np.interp(nights_s, edges_s, np.append(0, np.cumsum(np.diff(edges_s) * is_af))))
    tables = [
        _intervals("af", edges_s, is_af)[np.diff(edges_s) > 0],
        _intervals("af_night", nights_s, af_s > 0)[(af_s == 0) | (af_s >= LEAST_AF_S)],
    ]
    return pd.concat(tables).assign(person=f"ltafdb-{path.stem}")


def _intervals(kind: str, edges_s: np.ndarray, value: np.ndarray) -> pd.DataFrame:
    edges = START + pd.to_timedelta(edges_s, unit="s")
    return pd.DataFrame({"time": edges[:-1], "end": edges[1:], "kind": kind, "value": value.astype(float)})
