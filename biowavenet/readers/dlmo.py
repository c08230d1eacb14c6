"""Measured DLMOs as a user gives them: one time for one person, or a label file."""

import re
from pathlib import Path

import pandas as pd

from biowavenet.chronobiology.evidence import check_values, label_minutes
from biowavenet.chronobiology.label_table import abridged
from biowavenet.errors import InputError, require
from biowavenet.readers.labels import read_labels
from biowavenet.readers.options import ReadOptions
from biowavenet.recording import Recording

_LIKE_A_TIME = re.compile(r"(?i)[\d\s:./+\-tzapm]+")


class MeasuredDlmos:
    """The `--dlmo` flag, read and checked. In a cohort, people whom it does not name have none."""

    def __init__(self, dlmo: str | Path | pd.DataFrame | None, options: ReadOptions, *, cohort: bool) -> None:
        self._cohort, self._asked = cohort, set[str]()
        self._file = "the label table" if isinstance(dlmo, pd.DataFrame) else str(dlmo)
        self._anyones = bool(_LIKE_A_TIME.fullmatch(self._file)) and not Path(self._file).is_file()
        self._rows = None
        if self._anyones:
            require(
                not cohort,
                f"--dlmo {dlmo} is one time, but there are several people. Pick one with --person, or give a "
                "label file with the columns person, time and kind.",
            )
            row = pd.DataFrame({"person": "anyone", "time": [self._file], "kind": "dlmo"})
            try:
                self._rows = read_labels(row, ReadOptions(date_order=options.date_order))
            except InputError:
                raise InputError(
                    f"--dlmo {dlmo}: write the date and the local time like 2024-03-05T21:30."
                ) from None
        elif dlmo is not None:
            labels = read_labels(dlmo, options)
            self._rows = labels[labels["kind"] == "dlmo"]
            require(
                len(self._rows), f"{self._file} has no row of the kind dlmo. Add one, or leave out --dlmo."
            )
            check_values(self._rows)

    def minutes(self, recording: Recording) -> tuple[float, ...]:
        """This person's DLMOs, in minutes after the start of the recording."""
        if self._rows is None:
            return ()
        self._asked.add(recording.person)
        own = self._rows if self._anyones else self._rows[self._rows["person"] == recording.person]
        require(
            self._cohort or len(own),
            f"{self._file} has no DLMO for {recording.person!r}, only for "
            f"{abridged(list(self._rows['person'].unique()))}. Say who this is with --person.",
        )
        return tuple(sorted(set(label_minutes(recording, own).tolist())))

    def unclaimed(self) -> list[str]:
        """A complaint for each name that no recording had. A misspelt one would leave its person uncorrected."""
        rows = (
            []
            if self._rows is None or not self._cohort
            else self._rows.drop_duplicates("person").to_dict("records")
        )
        return [
            f"{self._file}, line {row['line']}: no recording of {row['person']!r} was read, so this DLMO is unused."
            for row in rows
            if row["person"] not in self._asked
        ]
