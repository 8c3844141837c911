"""Published accuracies, at 5 ways on each benchmark's test classes. None was measured here.

resources/reported.csv has tables 1 to 3 of Lee et al. (WACV 2024), and the Conv-4 figures on
CIFAR-FS of Bertinetto et al. (ICLR 2019).
"""

import csv
from functools import cache
from importlib import resources
from typing import NamedTuple

Figures = dict[int, tuple[float, float]]
"""{shots: (mean, interval)}"""


class Reported(NamedTuple):
    source: str
    method: str
    backbone: str
    dataset: str
    shots: int
    figure: str


@cache
def reported_figures() -> tuple[Reported, ...]:
    text = (resources.files("helagui.resources") / "reported.csv").read_text("utf-8")
    _header, *rows = csv.reader(text.splitlines())
    return tuple(
        Reported(source, method, backbone, dataset, int(shots), " ± ".join(filter(None, numbers)))
        for source, method, backbone, dataset, shots, *numbers in rows
    )


# The rows of Lee et al.'s tables 4 and 5, by (attention, divergence).
ABLATION_ROWS = {
    (True, "hellinger"): "Attention + Hellinger",
    (False, "hellinger"): "No attention + Hellinger",
    (True, "kl"): "Attention + KL",
    (False, "kl"): "No attention + KL",
    (True, "none"): "Attention, neither loss",
    (False, "none"): "No attention, neither loss",
}
REPORTED_ABLATIONS: dict[str, list[Figures]] = {
    "miniImageNet": [
        {1: (68.2, 0.3), 5: (86.7, 0.7)},
        {1: (63.3, 0.5), 5: (82.6, 1.0)},
        {1: (61.5, 0.6), 5: (75.8, 0.8)},
        {1: (58.9, 0.9), 5: (71.7, 0.5)},
        {1: (57.5, 0.9), 5: (73.4, 0.4)},
        {1: (56.7, 0.3), 5: (72.6, 0.6)},
    ],
    "FC100": [
        {1: (50.3, 0.3), 5: (69.1, 0.2)},
        {1: (46.2, 1.2), 5: (65.9, 0.9)},
        {1: (45.6, 0.5), 5: (65.1, 0.6)},
        {1: (43.5, 1.1), 5: (63.5, 0.7)},
        {1: (40.7, 0.4), 5: (47.6, 1.1)},
        {1: (37.6, 1.0), 5: (42.0, 0.8)},
    ],
}
