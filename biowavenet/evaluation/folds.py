"""Splits of a cohort into training and test people. No group is ever divided."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Generic, NamedTuple

import numpy as np
import pandas as pd

from biowavenet.chronobiology.labelled import Member, Person
from biowavenet.errors import require
from biowavenet.recording.identity import identity_hashes, is_held_out


class Fold(NamedTuple, Generic[Person]):
    """The people on each side of one split, in the cohort's order."""

    train: list[Person]
    test: list[Person]


def k_fold(people: Sequence[Person], folds: int = 5, seed: int = 0) -> list[Fold[Person]]:
    """Folds that test everyone once, as equal in size and in each stratum as the groups allow.

    They depend on the seed and the groups' names, and not on the order of the cohort.
    """
    sizes = _group_sizes(people)
    require(
        2 <= folds <= len(sizes),
        f"Cannot make {folds} folds from {len(sizes)} independent people or groups. "
        "Use at least 2 folds, and no more folds than groups.",
    )
    by_name = sorted(people, key=lambda person: person.recording.person)
    stratum = {person.group: person.stratum for person in by_name}
    shuffled = np.random.default_rng(seed).permutation(sorted(sizes)).tolist()
    tested: list[set[str]] = [set() for _ in range(folds)]
    loads = np.zeros(folds, np.int64)
    # Large groups go first so that small ones can even out the rest; each stratum is dealt in turn.
    for group in sorted(shuffled, key=lambda group: (-sizes[group], stratum[group])):
        lightest = int(loads.argmin())
        tested[lightest].add(group)
        loads[lightest] += sizes[group]
    return [_split(people, groups) for groups in tested]


def leave_one_out(people: Sequence[Person]) -> list[Fold[Person]]:
    """One fold for each group."""
    groups = sorted(_group_sizes(people))
    require(len(groups) >= 2, "Leave-one-out needs at least 2 independent people or groups. Add people.")
    return [_split(people, {group}) for group in groups]


def holdout(people: Sequence[Person]) -> Fold[Person]:
    """Test on the groups of which pretraining sees no member, about a fifth, and train on the others."""
    seen = {person.group for person in people if not is_held_out(person.recording.group)}
    fold = _split(people, _group_sizes(people).keys() - seen)
    require(
        fold.train and fold.test,
        f"The fixed held-out fifth takes {len(fold.test)} of these {len(people)} recordings, which leaves "
        "one side empty. Add people, or cross-validate with `compare --split kfold`.",
    )
    return fold


def membership(folds: Sequence[Fold]) -> pd.DataFrame:
    """Who trained and who was tested in each fold, numbered from 1."""
    return pd.DataFrame(
        [
            (number, role, person.recording.person, person.group)
            for number, fold in enumerate(folds, 1)
            for role, side in fold._asdict().items()
            for person in side
        ],
        columns=["fold", "role", "person", "group"],
    ).drop_duplicates()


def require_distinct(people: Sequence[Member]) -> None:
    """Refuse a cohort in which a person, a couple or a copy of a recording lies in two groups."""
    owners: dict[str, Member] = {}
    for person in people:
        for digest in identity_hashes(person.recording):
            owner = owners.setdefault(digest, person)
            require(
                owner.group == person.group,
                f"{owner.recording.person} (group {owner.group}) and {person.recording.person} (group "
                f"{person.group}) share a name, a household or identical measurements, so one could be "
                "trained on and the other tested. Remove the copy, or give both one group in the labels.",
            )


def _group_sizes(people: Sequence[Member]) -> Counter[str]:
    require_distinct(people)
    return Counter({person.recording.person: person.group for person in people}.values())


def _split(people: Sequence[Person], tested: Collection[str]) -> Fold[Person]:
    return Fold(
        train=[person for person in people if person.group not in tested],
        test=[person for person in people if person.group in tested],
    )
