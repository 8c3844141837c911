"""Why an image was given its class."""

from dataclasses import dataclass

import numpy as np
from torch.nn.functional import normalize

from helagui.core.classify.examples import Examples
from helagui.core.features.encoder import Encoder


@dataclass(frozen=True)
class Explanation:
    nearest: dict[str, str]
    """The support images most like it, with their classes."""
    heat: np.ndarray | None
    """A HELA-VFA's spatial attention, or each patch's evidence for the class."""


def explain_image(encoder: Encoder, examples: Examples, ref: str, label: str) -> Explanation:
    features = examples.features.mean
    similarity = normalize(features, dim=-1) @ encoder.encode([ref]).mean[0]
    ranked = [i for i in similarity.argsort(descending=True).tolist() if examples.refs[i] != ref]
    nearest = {examples.refs[i]: examples.classes[examples.labels[i]] for i in ranked[:4]}
    own = examples.labels == examples.classes.index(label)
    direction = features[own].mean(0) - features[~own].mean(0)
    return Explanation(nearest, encoder.heat_map(ref, direction))
