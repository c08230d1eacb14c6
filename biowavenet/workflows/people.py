"""What the verbs that take `FILE... --out F` share: whose recordings those are, and one table for them all."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow.parquet
from tqdm import tqdm

from biowavenet.errors import InputError, require
from biowavenet.outputs import require_apart
from biowavenet.readers import Reading, ReadOptions, read_people
from biowavenet.readers.columns import match_columns
from biowavenet.readers.files import is_one_export, on_disk
from biowavenet.readers.formats import reporting_damage
from biowavenet.readers.people import Source, name_of
from biowavenet.readers.sheet import has_header
from biowavenet.recording import CHANNELS, Recording
from biowavenet.recording.identity import require_each_once
from biowavenet.recording.recording import MINUTES_PER_DAY
from biowavenet.recording.table import require_table_path, write_table
from biowavenet.studies import manifest
from biowavenet.studies.cohort import STUDIES, Part, discover
from biowavenet.studies.part import all_files

__all__ = ["PartlyDone", "People", "Source"]

RESULT_COLUMNS = {"dlmo_hour", "q90_ms", "anomaly_score", "peak_score", "z_0"}
"""A table with one of these, and no measurement, is an earlier result and nobody's recording."""

_GROUP_MIN = 196 * MINUTES_PER_DAY
"""28 people's weeks. More at once are no quicker."""

logger = logging.getLogger(__name__)


class PartlyDone(InputError):
    """Some people of a cohort failed. `table` holds the others' results, which were also written."""

    table: pd.DataFrame


