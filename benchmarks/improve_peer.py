"""A timm ResNet-50 fine-tuned on Improve's examples: python benchmarks/improve_peer.py DATA

It gets the same random views, and by default the processor time of three minutes on two cores.
"""

import time
from pathlib import Path
from statistics import fmean

import numpy as np
import timm
import torch
import typer
from improve import TRIALS, draw, sets
from suite import print_table
from torch import Tensor
from torch.nn.functional import cross_entropy, interpolate, normalize, one_hot

from helagui.core.images.preparation import load_pixels
from helagui.core.improving.lessons import BATCH
from helagui.core.improving.symmetry import SIDE
from helagui.core.improving.views import Freedom, random_views

LEARNING_RATE, HEAD_RATE = 2e-4, 2e-3
MEAN, STD = (
    torch.tensor(own).view(3, 1, 1) for own in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
)


def images_of(refs: list[str]) -> Tensor:
    return torch.from_numpy(np.stack([load_pixels(r, 224) for r in refs])).permute(0, 3, 1, 2) / 255


def fine_tune(images: Tensor, labels: Tensor, seconds: float) -> torch.nn.Module:
    """Every weight, with BatchNorm's statistics frozen and the head started at the class means."""
    torch.manual_seed(0)
    began = time.process_time()
    body = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval()
    with torch.no_grad():
        features = body((images - MEAN) / STD)
        head = torch.nn.Linear(features.shape[1], int(labels.max()) + 1)
        centred = features - features.mean(0)
        directions = normalize(one_hot(labels).float().T @ centred)
        head.weight.copy_(5 * directions / centred.norm(dim=1).mean())
        head.bias.copy_(-head.weight @ features.mean(0))
    model, rates = torch.nn.Sequential(body, head), (LEARNING_RATE, HEAD_RATE)
    optimiser = torch.optim.AdamW([{"params": part.parameters()} for part in model])
    freedom = Freedom.of(interpolate(images, SIDE, mode="bilinear", antialias=True), labels)
    while (spent := (time.process_time() - began) / seconds) < 1:
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min(10 * spent, 1 - spent)
        batch = torch.randperm(len(labels))[:BATCH]
        views = random_views(images[batch], labels[batch], freedom)
        loss = cross_entropy(model((views - MEAN) / STD), labels[batch], label_smoothing=0.05)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return model


def main(data: Path, half: str = "reporting", seeds: int = 3, core_seconds: float = 360) -> None:
    for name, classes in sets(data, half, both_suites=False):
        accuracies = []
        for seed in range(seeds):
            examples, truth = draw(classes, TRIALS["field"], seed)
            labels = torch.tensor([n for n, own in enumerate(examples.values()) for _ in own])
            images = images_of([ref for own in examples.values() for ref in own])
            model = fine_tune(images, labels, core_seconds)
            with torch.no_grad():
                parts = ((images_of(list(truth)) - MEAN) / STD).split(BATCH)
                said = torch.cat([model(part) for part in parts]).argmax(1).numpy()
            accuracies.append(100 * np.mean(np.array(list(examples))[said] == list(truth.values())))
        print_table("ResNet-50", ["Accuracy"], {name: [fmean(accuracies)]})


if __name__ == "__main__":
    typer.run(main)
