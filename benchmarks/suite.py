"""Two suites of four kinds of image, each with a half to tune on and a half to report on."""

from dataclasses import replace
from pathlib import Path

from helagui.core import open_dataset
from helagui.core.data.dataset import Dataset


def suite(folder: Path, half: str) -> dict[str, Dataset]:
    """`folder` holds cifar100, grocery, omniglot and eurosat as class folders."""
    odd = half == "reporting"
    cifar = open_dataset("cifar-fs", folder / "cifar100", per_class=40)
    grocery, omniglot, eurosat = (
        open_dataset(folder / n) for n in ("grocery", "omniglot", "eurosat")
    )
    positions = {
        "CIFAR-FS": (
            cifar,
            [cifar.members[name] for name in cifar.classes("test" if odd else "val")],
        ),
        "grocery": (grocery, list(grocery.members.values())[odd::2]),
        "omniglot": (omniglot, list(omniglot.members.values())[odd:60:2]),
        "eurosat": (eurosat, [own[odd::2] for own in eurosat.members.values()]),
    }
    return {name: _part(dataset, classes) for name, (dataset, classes) in positions.items()}


def field_suite(folder: Path, half: str) -> dict[str, Dataset]:
    """Harder images. `folder` holds blood, leaves, signs and plankton as class folders."""
    odd, sets = half == "reporting", {}
    for name in ("blood", "leaves"):
        dataset = open_dataset(folder / name)
        sets[name] = _part(dataset, [own[odd::2] for own in dataset.members.values()])
    for name in ("signs", "plankton"):
        dataset = open_dataset(folder / name)
        sets[name] = _part(dataset, list(dataset.members.values())[odd::2][:8])
    return sets


def _part(dataset: Dataset, classes: list[list[int]]) -> Dataset:
    return replace(dataset, items=[dataset.items[i] for own in classes for i in own])


def print_table(
    title: str, columns: list[str], rows: dict[str, list[float | str]], fractions: bool = True
) -> None:
    print(f"\n| {' | '.join([title, *columns])} |\n|{'---|' * (len(columns) + 1)}")
    for name, cells in rows.items():
        texts = [
            cell if isinstance(cell, str) else f"{cell:.{1 if cell > 1.5 or not fractions else 3}f}"
            for cell in cells
        ]
        print(f"| {' | '.join([name, *texts])} |", flush=True)
