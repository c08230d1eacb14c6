"""Who a recording belongs to, in a form that a saved model can carry without names."""

import hashlib
from collections import Counter
from collections.abc import Iterable

import numpy as np

from biowavenet.errors import require
from biowavenet.recording.channels import INPUT_CHANNELS
from biowavenet.recording.recording import Recording

_USE_A_MANIFEST = (
    "List the files in a manifest CSV (person, file): "
    "one name merges them, and different names keep them apart."
)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def name_hash(name: str) -> str:
    """The hash of a person's or a group's name."""
    return _digest(name.encode())


def is_held_out(group: str) -> bool:
    """The fifth of all groups that pretraining never sees. Saved models depend on this rule: it is fixed."""
    return int(name_hash(group), 16) % 5 == 0


def require_each_once(people: Iterable[str], fix: str = _USE_A_MANIFEST) -> None:
    """Refuse two recordings under one name, which could be one person in two folds or two people in one row."""
    for person, count in Counter(people).items():
        require(count == 1, f"{count} recordings belong to {person!r}. {fix}")


def identity_hashes(recording: Recording) -> set[str]:
    """Hashes of the person, the group and each channel's values, which give away a renamed copy."""
    # Prefixes keep person 7 apart from household 7.
    hashes = {name_hash(f"person:{recording.person}"), name_hash(f"group:{recording.group}")}
    for name in INPUT_CHANNELS:
        column = recording.channels.get(name, np.empty(0, np.float32))
        values = column[np.isfinite(column)]
        # A flat or nearly empty channel can be the same in two people.
        if np.count_nonzero(np.diff(values)) > 100:
            hashes.add(_digest(values.astype("<f4").tobytes()))
    return hashes
