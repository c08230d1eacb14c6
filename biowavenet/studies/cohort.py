"""From what a user names on the command line to the parts of a cohort."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from biowavenet.errors import InputError, require
from biowavenet.readers import DEFAULT_OPTIONS, ReadOptions, read_people
from biowavenet.readers.files import files_in, is_clutter
from biowavenet.readers.people import name_of
from biowavenet.recording import Recording
from biowavenet.studies import (
    apnea,
    hupa,
    insomnia,
    ltafdb,
    manifest,
    melidos,
    mmash,
    nhanes,
    obf,
    ssaqs,
    walch,
)
from biowavenet.studies.part import Part, all_files

__all__ = ["STUDIES", "STUDY_LABELS", "Part", "discover"]

STUDIES: dict[str, Callable[[Path], Iterable[Part]]] = {
    "insomnia": insomnia.parts,
    "melidos": melidos.parts,
    "walch": walch.parts,
    "nhanes": nhanes.parts,
    "ssaqs": ssaqs.parts,
    "hupa": hupa.parts,
    "mmash": mmash.parts,
    "ltafdb": ltafdb.parts,
    "apnea": apnea.parts,
    "obf": obf.parts,
}
STUDY_LABELS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "walch": walch.labels,
    "nhanes": nhanes.labels,
    "ltafdb": ltafdb.labels,
    "apnea": apnea.labels,
    "obf": obf.labels,
}
"""Each gives the columns of a label file."""

# What lies beside the recordings in a study's folder. A WFDB header is read with its annotations.
_PAPERWORK = re.compile(
    r"(?i)^(readme|licen[cs]e|labels?|manifest)\b|\.(md|pdf|docx?|pptx?|png|jpe?g|html|ya?ml|py|r|ipynb|hea|dat)$"
)

logger = logging.getLogger(__name__)


def discover(inputs: Sequence[str | Path], options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[Part]:
    """The parts of a cohort, in a fixed order. No recording is read yet.

    Args:
        inputs: Each is a folder with one file or subfolder per person, a file, a manifest, a folder that
            holds `manifest.csv`, or a public study written like `insomnia=FOLDER`.
        options: How to read the files. Public studies need none.
    """
    seen: Counter[str] = Counter()
    for item in [inputs] if isinstance(inputs, str | Path) else inputs:
        for part in _parts(str(item), options):
            seen[part.name] += 1
            yield part if seen[part.name] == 1 else replace(part, name=f"{part.name} ({seen[part.name]})")


def _parts(item: str, options: ReadOptions) -> Iterable[Part]:
    study, equals, location = item.partition("=")
    path = Path(item).expanduser()
    if equals and not path.exists():
        require(study in STUDIES, f"{item}: there is no study {study!r}. Choose from {', '.join(STUDIES)}.")
        return STUDIES[study](Path(location).expanduser())
    require(path.exists(), f"{path}: there is no such file or folder. Check the path.")
    if not path.is_dir():
        listed = manifest.parts(path, options)
        return [_part([path], name_of(path.resolve().parent), options)] if listed is None else listed
    for child in sorted(path.iterdir()):
        if child.name.lower() in ("manifest.csv", "manifest.xlsx"):
            listed = manifest.parts(child, options)
            require(
                listed is not None,
                f"{child} needs the columns person and file, in CSV UTF-8 (not UTF-16) or xlsx. Correct or remove it.",
            )
            return listed or []
    return _folder(path, options)


def _folder(folder: Path, options: ReadOptions) -> list[Part]:
    people: dict[str, list[Path]] = {}
    paperwork = []
    for child in sorted(folder.iterdir()):
        if is_clutter(Path(child.name)) or (child.is_dir() and not files_in(child)):
            continue
        if child.is_file() and _PAPERWORK.search(child.name):
            paperwork.append(child.name)
        else:
            people.setdefault(name_of(child), []).append(child)
    require(people, f"{folder} holds no recordings. Put one file or one subfolder in it for each person.")
    if paperwork:
        logger.info("%s: passed over %s.", folder, ", ".join(paperwork[:10]))
    return [_part(paths, name_of(folder), options) for paths in people.values()]


def _part(paths: list[Path], source: str, options: ReadOptions) -> Part:
    return Part(
        name=f"{source}/{name_of(paths[0])}",
        source=source,
        files=all_files(paths),
        reader=partial(_everyone, paths, options, source),
    )


def _everyone(paths: list[Path], options: ReadOptions, source: str) -> list[Recording]:
    readings = read_people(paths, options, source=source)
    if rivals := readings[0].rivals:
        raise InputError(
            f"{' and '.join(rivals)} cover the same hours with different values, but were found as one "
            "person's. If the subfolder holds several people, pass it as an input itself; if not, use a manifest."
        )
    if skipped := readings[0].skipped:
        logger.warning("%s: passed over %d files. %s", paths[0], len(skipped), skipped[0])
    return [reading.recording for reading in readings]
