"""Judging a network on the validation classes, and recording what it makes of one episode."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from helagui.core.base.progress import listening
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.evaluation.intervals import accuracy
from helagui.core.model.hela_vfa import HelaVfa
from helagui.core.runs.planning import validation_protocols
from helagui.core.runs.settings import Settings
from helagui.core.runs.snapshots import save_snapshot
from helagui.core.training.inputs import Inputs
from helagui.core.training.objective import Objective

IMAGES_A_CLASS = 120
PICTURES = 10


class Validation:
    def __init__(self, dataset: Dataset, inputs: Inputs, settings: Settings) -> None:
        self.inputs, self.head = inputs, settings.head
        # Grouped images may need every group to make an episode.
        self.dataset = dataset if dataset.grouped else dataset.first(IMAGES_A_CLASS)
        places = {item.ref: position for position, item in enumerate(dataset.items)}
        self.positions = np.array([places[item.ref] for item in self.dataset.items])
        self.protocols = validation_protocols(self.dataset, settings)

    @torch.no_grad()
    def __call__(self, objective: Objective, snapshot: Path | None = None) -> dict[str, float]:
        """The accuracy at each number of shots."""
        was_training, model = objective.training, objective.model

        def fetch(positions: np.ndarray) -> Tensor:
            parts = np.array_split(self.positions[positions], len(positions) // 128 + 1)
            return model.rows(torch.cat([objective.embed(self.inputs[p]) for p in parts])).cpu()

        objective.eval()
        table = FeatureTable(self.dataset, fetch, gaussian=isinstance(model, HelaVfa))
        own_head = model.aggregation if isinstance(model, HelaVfa) else model
        method = Method(self.head, aggregation=own_head.for_scoring())
        benches = [Bench(table, protocol) for protocol in self.protocols]
        with listening(None):
            scores = {
                f"val_{bench.protocol.shots}_shot": accuracy(bench.predict(method)).mean
                for bench in benches
            }
        if snapshot:
            self._snapshot(snapshot, objective, benches[-1])
        objective.train(was_training)
        return scores

    def _snapshot(self, path: Path, objective: Objective, bench: Bench) -> None:
        """The first episode's latents, as in the paper's figure 3, and a few reconstructions."""
        images = bench.episodes.images[0]
        items = [self.dataset.items[position] for position in images.ravel()]
        arrays = {
            "latents": bench.table[images.ravel()].mean.numpy(),
            "support": np.tile(np.arange(images.shape[1]) < bench.protocol.shots, len(images)),
        }
        shown = images.T.ravel()[:PICTURES]
        inputs, model = self.inputs[self.positions[shown]], objective.model
        arrays["shown"] = np.array([self.dataset.items[position].ref for position in shown])
        if isinstance(model, HelaVfa):
            if inputs.ndim == 4 and "reconstruction" in objective.names:
                decoded = model.decoder(model(inputs).mean).permute(0, 2, 3, 1)
                arrays["reconstructions"] = (255 * decoded).byte().cpu().numpy()
            if (attention := model.attention_maps(inputs)) is not None:
                arrays["attention"] = attention.numpy()
        refs, labels = [item.ref for item in items], [item.label for item in items]
        save_snapshot(path, refs, labels, **arrays)
