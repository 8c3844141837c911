"""A data set's features, by position."""

import threading
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.data.dataset import Dataset, refuse_changed
from helagui.core.features.encoder import Encoder
from helagui.core.features.network import Features

BASE_IMAGES, BASE_PER_CLASS = 2000, 20


class FeatureTable:
    """A data set's features in memory, fetched as they are first needed."""

    def __init__(self, dataset: Dataset, fetch: Callable[[np.ndarray], Tensor], gaussian: bool):
        self.dataset, self._fetch, self._gaussian = dataset, fetch, gaussian
        self._slots = np.full(len(dataset.items), -1)
        self._rows, self._count = torch.empty(0, 0), 0
        self._lock = threading.Lock()

    @classmethod
    def of(cls, dataset: Dataset, encoder: Encoder) -> "FeatureTable":
        """On the data set's own brightness scale."""
        return cls.as_prepared(dataset, prepared_for_data(encoder, dataset))

    @classmethod
    def as_prepared(cls, dataset: Dataset, encoder: Encoder) -> "FeatureTable":
        """On the encoder's scale, to compare with the features of other images."""
        return cls(dataset, lambda at: _rows(dataset, encoder, at), encoder.gaussian)

    def has(self, positions: np.ndarray) -> bool:
        return bool(self._slots[positions].min() >= 0)

    def load(self, positions: np.ndarray) -> None:
        if self.has(positions):
            return
        missing = np.unique(positions[self._slots[positions] < 0])
        rows = self._fetch(missing)
        with self._lock:
            start, stop = self._count, self._count + len(rows)
            if stop > len(self._rows):
                grown = torch.empty(2 * stop, rows.shape[1])
                grown[:start] = self._rows[:start].view(start, rows.shape[1])
                self._rows = grown
            self._rows[start:stop], self._count = rows, stop
            self._slots[missing] = np.arange(start, stop)

    def __getitem__(self, positions: np.ndarray) -> Features:
        self.load(positions)
        slots = torch.from_numpy(self._slots[positions])
        return Features.of(torch.embedding(self._rows, slots), self._gaussian)

    @cached_property
    def base_images(self) -> tuple[np.ndarray, np.ndarray]:
        """The first images of each training class, and their labels."""
        names = self.dataset.classes("train")
        each = min(BASE_PER_CLASS, max(5, BASE_IMAGES // max(len(names), 1)))
        members = [self.dataset.distinct[name][:each] for name in names]
        if sum(len(positions) > 1 for positions in members) < 2:
            raise UserError(f"{self.dataset.name} has too few training classes to estimate a mask.")
        labels = np.repeat(np.arange(len(members)), [len(positions) for positions in members])
        return np.concatenate(members).astype(int), labels

    @cached_property
    def base_information(self) -> np.ndarray:
        from helagui.core.classify.information import mutual_information

        positions, labels = self.base_images
        return mutual_information(self[positions].mean.numpy(), labels)


def prepared_for_data(encoder: Encoder, dataset: Dataset) -> Encoder:
    """With one scale for a whole data set, unless that is read as version 0.1.0 read it."""
    if dataset.is_first_reading:
        first = encoder.preparation.but(planes="first", rendering=None)
        return encoder.with_preparation(first, encoder.options)
    survey = dataset.survey if dataset.checked else dataset.check().survey
    return encoder.prepared(survey, dataset.image_options)


def _rows(dataset: Dataset, encoder: Encoder, positions: np.ndarray) -> Tensor:
    items = [dataset.items[position] for position in positions]
    rows, hashes = encoder.rows_with_digests([item.ref for item in items])
    refuse_changed(items, hashes)
    return rows
