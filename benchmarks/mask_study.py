"""The mask study on five data sets and both DINOv2 sizes, as one compact table.

python benchmarks/mask_study.py FOLDER
"""

import sys
from itertools import product
from pathlib import Path

from suite import print_table

from helagui.core import Protocol, compare, load_encoder, open_dataset
from helagui.core.classify.masks import Mask
from helagui.core.evaluation.mask_study import study

SETS = ("cifar100", "flowers", "birds", "grocery", "eurosat")
MASKS = (
    "boolean:0.05",
    "boolean:0.2",
    "exponential:0.25",
    "exponential:0.5",
    "exponential:2",
    "top:0.25",
    "top:0.75",
)
SATURATED = 96
SIGNS = {"helps": " ▲", "hurts": " ▼", "no clear difference": ""}


def main(folder: str) -> None:
    """As the study's text has it, the prototypes alone are weighted; then the queries too."""
    tables: dict[str, dict[str, list[float | str]]] = {":prototypes": {}, "": {}}
    for name, size in product(SETS, ("small", "base")):
        dataset = open_dataset(Path(folder) / name, per_class=40 if name == "eurosat" else 20)
        encoder = load_encoder(f"dinov2-{size}")
        for ways in (5, 20):
            for option, rows in tables.items():
                masks = [Mask.parse(text + option) for text in MASKS if option or "exp" in text]
                plain, *masked = study(
                    dataset, encoder, Protocol(ways=ways, split="all"), "prototype", masks
                )
                gains = [compare(result, plain) for result in masked]
                cells = [f"{gain.mean:+.2f}{SIGNS[gain.verdict]}" for gain in gains]
                rows[f"{name}, {size[0].upper()}, {ways}"] = [
                    f"{plain.summary.accuracy:.2f}",
                    *cells,
                ]
            if plain.summary.accuracy < SATURATED or len(dataset.members) < 20:
                break
    both = [f"{text}, queries too" for text in MASKS if "exp" in text]
    rows = {key: cells + tables[""][key][1:] for key, cells in tables[":prototypes"].items()}
    print_table("Data, size, ways", ["No mask", *MASKS, *both], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
