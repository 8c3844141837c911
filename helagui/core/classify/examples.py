"""A support set, encoded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.classify.relatives import Neighbours, Scenes, joined, near_duplicates
from helagui.core.features.encoder import Encoder
from helagui.core.features.network import Features

BURST = 8


@dataclass(frozen=True)
class Examples:
    classes: list[str]
    refs: list[str]
    labels: Tensor
    features: Features
    hashes: list[str]
    groups: Sequence[str] = ()
    """Each image's specimen or patient, if any is known."""
    picked: Collection[str] = ()
    """The refs that were labelled with a prediction in sight. They are mostly the hardest
    images, so they teach the classifier, but do not stand for the queries in any test of it."""
    learnt_features: int = 0
    """How many features, at the end, Improve fitted to these examples or to earlier ones."""

    @classmethod
    def encode(
        cls,
        encoder: Encoder,
        images: Mapping[str, Sequence[str]],
        groups: Mapping[str, str] | None = None,
        picked: Collection[str] = (),
        earlier: "Examples | None" = None,
    ) -> "Examples":
        """The images of an `earlier` set, by the same encoder, are taken to be unchanged."""
        classes = [name for name, refs in images.items() if refs]
        if not classes:
            raise UserError("A classifier needs at least one class with an image.")
        refs = [str(ref) for name in classes for ref in images[name]]
        labels = torch.tensor([n for n, name in enumerate(classes) for _ in images[name]])
        named = [groups.get(ref, "") for ref in refs] if groups else ()
        rows, hashes = (
            earlier._extended(encoder, refs) if earlier else encoder.rows_with_digests(refs)
        )
        features = Features.of(rows, encoder.gaussian)
        return cls(
            classes,
            refs,
            labels,
            features,
            hashes,
            named,
            set(picked),
            encoder.family.learnt_features,
        )

    def _extended(self, encoder: Encoder, refs: list[str]) -> tuple[Tensor, list[str]]:
        """The rows and hashes of some images, encoding only those that are not among these."""
        mean, variance = self.features.mean, self.features.variance
        rows, hashes = mean if variance is None else torch.cat([mean, variance], 1), self.hashes
        own = set(self.refs)
        if new := [ref for ref in refs if ref not in own]:
            new_rows, new_hashes = encoder.rows_with_digests(new)
            rows, hashes = torch.cat([rows, new_rows]), hashes + new_hashes
        places = {ref: place for place, ref in enumerate([*self.refs, *new])}
        order = [places[ref] for ref in refs]
        return rows[order], [hashes[place] for place in order]

    @property
    def identity(self) -> object:
        """Equal for two sets, from one encoder, that give the same classifier."""
        return self.classes, self.refs, self.labels.tolist(), self.hashes, self.groups, self.picked

    @cached_property
    def testable(self) -> "Examples":
        """Without the features that have seen the labels, which no hold-out could hide again."""
        if not self.learnt_features:
            return self
        features = Features(self.features.mean[:, : -self.learnt_features])
        return replace(self, features=features, learnt_features=0)

    @cached_property
    def typical(self) -> Tensor:
        """(S,): whether each image may stand for the queries."""
        return torch.tensor([ref not in self.picked for ref in self.refs])

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours.of(self.features.mean)

    @cached_property
    def duplicates(self) -> Scenes:
        return near_duplicates(self.refs, self.hashes, self.labels, self.groups, self.neighbours)

    @property
    def scenes(self) -> Tensor:
        """(S,): a number that copies and near-duplicates share."""
        return self.duplicates.numbers

    @property
    def bursts(self) -> Tensor | None:
        """Wider scenes, where the classes are small and each may be a single burst of frames."""
        is_small = self.labels.bincount().median() < BURST
        return self.duplicates.bursts if is_small else None

    @cached_property
    def relatives(self) -> Tensor:
        """(S,): a number that the images of one scene or one group share."""
        return joined(self.scenes.tolist(), self.groups) if self.groups else self.scenes

    def by_scene(self, kept: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The mean features of each scene among some images, or all, and its label.

        Frames of one scene say nothing of how far new images will stray.
        """
        features, labels = self.features.mean, self.labels
        scenes = self.scenes if self.bursts is None else self.bursts
        if kept is not None:
            features, labels, scenes = features[kept], labels[kept], scenes[kept]
        keys = labels * len(self.refs) + scenes
        keys, places, sizes = keys.unique(return_inverse=True, return_counts=True)
        if len(keys) == len(labels):
            return features, labels
        totals = torch.zeros(len(keys), features.shape[1]).index_add_(0, places, features)
        return totals / sizes[:, None], keys // len(self.refs)
