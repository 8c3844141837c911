"""Why an image was given its class."""

from dataclasses import dataclass

import numpy as np
from torch.nn.functional import normalize

from helagui.core.classify.classifier import Classifier


@dataclass(frozen=True)
class Explanation:
    nearest: dict[str, str]
    """The support images most like it, with their classes."""
    heat: np.ndarray | None
    """See `Classifier.heat_map`."""


def explain_image(classifier: Classifier, ref: str, label: str) -> Explanation:
    encoder, examples = classifier.encoder, classifier.examples
    assert examples is not None
    features = examples.features.mean
    similarity = normalize(features, dim=-1) @ encoder.encode([ref]).mean[0]
    ranked = [i for i in similarity.argsort(descending=True).tolist() if examples.refs[i] != ref]
    nearest = {examples.refs[i]: examples.classes[examples.labels[i]] for i in ranked[:4]}
    return Explanation(nearest, classifier.heat_map(ref, label))
