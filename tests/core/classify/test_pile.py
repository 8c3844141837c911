import shutil

import numpy as np
import pytest
import torch

from helagui.core import fit_classifier, load_encoder, open_dataset
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.pile import Pile
from helagui.core.classify.scores import Ranked, Scores
from helagui.core.features.encoder import Encoder
from helagui.core.images.refs import RefTable


@pytest.fixture
def images(tmp_path, write_classes):
    return open_dataset(write_classes(tmp_path, ["ant", "bee", "cow"], 20, noise=80)).refs


@pytest.fixture
def classify(images, monkeypatch):
    """Brings one pile up to date. Returns the scenes, and how many rows each step worked on."""
    pile, work = Pile(encoder := load_encoder("pixels"), table := RefTable()), {}
    stream, assess = encoder.stream_with_digests, Classifier.assess

    def counted_stream(refs, problems):
        work["encoded"] += len(refs)
        return stream(refs, problems)

    def counted_assess(classifier, features):
        work["scored"] += len(features)
        return assess(classifier, features)

    monkeypatch.setattr(encoder, "stream_with_digests", counted_stream)
    monkeypatch.setattr(Classifier, "assess", counted_assess)

    def classify(shots, queries, first=()):
        work.update(encoded=0, scored=0)
        examples = Examples.encode(encoder, {name: own[:shots] for name, own in images.items()})
        scenes = list(pile.classify(examples, Method("hellinger"), table.add(queries), first))
        return scenes, (work["encoded"], work["scored"])

    return classify


def test_it_redoes_only_what_changed(images, classify):
    *queries, new = (ref for own in images.values() for ref in own[5:])
    assert classify(3, queries)[1] == (44, 44)
    assert classify(3, queries[10:])[1] == (0, 0)
    assert classify(3, [*queries, new])[1] == (1, 1)
    assert classify(4, [*queries, new])[1] == (0, 45)


@pytest.mark.parametrize("room", [1 << 29, 0])
def test_it_answers_as_the_library_does_in_either_precision(images, classify, monkeypatch, room):
    monkeypatch.setattr("helagui.core.features.matrix.FULL_PRECISION_BYTES", room)
    queries = [ref for own in images.values() for ref in own[5:]]
    classify(3, queries[:4])
    scene = classify(4, queries)[0][-1]
    expected = fit_classifier({name: own[:4] for name, own in images.items()}, "pixels").predict(
        queries
    )
    assert scene.predictions.probabilities == pytest.approx(expected.probabilities, abs=2e-3)
    ranked = Ranked(scene.queries, scene.scores, scene.classifier.threshold, {})
    assert [ranked.guess(ref).nearest for ref in queries] == expected.labels
    assert len(ranked.doubtful()) == expected.sorted_as.count("_doubtful") > 0
    assert set(ranked.unknown()) == set(np.array(queries)[~expected.known])


def test_what_is_in_sight_is_scored_first(images, classify, monkeypatch):
    monkeypatch.setattr("helagui.core.classify.pile.BLOCK", 8)
    fill, order = Scores.fill, []
    monkeypatch.setattr(Scores, "fill", lambda *a: (order.append(a[1].tolist()), fill(*a)))
    scenes, _ = classify(3, images["ant"][3:], first=images["ant"][-2:])
    assert ([scene.complete for scene in scenes], order[0]) == ([False, True], [15, 16])


def test_a_file_that_changes_or_goes_is_noticed(images, classify):
    changed, gone, *_ = queries = images["ant"][5:]
    classify(3, queries)
    shutil.copy(images["cow"][0], changed)
    shutil.move(gone, f"{gone}.away")
    scene = classify(3, queries)[0][-1]
    assert (scene.predict([changed]).labels, list(scene.skipped)) == (["cow"], [gone])
    assert Ranked(scene.queries, scene.scores, torch.inf, {}).guess(gone) is None


def ranked(shares, novelty, given):
    queries, scores = RefTable().add(list("wxyz")), Scores(list("abc"), 4)
    scores.fill(queries.rows, np.array(shares), np.array(novelty))
    return Ranked(queries, scores, 0.5, given)


SHARES = [[0.98, 0.01, 0.01], [0.5, 0.49, 0.01], [0.5, 0.48, 0.02], [0.01, 0.45, 0.54]]


def test_label_next_asks_about_close_calls_across_pairs_of_classes():
    assert ranked(SHARES, [0] * 4, {}).label_next(2) == ["x", "z"]
    assert ranked(SHARES, [0] * 4, {"x": "a"}).label_next(2) == ["y", "z"]
    assert ranked(SHARES, [0, 1, 0, 0], {}).label_next()[-1] == "x"


def test_the_user_s_labels_count_in_place_of_the_predictions():
    said = ranked(SHARES, [0, 1, 0, 0], {"w": "", "x": "b"})
    assert said.counts == {"": 1, "a": 1, "b": 1, "c": 1}
    assert (list(said.doubtful()), list(said.members("b"))) == (["y", "z"], ["x"])


def test_a_first_look_names_the_classes_that_the_finished_classifier_does(images, classify):
    queries = [ref for own in images.values() for ref in own[5:]]
    classify(3, queries)
    (draft, whole), _ = classify(4, queries, first=queries[::4])
    assert (draft.is_draft, whole.is_draft, whole.complete) == (True, False, True)
    rows = whole.queries[::4].rows
    assert draft.scores.best[rows].tolist() == whole.scores.best[rows].tolist()


def test_a_file_overwritten_while_it_is_encoded_is_encoded_again(
    images, classify, monkeypatch, home
):
    (query,), run = images["ant"][5:6], Encoder.run
    classify(3, [])

    def overwriting(encoder, pixels):
        monkeypatch.setattr(Encoder, "run", run)
        shutil.copy(images["cow"][0], query)
        return run(encoder, pixels)

    monkeypatch.setattr(Encoder, "run", overwriting)
    assert classify(3, [query])[0][-1].predictions.labels == ["cow"]
