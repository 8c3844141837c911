from dataclasses import replace

import numpy as np
import pytest

from helagui.core.evaluation.atlas import Atlas
from helagui.core.evaluation.points import Points
from helagui.core.evaluation.tsne import tsne


def blobs(count, kinds=5):
    """Kinds that shade into one another, as real ones do."""
    rng = np.random.default_rng(0)
    labels = np.arange(count) % kinds
    return rng.normal(size=(kinds, 30))[labels] + 0.6 * rng.normal(size=(count, 30)), labels


def points(features, labels, rows, examples=0):
    names = [str(label) for label in labels[rows]]
    is_support = np.arange(len(rows)) < examples
    made = Points.of([f"{row}.png" for row in rows], names, is_support, features[rows])
    return replace(made, hashes=[str(row) for row in rows])


@pytest.mark.parametrize("count", [20, 105, 520])
def test_a_map_is_never_a_line(count):
    for plane in tsne(blobs(count)[0]):
        length, breadth = np.linalg.svd(plane - plane.mean(0), compute_uv=False)
        assert breadth > 0.2 * length


def test_pictures_keep_their_places_and_new_ones_join_their_kind():
    (features, labels), atlas = blobs(100), Atlas()
    *_, first = atlas.draw(points(features, labels, range(80)))
    later = points(features, labels, range(99, -1, -1), examples=10)
    (second,) = atlas.draw(replace(later, weights=np.linspace(0, 1, 30)))
    assert (second[20:100][::-1] == first).all()
    added = np.concatenate([second[:20], second[100:]])
    nearest = np.linalg.norm(added[:, None] - first, axis=2).argmin(1)
    assert list(map(str, labels[nearest])) == later.labels[:20] + later.labels[100:]


def test_a_map_of_mostly_other_pictures_is_laid_out_afresh():
    (features, labels), atlas = blobs(100), Atlas()
    list(atlas.draw(points(features, labels, range(30))))
    everything = points(features, labels, range(100))
    assert (list(atlas.draw(everything))[-1] == list(Atlas().draw(everything))[-1]).all()
