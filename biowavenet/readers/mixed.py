"""Signs that a table without a known person column holds several people."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from biowavenet.errors import InputError
from biowavenet.readers.columns import key
from biowavenet.readers.sheet import Sheet
from biowavenet.recording.samples import MS_PER_DAY, MS_PER_HOUR

_NAMES_PEOPLE = re.compile(
    r"(first|last|full|sur|given|family|vor|nach)?name|(pr)?nom|nombre|naam|initials|alias|pseudonym|who|[spu]id"
    r"|(participante?|subject|subj|patient|person|user|volunteer|respondent|wearer|individual|athlete|child"
    r"|proband|teilnehmer|sujet|sujeto|paciente|deelnemer|ppt|vp)(id|name|code|no|nr|num|number)?"
    r"|(study|case|anon)(id|code|no|nr|number)"
)
_DIVIDES_TIME = re.compile(
    r"day|date|night|week|month|year|season|visit|session|period|wave|condition|phase|zone|offset|tz|dst"
)
_BLOCK_ROWS = 10


def require_one_person(sheet: Sheet, time_ms: NDArray[np.int64], read: Collection[int]) -> None:
    """Refuse a table in which a column that is not read seems to tell people apart.

    Its name may say so. Or each of its values has one block of rows, and time jumps wherever a block ends.
    """
    steps_ms = np.diff(time_ms)
    steps_ms *= -1 if np.count_nonzero(steps_ms < 0) > len(steps_ms) / 2 else 1
    jumps = (steps_ms < -MS_PER_HOUR) | (steps_ms >= MS_PER_DAY)
    for column, title in enumerate(sheet.header):
        named = _NAMES_PEOPLE.fullmatch(key(title))
        if column in read or not (named or (jumps.any() and not _DIVIDES_TIME.search(key(title)))):
            continue
        cells = sheet.text(column).dictionary_encode()
        codes = cells.indices.to_numpy()
        count = len(np.unique(codes[~sheet.missing(column)]))
        ends = np.diff(codes) != 0
        blocks = ends.sum() == count - 1 and jumps[ends].all() and np.bincount(codes).min() >= _BLOCK_ROWS
        if 1 < count < len(sheet) and (named or blocks):
            raise InputError(
                f"{sheet.file}: the column {title!r} has {count} values, and may tell people apart. If it does, "
                f'pass --columns.person "{title}". If all rows are one person\'s, pass --columns.person "".'
            )