class People:
    """The people in a verb's `FILE...` arguments, read one at a time.

    Files and DataFrames given together are one person's, unless a table names several. Folders, manifests
    and public studies are cohorts, as for `prepare`, except for a folder that is one vendor's export
    or has the name of `person`.

    Args:
        files: Paths or DataFrames.
        options: How to read them.
        person: Whom to take from a cohort, or what to call the one person.
        out: The verb's result table, which is checked now and written by `finish`.
        also_out: The verb's other outputs by flag, such as `{"--report": report}`.
        also_in: The verb's other inputs, which no output may replace.
    """

    def __init__(
        self,
        files: Sequence[Source],
        options: ReadOptions,
        *,
        person: str | None = None,
        out: str | Path | None = None,
        also_out: Mapping[str, str | Path | None] | None = None,
        also_in: Iterable[object] = (),
    ) -> None:
        self.out = None if out is None else Path(out)
        if self.out:
            require_table_path(self.out)
        self.failures: list[str] = []
        self.readings: list[Reading] = []
        """How the files were understood; empty for a folder, manifest or study."""
        self._person, self._parts = person, list[Part]()

        paths = [Path(item).expanduser() for item in files if not isinstance(item, pd.DataFrame)]
        listed = any(_is_cohort(path, options, person) for path in paths)
        if listed:
            require(len(paths) == len(files), "Give either DataFrames or a cohort's folders, not both.")
            self._parts = [part for part in discover(paths, options) if not all(map(_is_result, part.files))]
        outputs = {"--out": out, **(also_out or {})}
        require_apart(outputs, [*paths, *(Path(item) for item in also_in if isinstance(item, str | Path))])
        # Within a folder that is being read, only an earlier result may be replaced.
        require_apart(
            {flag: name for flag, name in outputs.items() if name and not _is_result(Path(name))},
            [*all_files(paths), *(file for part in self._parts for file in part.files)],
        )

        if listed:
            # Most parts are named after their person, and then nobody else's files need be read.
            named = [part for part in self._parts if part.name == f"{part.source}/{person}"]
            self._parts = named or self._parts
        else:
            readings = _read_together(files, options, person)
            self.readings = [each for each in readings if person in (None, each.recording.person)]
        self.cohort = person is None and (listed or len(self.readings) > 1)
        """Whether results get a `person` column, and one person's failure spares the others."""

    def __iter__(self) -> Iterator[Recording]:
        seen: set[str] = set()
        for recording in self._everyone():
            if self._person in (None, recording.person):
                if recording.person in seen:
                    require_each_once([*seen, recording.person])
                seen.add(recording.person)
                yield recording
        require(
            seen,
            "\n".join(["Nobody could be read.", *self.failures])
            if self._person is None
            else "\n".join(
                [f"These files hold nobody called {self._person!r}. Check --person.", *self.failures]
            ),
        )

    def _everyone(self) -> Iterator[Recording]:
        yield from (reading.recording for reading in self.readings)
        for part in tqdm(self._parts, unit="person", leave=False, disable=len(self._parts) < 2 or None):
            try:
                yield from part.load()
            except (InputError, OSError) as error:
                self.failures.append(f"{part.name}: {error}")

    def _in_groups(self, ahead: Callable[[list[Recording]], object]) -> Iterator[Recording]:
        group: list[Recording] = []
        for recording in self:
            group.append(recording)
            if sum(map(len, group)) >= _GROUP_MIN:
                ahead(group)
                yield from group
                group = []
        ahead(group)
        yield from group

    def table(
        self,
        rows_of: Callable[[Recording], pd.DataFrame],
        ahead: Callable[[list[Recording]], object] | None = None,
    ) -> pd.DataFrame:
        """Everyone's rows. In a cohort, an `InputError` from `rows_of` counts as that person's failure.

        `ahead` gets the next few people before `rows_of` does, for work that is quicker done for them together.
        """
        tables = {}
        for recording in self._in_groups(ahead) if ahead else self:
            try:
                tables[recording.person] = rows_of(recording)
            except InputError as error:
                if not self.cohort:
                    raise
                name = f"{recording.person}: "
                self.failures.append(name + str(error).removeprefix(name))
        require(tables, "\n".join(["Nobody has a result.", *self.failures]))
        return self.join(tables)

    def join(self, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """Tables by person as one, which in a cohort begins with a `person` column."""
        joined = pd.concat(tables, names=["person", None]).reset_index(level=0, drop=not self.cohort)
        return joined.reset_index(drop=True)

    def finish(self, table: pd.DataFrame) -> pd.DataFrame:
        """Write the table to `out`, if there is one, and return it; then raise if anybody failed."""
        if self.out:
            write_table(table, self.out)
            logger.info(f"Wrote {self.out}")
        if self.cohort and self.failures:
            error = PartlyDone(
                f"{len(self.failures)} of the cohort failed; the rest is done. Fix or remove them and repeat "
                "the command.\n" + "\n".join(self.failures)
            )
            error.table = table
            raise error
        return table


def _is_cohort(path: Path, options: ReadOptions, person: str | None) -> bool:
    if path.is_dir():
        return not (is_one_export(path) or (name_of(path) == person and not any(path.glob("[Mm]anifest.*"))))
    if path.is_file():
        return manifest.parts(path, options) is not None
    study, equals, _ = str(path).partition("=")
    return bool(equals and study in STUDIES)


def _read_together(files: Sequence[Source], options: ReadOptions, person: str | None) -> list[Reading]:
    readings = read_people(files, options, person=person)
    if person is None and (rivals := readings[0].rivals):
        raise InputError(
            f"{' and '.join(rivals)} cover the same hours with different values, but files given together are "
            "one person's. For several people, give their folder; for one, say so with --person NAME."
        )
    return readings


def _is_result(path: Path) -> bool:
    def is_header(cells: list[str]) -> bool:
        return bool(RESULT_COLUMNS & set(cells)) and not match_columns(cells, CHANNELS, {})

    try:
        with reporting_damage(str(path)):
            if path.suffix.lower() == ".parquet":
                return is_header(pyarrow.parquet.read_schema(path).names)
            if path.suffix.lower() == ".csv":
                return has_header(on_disk(path), is_header)
    except InputError:
        return False  # Reading it as a recording reports the fault.
    return path.suffix.lower() == ".html"
