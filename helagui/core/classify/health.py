"""How sound a support set is, judged by testing it on itself."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from helagui.core.classify.classifier import Classifier
from helagui.core.classify.examples import Examples
from helagui.core.classify.flags import Flag, Kind
from helagui.core.classify.held_out import folds, held_out_logits, splits
from helagui.core.classify.method import Method
from helagui.core.classify.novelty import Novelty
from helagui.core.classify.one_class import OneClass
from helagui.core.classify.one_class_threshold import prior_for, strays
from helagui.core.classify.relatives import sample_pairs
from helagui.core.images.identity import digests

SUSPECT_ABOVE = 0.8
"""The probability of another class, at which an example is flagged."""
PICKED_SUSPECT_BELOW = 0.01
"""The probability of its own class, at which one that was picked for being hard is."""
PICKED_FOLDS = 20
NEAR_COPY_BELOW = 0.02
"""A squared distance, as a share of the usual one between classes."""
STRAY_ABOVE, LOOSE_CLASS_ABOVE = 0.9, 0.5
"""Distances to classmates, where 0 is the usual one and 1 is the usual one between classes."""
CLASSMATES = 100


class Verdict(NamedTuple):
    """What a classifier that had not seen an example made of it."""

    label: str
    novelty: float


@dataclass(frozen=True)
class Health:
    classes: list[str]
    cells: dict[tuple[int, int], list[str]]
    """The typical images of each (true class, class predicted while held out)."""
    independent: int
    """How many scenes or groups those images make."""
    one_at_a_time: bool
    """True for leave-one-out; a large support set is tested in folds."""
    flags: dict[str, Flag]
    verdicts: dict[str, Verdict]
    """Of every example that could be held out. Only a picked one is given the unknown test."""

    @property
    def tested(self) -> int:
        return sum(map(len, self.cells.values()))

    @property
    def right(self) -> int:
        return sum(len(refs) for (true, guess), refs in self.cells.items() if true == guess)


def examine(classifier: Classifier, method: Method) -> Health:
    assert classifier.examples is not None
    examples = classifier.examples.testable
    if isinstance(classifier, OneClass):
        return _examine_one_class(classifier, examples)
    labels, typical = examples.labels, examples.typical
    held = folds(examples, among=typical)
    picked_held = folds(examples, PICKED_FOLDS, among=~typical)
    logits = torch.where(
        typical[:, None],
        held_out_logits([method], examples, held)[0],
        held_out_logits([method], examples, picked_held)[0],
    )
    tested, guesses = ~logits[:, 0].isnan(), logits.argmax(1).tolist()
    cells = defaultdict(list)
    for image in (tested & typical).nonzero()[:, 0].tolist():
        cells[int(labels[image]), guesses[image]].append(examples.refs[image])
    novelty = _held_out_novelty(classifier, examples, picked_held)
    verdicts = {
        examples.refs[image]: Verdict(examples.classes[guesses[image]], float(novelty[image]))
        for image in tested.nonzero()[:, 0].tolist()
    }
    between = float(examples.neighbours.apart(sample_pairs(labels.numpy())[1]).mean())
    flags = _strays(examples, between)
    flags |= _mislabelled(examples, logits, classifier.held_out_scale)
    return Health(
        examples.classes,
        dict(cells),
        independent=len(examples.relatives[tested & typical].unique()),
        one_at_a_time=all(len(examples.relatives[fold].unique()) == 1 for fold in held),
        flags=flags | _copies(examples, between),
        verdicts=verdicts,
    )


def judge(classifier: Classifier, keys: Mapping[str, str]) -> dict[str, Verdict]:
    """Of other images, if they can be read and their hashes still start with these keys."""
    hashes = dict(zip(keys, digests(list(keys)), strict=True))
    said = classifier.predict_refs(
        [ref for ref, key in keys.items() if hashes[ref].startswith(key)]
    )
    assert said.novelty is not None
    return dict(zip(said.files, map(Verdict, said.labels, said.novelty.tolist()), strict=True))


def _examine_one_class(classifier: OneClass, examples: Examples) -> Health:
    """Fitting has held the examples out already."""
    (name,), held_out = classifier.classes, classifier.held_out
    flags = dict.fromkeys(strays(held_out, prior_for(classifier.encoder)), Flag(Kind.STRAY, name))
    if len(examples.refs) > 1:
        apart = examples.neighbours.apart(sample_pairs(examples.labels.numpy())[0])
        flags |= _copies(examples, float(apart.mean()))
    return Health(
        examples.classes,
        {(0, 0): list(held_out)},
        independent=classifier.calibration.tested_on,
        one_at_a_time=True,
        flags=flags,
        verdicts={ref: Verdict(name, score) for ref, score in held_out.items()},
    )


def _held_out_novelty(classifier: Classifier, examples: Examples, held: list[Tensor]) -> Tensor:
    scores = torch.full((len(examples.refs),), -torch.inf)
    for kept, out in splits(examples, held):
        test = replace(
            Novelty.fit(*examples.by_scene(kept)), inflation=classifier.novelty.inflation
        )
        scores[out] = test(examples.features.mean[out])
    return scores


def _mislabelled(examples: Examples, logits: Tensor, scale: float) -> dict[str, Flag]:
    shares = (scale * logits).softmax(-1)
    (confidence, guesses), own = shares.max(-1), shares.gather(1, examples.labels[:, None])[:, 0]
    suspect = torch.where(examples.typical, confidence > SUSPECT_ABOVE, own < PICKED_SUSPECT_BELOW)
    return {
        examples.refs[image]: Flag(Kind.MISLABELLED, examples.classes[guesses[image]])
        for image in (suspect & (guesses != examples.labels)).nonzero()[:, 0].tolist()
    }


def _strays(examples: Examples, between: float) -> dict[str, Flag]:
    """Images that belong in no class, and so may well be held out and still put in their own.

    A class that is loose throughout, such as one for everything else, has none.
    """
    points, scenes = examples.neighbours.points, examples.scenes
    own, classes = torch.full((len(points),), torch.nan), []
    for label in range(len(examples.classes)):
        members = ((examples.labels == label) & examples.typical).nonzero()[:, 0]
        if len(members) > 1:
            some = members[:: len(members) // CLASSMATES + 1]
            distances = torch.cdist(points[members], points[some]).square()
            distances[scenes[members, None] == scenes[some]] = torch.nan
            own[members] = distances.nanquantile(0.5, dim=1)
            classes.append((examples.classes[label], members))
    usual = own.nanmedian()
    gaps = (own - usual) / (between - usual)
    return {
        examples.refs[image]: Flag(Kind.STRAY, name)
        for name, members in classes
        if between > usual and gaps[members].median() < LOOSE_CLASS_ABOVE
        for image in members[gaps[members] > STRAY_ABOVE].tolist()
    }


def _copies(examples: Examples, between: float) -> dict[str, Flag]:
    twins = examples.neighbours.positions[:, 0].tolist()
    near = (examples.neighbours.distances[:, 0] < NEAR_COPY_BELOW * between).tolist()
    flags = {}
    for image, twin in enumerate(twins):
        same = examples.hashes[image] == examples.hashes[twin]
        if same or near[image]:
            label = examples.classes[examples.labels[twin]]
            kind = Kind.COPY if same else Kind.NEAR_COPY
            flags[examples.refs[image]] = Flag(kind, label, examples.refs[twin])
    return flags
