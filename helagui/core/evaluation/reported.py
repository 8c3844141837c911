"""The accuracies that Lee et al. (WACV 2024) report, at 5 ways: {shots: (mean, interval)}."""

Figures = dict[int, tuple[float, float]]

REPORTED: dict[str, Figures] = {
    "CIFAR-FS": {1: (78.9, 0.4), 5: (90.7, 0.7)},
    "FC100": {1: (50.3, 0.3), 5: (69.1, 0.2)},
    "miniImageNet": {1: (68.2, 0.3), 5: (86.7, 0.7)},
    "tieredImageNet": {1: (72.5, 0.5), 5: (87.6, 0.1)},
}

# The rows of its tables 4 and 5, by (attention, divergence).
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
        REPORTED["miniImageNet"],
        {1: (63.3, 0.5), 5: (82.6, 1.0)},
        {1: (61.5, 0.6), 5: (75.8, 0.8)},
        {1: (58.9, 0.9), 5: (71.7, 0.5)},
        {1: (57.5, 0.9), 5: (73.4, 0.4)},
        {1: (56.7, 0.3), 5: (72.6, 0.6)},
    ],
    "FC100": [
        REPORTED["FC100"],
        {1: (46.2, 1.2), 5: (65.9, 0.9)},
        {1: (45.6, 0.5), 5: (65.1, 0.6)},
        {1: (43.5, 1.1), 5: (63.5, 0.7)},
        {1: (40.7, 0.4), 5: (47.6, 1.1)},
        {1: (37.6, 1.0), 5: (42.0, 0.8)},
    ],
}
