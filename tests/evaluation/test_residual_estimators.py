"""Zero-shot scores, linear probes and silhouettes, on a condition that is plain to see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from biowavenet import InputError, embed
from biowavenet.chronobiology.label_table import person_labels
from biowavenet.chronobiology.spans import SpanConfig, attach_spans
from biowavenet.evaluation.label_scores import estimate_labels
from biowavenet.evaluation.registry import make_estimator
from biowavenet.evaluation.separation import separate
from biowavenet.model.files import Model
from biowavenet.readers.labels import read_labels
from biowavenet.recording.table import to_frame
from tests import made_up


def person(seed):
    """Odd people's pulse is far too fast."""
    made = made_up.recording(seed, 1440)
    made.channels["heart_rate_bpm"] += 90 * (seed % 2)
    return made


LABELS = person_labels(pd.DataFrame({"racing": np.arange(24) % 2}).add_prefix("p", axis=0))
PEOPLE = attach_spans([person(seed) for seed in range(24)], read_labels(LABELS), "racing", SpanConfig())
MODEL = Model(made_up.encoder())


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("residual") / "toy"
    MODEL.save(folder)
    return folder


def scores(name, options, train):
    estimator = make_estimator(name, options, "label")
    estimator.fit(train)
    return estimate_labels(estimator, PEOPLE[14:])


@pytest.mark.parametrize("name", ["zero_shot", "zero_shot_features"])
def test_zero_shot_scores_find_the_condition_and_owe_nothing_to_cases(name, toy):
    options = {"model": toy, "components": 6} if name == "zero_shot" else {}
    found = scores(name, options, PEOPLE[:14])
    assert roc_auc_score(np.arange(10) % 2, found) > 0.9
    np.testing.assert_array_equal(found, scores(name, options, PEOPLE[:14:2]))
    with pytest.raises(InputError, match="no healthy reference"):
        scores(name, options, PEOPLE[1:14:2])


@pytest.mark.parametrize(("components", "people"), [(0, 14), (4, 14), (0, 2)])
def test_probes_learn_the_condition_even_from_too_few_people_to_tune_on(components, people, toy):
    found = scores("linear_probe", {"model": toy, "components": components}, PEOPLE[:people])
    assert roc_auc_score(np.arange(10) % 2, found) > 0.9


def test_silhouettes_are_of_the_full_vectors_of_people_outside_the_reference():
    separation = separate(MODEL, PEOPLE, 4)
    value = separation.rows["value"].to_numpy()
    assert np.bincount(value).tolist() == [6, 12]
    for space, vectors in separation.spaces.items():
        distance, same = cdist(vectors, vectors), value[:, None] == value
        near, far = (distance * same).sum(1) / (same.sum(1) - 1), (distance * ~same).sum(1) / (~same).sum(1)
        assert vectors.shape == (18, made_up.TOY.width)
        assert separation.silhouette(space).mean == pytest.approx(
            np.mean((far - near) / np.maximum(far, near))
        )


def test_the_figure_leaves_out_people_whom_the_model_saw_and_refuses_two_studies():
    tuned = Model(MODEL.encoder)
    tuned.seen["fine-tuning"] = PEOPLE[1].identity_hashes()
    assert set(separate(MODEL, PEOPLE, 4).rows["person"]) - set(
        separate(tuned, PEOPLE, 4).rows["person"]
    ) == {"p1"}
    other = replace(PEOPLE[1], recording=replace(PEOPLE[1].recording, source="clinic"))
    with pytest.raises(InputError, match="would separate devices or studies"):
        separate(MODEL, [other, *PEOPLE[2:]], 4)
    with pytest.raises(InputError, match="needs 3 labels of each value"):
        separate(MODEL, PEOPLE[:6], 4)


@pytest.mark.slow  # UMAP compiles itself first
def test_embed_draws_the_figure(toy, tmp_path):
    table = pd.concat(to_frame(each.recording).assign(person=each.recording.person) for each in PEOPLE)
    embed(table, figure=tmp_path / "map.svg", labels=LABELS, task="racing", model=toy, components=4)
    text = (tmp_path / "map.svg").read_text()
    assert "with racing: 12 spans of 12 people" in text
    assert f"silhouette before UMAP {separate(MODEL, PEOPLE, 4).silhouette('residual').mean:z.2f}" in text
