"""A forest on standard hand-crafted features. It reads the same minute table as the network."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor, VotingRegressor
from sklearn.metrics import roc_auc_score
from sklearn.utils.class_weight import compute_sample_weight

from biowavenet.chronobiology.annotated import Annotated, Question, are_epochs, measured_epochs, pool_epochs
from biowavenet.chronobiology.spans import require_both
from biowavenet.errors import require
from biowavenet.evaluation.folds import k_fold
from biowavenet.evaluation.inputs import usable_channels
from biowavenet.recording import Recording
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet_baselines.span_features import epoch_features, span_features

_TUNING_FOLDS, _TUNING_TREES = 3, 30
_ROWS_PER_TREE = 4000
_LEAST_LEAVES = 8


class FeatureForest:
    """Learns from each 5 minutes where the labels allow it, and otherwise from summaries of whole spans."""

    def __init__(
        self,
        *,
        trees: int = 200,
        leaf_sizes: tuple[int, ...] = (1, 5, 25),
        pooling: Literal["mean", "max"] = "mean",
        summarise: bool = False,
        seed: int = 0,
    ) -> None:
        """Set up the forest.

        Args:
            trees: Their number. Half are a random forest's, and half extremely randomised.
            leaf_sizes: The fewest rows in a leaf. The best is chosen on inner folds by group.
            pooling: How 5-minute scores become a longer span's, with `spans.train_on`.
            summarise: Learn from the scored spans, although `spans.train_on` offers finer labels.
            seed: Seeds the trees.
        """
        require(
            trees > 1 and leaf_sizes and min(leaf_sizes) > 0, "Give 2 or more trees, and positive leaf_sizes."
        )
        self.trees, self.leaf_sizes, self.seed = trees, leaf_sizes, seed
        self.pooling, self.summarise = pooling, summarise

    def fit(self, people: Sequence[Annotated]) -> None:
        if self.summarise:
            people = [replace(person, targets=person.scored) for person in people]
        people = [person for person in people if len(person.targets.value)]
        require_both([person.targets for person in people], "The labels of the training people")
        self.channels, self.by_epoch = (
            usable_channels(people),
            are_epochs(person.targets for person in people),
        )
        rows = {person: self._rows(person.question(person.targets)) for person in people}
        # Trees that cannot split score everyone alike, which noisy inner folds might still prefer.
        largest = max(sum(map(len, rows.values())) / _LEAST_LEAVES, min(self.leaf_sizes))
        sizes = [size for size in self.leaf_sizes if size <= largest]
        leaf_size, groups = sizes[0], len({person.group for person in people})
        if len(sizes) > 1 and groups >= _TUNING_FOLDS:
            folds = k_fold(people, _TUNING_FOLDS)

            def inner_auroc(size: int) -> float:
                scores = [
                    self._grow(rows, fold.train, _TUNING_TREES, size).predict(
                        np.vstack([rows[p] for p in fold.test])
                    )
                    for fold in folds
                ]
                values = [person.targets.value for fold in folds for person in fold.test]
                return roc_auc_score(np.concatenate(values), np.concatenate(scores))

            leaf_size = max(sizes, key=inner_auroc)
        self.chosen = {"leaf_size": leaf_size}
        self.forest = self._grow(rows, people, self.trees, leaf_size)

    def predict(self, questions: Sequence[Question]) -> list[NDArray[np.float64]]:
        rows = [
            self.epoch_rows(question.recording) if self.by_epoch else self._rows(question)
            for question in questions
        ]
        scores = np.split(self.forest.predict(np.vstack(rows)), np.cumsum([len(own) for own in rows])[:-1])
        if not self.by_epoch:
            return scores
        pooled = []
        for question, own in zip(questions, scores, strict=True):
            own[~measured_epochs(question.recording, self.channels)] = np.nan
            pooled.append(
                np.nan_to_num(pool_epochs(own, question.start_min, question.stop_min, self.pooling), nan=0.5)
            )
        return pooled

    def epoch_rows(self, recording: Recording) -> NDArray[np.float32]:
        """[epoch, feature]"""
        return epoch_features(recording, self.channels)

    def _rows(self, question: Question) -> NDArray[np.float32]:
        if self.by_epoch:
            return self.epoch_rows(question.recording)[question.start_min // MINUTES_PER_EPOCH]
        spans = zip(question.start_min, question.stop_min, strict=True)
        return np.array([span_features(question.recording.crop(*span), self.channels) for span in spans])

    def _grow(
        self,
        rows: dict[Annotated, NDArray[np.float32]],
        people: Sequence[Annotated],
        trees: int,
        leaf_size: int,
    ) -> VotingRegressor:
        """On labels of 0 and 1, squared error splits as Gini does, and it copes with an inner fold of one kind."""
        values = np.concatenate([person.targets.value for person in people])
        options = {
            "min_samples_leaf": leaf_size,
            "max_features": "sqrt",
            "bootstrap": True,
            "max_samples": min(len(values), _ROWS_PER_TREE),
            "random_state": self.seed,
        }
        kinds = (RandomForestRegressor, ExtraTreesRegressor)
        forest = VotingRegressor([(kind.__name__, kind(trees // 2, **options)) for kind in kinds])
        features = np.vstack([rows[person] for person in people])
        return forest.fit(features, values, sample_weight=compute_sample_weight("balanced", values))
