import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helagui.core import Protocol, UserError
from helagui.core.data.dataset import Dataset, Item
from helagui.core.data.episodes import largest_fit, sample_episodes


def dataset_of(sizes, group=lambda label, n: "", digest=lambda label, n: f"{label}-{n}"):
    items = [
        Item(f"{label}/{n}", f"c{label}", None, group(label, n), digest(label, n))
        for label, size in enumerate(sizes)
        for n in range(size)
    ]
    return Dataset("set", items, {item.label: "test" for item in items})


@given(
    st.lists(st.integers(2, 12), min_size=2, max_size=8),
    st.builds(
        Protocol,
        ways=st.integers(2, 8),
        shots=st.integers(1, 6),
        queries=st.integers(1, 6),
        seed=st.integers(0, 99),
    ),
)
def test_episodes_are_well_formed_and_repeatable(sizes, wanted):
    dataset = dataset_of(sizes)
    protocol = largest_fit(dataset, wanted).but(episodes=300)
    episodes = sample_episodes(dataset, protocol)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    assert episodes.support.shape == (300, protocol.ways, protocol.shots)
    assert (labels[episodes.images] == episodes.classes[..., None]).all()
    assert all(len(set(images.ravel())) == images.size for images in episodes.images)
    assert all(len(set(classes)) == protocol.ways for classes in episodes.classes)
    assert (sample_episodes(dataset, protocol.but(episodes=7)).images == episodes.images[:7]).all()


def test_every_image_is_as_likely_in_every_place():
    protocol = Protocol(ways=2, shots=2, queries=2, episodes=12_000)
    images = sample_episodes(dataset_of([5, 5, 5]), protocol).images.reshape(12_000, -1)
    shares = np.array([np.bincount(place, minlength=15) for place in images.T]) / 12_000
    assert np.abs(shares - 1 / 15).max() < 0.01


def test_seeds_differ():
    first, second = (sample_episodes(dataset_of([30] * 6), Protocol(seed=seed)) for seed in (0, 1))
    assert (first.images != second.images).any()


@given(st.integers(0, 99))
def test_a_group_is_never_both_support_and_query(seed):
    dataset = dataset_of([18] * 4, group=lambda label, n: f"patient {(n + label) // 3}")
    protocol = Protocol(ways=3, shots=2, queries=4, episodes=10, seed=seed)
    episodes, groups = (
        sample_episodes(dataset, protocol),
        np.array([i.group for i in dataset.items]),
    )
    for support, queries in zip(episodes.support, episodes.queries, strict=True):
        assert not set(groups[support].ravel()) & set(groups[queries].ravel())


def test_a_copy_never_meets_its_original():
    dataset = dataset_of([9, 9], digest=lambda label, n: f"{label}-{n // 2}" if n < 8 else "both")
    episodes = sample_episodes(dataset, Protocol(ways=2, shots=2, queries=2))
    digests = np.array([item.digest for item in dataset.items])[episodes.images]
    assert all(len(set(episode.ravel())) == 8 for episode in digests)
    assert "both" not in digests


def test_impossible_episodes_name_the_classes_and_what_would_fit():
    with pytest.raises(UserError, match=r"has 3 \(c0, c1, c2\)\. Use 3 ways"):
        sample_episodes(dataset_of([30] * 3), Protocol())
    with pytest.raises(UserError, match=r"c1 \(8\), c2 \(12\)\. 5 shots and 3 queries would fit"):
        sample_episodes(dataset_of([30, 8, 12]), Protocol(ways=3))
    with pytest.raises(UserError, match="groups in c"):
        sample_episodes(dataset_of([30, 30], group=lambda label, n: f"g{label}"), Protocol(ways=2))
