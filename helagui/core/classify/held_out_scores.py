"""Scores for queries that are also examples, as if the classifier had not learnt from them."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch

from helagui.core.classify.held_out import folds, logits_of, splits
from helagui.core.classify.novelty import Novelty
from helagui.core.classify.one_class import OneClass
from helagui.core.classify.scene import Scene
from helagui.core.classify.scores import Scores

FOLDS = 20


def held_out_scores(scene: Scene, refs: Sequence[str]) -> Scores:
    """The scene's scores, but with these copies of examples scored by fits that lack them.

    A user makes examples of the mistakes that the blind check shows. The model then gets those
    right, and would seem to get everything right.
    """
    if not refs:
        return scene.scores
    examples, classifier, scores = scene.examples, scene.classifier, deepcopy(scene.scores)
    rows = defaultdict(list)
    for ref in refs:
        rows[scene.features.hash_of(ref)].append(scene.queries.table.rows[ref])
    if isinstance(classifier, OneClass):
        for ref, key in zip(examples.refs, examples.hashes, strict=True):
            if key in rows and ref in classifier.held_out:
                scores.novelty[rows[key]] = classifier.held_out[ref]
        return scores
    examples = examples.testable
    among = torch.tensor([key in rows for key in examples.hashes])
    for kept, out in splits(examples, folds(examples, FOLDS, among)):
        features = examples.features.mean[out]
        logits = logits_of([scene.method], examples, kept, features)[0]
        shares = (classifier.held_out_scale * logits.nan_to_num()).softmax(-1).numpy()
        test = Novelty.fit(*examples.by_scene(kept))
        novelty = replace(test, inflation=classifier.novelty.inflation)(features).numpy()
        for place, example in enumerate(out.tolist()):
            own = np.array(rows[examples.hashes[example]], np.intp)
            scores.fill(own, np.tile(shares[place], (len(own), 1)), novelty[place])
    return scores
