"""What a pile would be sorted as, if classes with only a name had their stand-ins for examples."""

from collections.abc import Mapping, Sequence

import numpy as np

from helagui.core.base.progress import report
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.scene import Encoded
from helagui.core.classify.scores import Ranked, Scores

BLOCK = 512


def guess_with_stand_ins(
    pile: Encoded, support: Mapping[str, Sequence[str]], method: Method
) -> Ranked:
    """Stand-ins can calibrate nothing, so no image is unknown and confidences only rank."""
    features, queries = pile.features, pile.queries[pile.features.has(pile.queries)]
    examples = Examples.encode(features.encoder, support)
    classifier = Classifier.draft(features.encoder, examples, method)
    scores = Scores(classifier.classes, len(queries.table))
    for start in range(0, len(queries), BLOCK):
        report("Guessing from names", start, len(queries))
        part = queries[start : start + BLOCK]
        probabilities, novelty = classifier.assess(features[part])
        scores.fill(part.rows, probabilities.numpy(), novelty.numpy())
    return Ranked(queries, scores, np.inf, {})
