"""Low-rank tuning of a pretrained encoder on random views of a few images."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from helagui.core.base.progress import ahead
from helagui.core.features.encoder import Encoder
from helagui.core.features.linear_layers import with_gradients
from helagui.core.features.network import side_by_side
from helagui.core.improving.lessons import Lessons
from helagui.core.improving.objectives import OBJECTIVES
from helagui.core.improving.symmetry import SIDE
from helagui.core.improving.views import Freedom, random_views
from helagui.core.model.devices import has_fast_bfloat16
from helagui.core.model.low_rank import add_updates
from helagui.core.runs.improvements import Recipe

RANK = 8
LEARNING_RATE, WARM_UP = 1e-3, 5
PATCHES = 0.625
"""Of the rows and of the columns. Half the patches at full size beat all at a smaller size."""
PROBED_A_CLASS = 12


class Tuner:
    def __init__(
        self, encoder: Encoder, refs: Sequence[str], rows: Tensor, lessons: Lessons, recipe: Recipe
    ) -> None:
        """`rows` are the encoder's features of `refs`, which `lessons` counts positions in."""
        self.lessons, self.seed, self.device = lessons, recipe.seed, encoder.device
        self.views = encoder.preparation.view_count
        self._load = cache(lambda position: encoder.preparation.load_views(refs[position]))
        units = normalize(rows, dim=1)
        examples = units[lessons.examples]
        self.latest = normalize(units - examples.mean(0), dim=1)
        """Each image's centred features when it was last in a batch."""
        self.centre = examples.mean(0).to(self.device)
        means = lessons.targets[lessons.examples].T @ normalize(examples - examples.mean(0), dim=1)
        with self._seeded(-1):
            self.network = with_gradients(copy.deepcopy(encoder.network))
            self.updates = add_updates(self.network, RANK)
            self.objective = OBJECTIVES[recipe.objective](means).to(self.device)
            self.network.to(self.device)
        if self.device.type == "cpu" and has_fast_bfloat16(self.device):
            _unfuse_attention(self.network)
        self.parameters = self.updates | dict(self.objective.named_parameters("objective"))
        self.optimiser = torch.optim.Adam(self.parameters.values(), LEARNING_RATE)

    def step(self, number: int, steps: int) -> dict[str, float]:
        """The same every time. The first WARM_UP do not depend on how many `steps` there are."""
        rate = (number + 1) / WARM_UP
        if number >= WARM_UP:
            rate = (steps - number) / (steps - WARM_UP)
        self.optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
        with self._seeded(number):
            batch = self.lessons.batch()
            labels = self.lessons.labels[batch]
            images = random_views(self._images(batch).to(self.device), labels, self.freedom)
            features = self._features(images)
            # Views and fewer patches shift all features alike, so the centre follows them.
            self.centre.lerp_(features.detach().mean(0), max(0.1, 1 / (number + 1.5)))
            targets = self.lessons.targets[batch].to(self.device)
            loss, logits = self.objective(normalize(features - self.centre, dim=1), targets)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.updates.values(), 1.0)
        self.optimiser.step()
        self.latest[batch] = normalize(features.detach() - self.centre, dim=1).cpu()
        is_right = logits.argmax(1).cpu() == labels
        return {"loss": loss.item(), "train_accuracy": 100 * is_right.float().mean().item()}

    def state(self) -> dict[str, Tensor]:
        state = {"centre": self.centre, "latest": self.latest}
        for name, parameter in self.parameters.items():
            moments = self.optimiser.state[parameter]
            state |= {name: parameter} | {f"{name}/{key}": moments[key] for key in moments}
        return {name: tensor.detach().cpu() for name, tensor in state.items()}

    @torch.no_grad()
    def restore(self, state: dict[str, Tensor]) -> None:
        self.centre.copy_(state["centre"])
        self.latest.copy_(state["latest"])
        moments = {}
        for number, (name, parameter) in enumerate(self.parameters.items()):
            parameter.copy_(state[name])
            keys = (key for key in state if key.startswith(f"{name}/"))
            moments[number] = {key.partition("/")[2]: state[key] for key in keys}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    @cached_property
    def freedom(self) -> Freedom:
        labels = self.lessons.labels[self.lessons.examples]
        classes = [(labels == label).nonzero()[:PROBED_A_CLASS, 0] for label in labels.unique()]
        small = [
            interpolate(self._images(own), SIDE, mode="bilinear", antialias=True) for own in classes
        ]
        return Freedom.of(torch.cat(small), labels[torch.cat(classes)])

    def _images(self, positions: Tensor) -> Tensor:
        """(N, 3 * views, S, S) in [0, 1]"""
        pixels = torch.from_numpy(np.stack(list(ahead(self._load, positions.tolist()))))
        return pixels.permute(0, 1, 4, 2, 3).flatten(1, 2) / 255

    def _features(self, images: Tensor) -> Tensor:
        mixed = has_fast_bfloat16(self.device)
        with torch.autocast(self.device.type, torch.bfloat16, enabled=mixed):
            rows = self.network.sparsely(images.reshape(-1, 3, *images.shape[2:]), PATCHES)
        return normalize(side_by_side(rows.float(), self.views), dim=1)

    @contextmanager
    def _seeded(self, number: int) -> Iterator[None]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seed * 1_000_003 + number + 1)
            yield


def _unfuse_attention(network: nn.Module) -> None:
    """On a CPU in bfloat16, torch's fused attention takes nearly half of a step."""
    for module in network.modules():
        if hasattr(module, "fused_attn"):
            module.fused_attn = False  # type: ignore[assignment]
