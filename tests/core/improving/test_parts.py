import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from helagui.core.classify.changes import Changes
from helagui.core.improving.lessons import Lessons
from helagui.core.improving.self_training import _beliefs, self_train
from helagui.core.improving.symmetry import SIDE, allowed_moves
from helagui.core.improving.views import Freedom, random_views
from helagui.core.model.low_rank import add_updates, merge_updates


def cloud(sizes, seed):
    """Classes that a few strong directions of noise hide from five examples each."""
    random = torch.Generator().manual_seed(seed)
    labels = torch.arange(len(sizes)).repeat_interleave(torch.tensor(sizes))
    spreads = torch.cat([torch.ones(8), torch.full((32,), 2.0)])
    return torch.randn(len(labels), 40, generator=random) * spreads + 4 * torch.eye(40)[
        labels
    ], labels


def accuracies(sizes, seed):
    examples, labels = cloud([5] * 4, seed)
    pile, _ = cloud(sizes, seed + 100)
    new, truth = cloud([100] * 4, seed + 200)
    scorers = self_train(examples, labels, pile[:0]), self_train(examples, labels, pile)
    return [float((scorer(new).argmax(1) == truth).float().mean()) for scorer in scorers]


def test_a_pile_helps_with_images_that_it_does_not_hold():
    alone, with_pile = np.mean([accuracies([80] * 4, seed) for seed in range(4)], axis=0)
    assert with_pile > alone + 0.1


def test_a_pile_of_mostly_one_class_and_strangers_does_no_harm():
    alone, with_pile = np.mean([accuracies([210, 10, 10, 10, 60], s) for s in range(6)], axis=0)
    assert with_pile > alone - 0.02


def test_one_example_a_class_and_identical_images_give_numbers():
    examples = torch.eye(3)
    for pile in (examples[:0], examples[:1].repeat(5, 1)):
        assert self_train(examples, torch.arange(3), pile)(examples).argmax(1).tolist() == [0, 1, 2]
    assert (
        self_train(torch.ones(2, 3), torch.arange(2), torch.ones(4, 3))(examples).isfinite().all()
    )


def arrows(angles):
    random, images = np.random.default_rng(0), []
    for angle in angles:
        image, (x, y) = Image.new("L", (SIDE, SIDE)), random.uniform(27, 37, 2)
        pen = ImageDraw.Draw(image)
        pen.line([x - 16, y, x + 6, y], 255, 4)
        pen.polygon([(x + 16, y), (x + 4, y - 9), (x + 4, y + 9)], 255)
        images.append(np.asarray(image.rotate(angle + random.uniform(-8, 8))))
    return torch.tensor(np.stack(images))[:, None].expand(-1, 3, -1, -1) / 255


def test_left_and_right_arrows_are_never_turned_or_mirrored():
    labels = torch.arange(2).repeat_interleave(5)
    assert not allowed_moves(arrows([0] * 5 + [180] * 5), labels).any()


def test_things_that_lie_any_way_round_are_turned_but_not_mirrored():
    angles = [*range(0, 360, 45), *range(20, 380, 45)]
    moves = allowed_moves(arrows(angles), torch.arange(2).repeat_interleave(8))
    assert moves.tolist() == [[True, True, False]] * 2


def test_views_keep_a_brightness_that_tells_the_classes():
    labels = torch.arange(2).repeat_interleave(5)
    images = (0.4 + 0.05 * labels).view(-1, 1, 1, 1).expand(-1, 3, SIDE, SIDE)
    views = random_views(images, labels, Freedom.of(images, labels))
    assert views.mean((1, 2, 3)) == pytest.approx(images[:, 0, 0, 0], abs=1e-3)


def test_doubtful_guesses_and_strangers_are_not_taught():
    scores = torch.tensor([[1.0, 0]] * 7 + [[0.9, 0.8]] * 2 + [[0, 1.0]] * 3 + [[-0.9, 0.1]])
    assert (Lessons.of(torch.arange(2), scores).guesses - 2).tolist() == [*range(7), 9, 10, 11]


def test_merged_updates_give_what_the_tuned_network_gave():
    def network():
        torch.manual_seed(0)
        attention = torch.nn.Sequential()
        attention.add_module("qkv", torch.nn.Linear(4, 6))
        whole = torch.nn.Sequential()
        whole.add_module("attn", attention)
        return whole

    tuned, plain, rows = network(), network(), torch.randn(3, 5, 4)
    updates = add_updates(tuned, 2)
    assert tuned(rows).equal(plain(rows))
    torch.nn.init.normal_(updates["attn.qkv.up"])
    assert not tuned(rows).allclose(plain(rows))
    merge_updates(plain, updates)
    assert tuned(rows).allclose(plain(rows), atol=1e-5)


@pytest.mark.parametrize(
    ("mended", "broken", "words"),
    [(5, 0, "within chance"), (6, 0, "better"), (0, 6, "worse"), (9, 4, "within chance")],
)
def test_only_a_gain_beyond_chance_is_claimed(mended, broken, words):
    refs = [str(number) for number in range(mended + broken)]
    before = dict(zip(refs, "b" * mended + "a" * broken, strict=True))
    after = dict(zip(refs, "a" * mended + "b" * broken, strict=True))
    assert words in Changes(before, after, dict.fromkeys(refs, "a")).verdict
    assert "not known" in Changes(before, after, {}).verdict


def test_the_rounds_cannot_make_an_even_pile_uneven():
    """Or a class that gathers few images would gather fewer each round, until it has none."""
    first = torch.eye(4).repeat(10, 1)
    collapsing = 0.5 * first + torch.tensor([0.7, 0, 0, 0])
    assert _beliefs(collapsing, first, 0.5)[0].sum(0).min() > 6


def test_neighbours_in_the_pile_show_what_one_example_cannot():
    """Each class is a long streak, and the examples lie at opposite ends of theirs."""
    along = torch.linspace(-10, 10, 60)
    noise = 0.02 * torch.randn(120, 2, generator=torch.Generator().manual_seed(0))
    pile = torch.cartesian_prod(torch.tensor([-1.0, 1]), along) + noise
    scorer = self_train(torch.tensor([[-1.0, -2], [1, 2]]), torch.arange(2), pile)
    assert scorer(pile).argmax(1).tolist() == [0] * 60 + [1] * 60
