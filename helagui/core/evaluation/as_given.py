"""Accuracy on a split of images that came with the data: examples from train, queries from test."""

from collections import Counter
from dataclasses import dataclass

from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier, unlabelled_features
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.support_sets import support_set
from helagui.core.evaluation.intervals import wilson
from helagui.core.evaluation.leakage import refuse_seen, seen_classes
from helagui.core.features.encoder import Encoder


@dataclass(frozen=True)
class GivenResult:
    dataset: str
    method: str
    examples: int
    by_class: dict[str, tuple[int, int]]
    """How many of each class's test images were right, and how many there are."""

    @property
    def right(self) -> int:
        return sum(right for right, _ in self.by_class.values())

    @property
    def images(self) -> int:
        return sum(count for _, count in self.by_class.values())

    @property
    def accuracy(self) -> float:
        return 100 * self.right / self.images

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.right, self.images)

    @property
    def sentence(self) -> str:
        low, high = self.interval
        return (
            f"{self.accuracy:.2f}% (95% interval {low:.1f} to {high:.1f}%) of the {self.images:,} "
            f"test images of {self.dataset}, from {self.examples:,} examples, with {self.method}."
        )


def evaluate_as_given(
    dataset: Dataset,
    encoder: Encoder,
    head: str | None = None,
    mask: str = "none",
    allow_seen: bool = False,
) -> GivenResult:
    """The test images have no say in the brightness scale. A transductive head sees them."""
    images = support_set(dataset)
    if not images.tests:
        raise UserError(
            f"{dataset.name} sets no images aside for testing. It needs the same classes in a "
            "train and a test folder, or a table with a split column."
        )
    if not allow_seen:
        refuse_seen(encoder.card, dataset, "all")
    encoder = encoder.prepared_for(images.examples, dataset.image_options)
    method, tests = Method.of(encoder, head, mask), list(images.tests)
    method.declared.require_room(len(images.classes))
    examples = Examples.encode(encoder, images.classes, images.groups)
    unlabelled = unlabelled_features(encoder, method, tests)
    said = Classifier.draft(encoder, examples, method, unlabelled).predict_refs(tests)
    truth = [images.tests[file] for file in said.files]
    right = Counter(
        label for label, guess in zip(truth, said.labels, strict=True) if label == guess
    )
    by_class = {name: (right[name], count) for name, count in sorted(Counter(truth).items())}
    parts = [encoder.card.title, method.head]
    if method.mask:
        parts.append(f"mask {method.mask}")
    if seen_classes(encoder.card.training, dataset, "all"):
        parts.append("trained on tested classes")
    return GivenResult(dataset.name, ", ".join(parts), len(examples.refs), by_class)
