"""The benchmarks and samples that helagui knows by name."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

from helagui.core.data.splits import SPLITS, Split


class Download(NamedTuple):
    url: str
    md5: str


@dataclass(frozen=True)
class Entry:
    title: str
    about: str
    size: int = 84
    """The side in pixels at which it is usually trained."""
    downloads: tuple[Download, ...] = ()
    where: str = ""
    """Where to get it, if it cannot be downloaded."""
    made_from: str = ""
    """Another entry whose images it divides in its own way."""
    is_writing: bool = False
    """Whether a mirrored image would change its meaning."""
    is_imagenet_sample: bool = False
    """Whether other samples of the same classes are about, which divide images between splits."""
    was_seeded: bool = False
    """Whether the first reading drew its split, which is then the one that some runs have."""


_CIFAR = (
    Download(
        "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz",
        "eb9058c3a382ffc7106e4002c42a8d85",
    ),
)
_OXFORD = "https://www.robots.ox.ac.uk/~vgg/data"
_OMNIGLOT = "https://raw.githubusercontent.com/brendenlake/omniglot/master/python"
_IMAGENET = "ImageNet's terms do not allow a direct download. See image-net.org and "

SAMPLES = {
    "shapes": Entry("Shapes (synthetic)", "60 classes of coloured figures, drawn by helagui", 32),
    "digits": Entry(
        "Handwritten digits",
        "10 classes from scikit-learn (UCI), 8 × 8 pixels",
        16,
        is_writing=True,
    ),
}
BENCHMARKS = {
    "cifar-fs": Entry("CIFAR-FS", "Bertinetto et al., 2019", 32, _CIFAR, made_from="cifar100"),
    "fc100": Entry("FC100", "Oreshkin et al., 2018", 32, _CIFAR, made_from="cifar100"),
    "cifar100": Entry("CIFAR-100", "Krizhevsky, 2009", 32, _CIFAR),
    "mini-imagenet": Entry(
        "miniImageNet",
        "Vinyals et al., 2016, with the split of Ravi and Larochelle",
        where=_IMAGENET + "github.com/yaoyao-liu/mini-imagenet-tools",
        is_imagenet_sample=True,
    ),
    "tiered-imagenet": Entry(
        "tieredImageNet",
        "Ren et al., 2018",
        where=_IMAGENET + "github.com/renmengye/few-shot-ssl-public",
        is_imagenet_sample=True,
    ),
    "cub": Entry(
        "CUB-200-2011",
        "Wah et al., 2011, with the split of Chen et al.",
        downloads=(
            Download(
                "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz",
                "97eceeb196236b17998738112f37df78",
            ),
        ),
        was_seeded=True,
    ),
    "aircraft": Entry(
        "FGVC-Aircraft",
        "Maji et al., 2013",
        downloads=(
            Download(
                f"{_OXFORD}/fgvc-aircraft/archives/fgvc-aircraft-2013b.tar.gz",
                "d4acdd33327262359767eeaa97a4f732",
            ),
        ),
    ),
    "flowers102": Entry(
        "Flowers-102",
        "Nilsback and Zisserman, 2008",
        downloads=(
            Download(f"{_OXFORD}/flowers/102/102flowers.tgz", "52808999861908f626f3c1f4e79d11fa"),
            Download(f"{_OXFORD}/flowers/102/imagelabels.mat", "e0620be6f572b9609742df49c70aed4d"),
        ),
    ),
    "eurosat": Entry(
        "EuroSAT",
        "Helber et al., 2019",
        64,
        (
            Download(
                "https://huggingface.co/datasets/torchgeo/eurosat/resolve/c877bcd43f099cd0196738f714544e355477f3fd/EuroSAT.zip",
                "c8fa014336c82ac7804f0398fcb19387",
            ),
        ),
    ),
    "omniglot": Entry(
        "Omniglot",
        "Lake et al., 2015",
        28,
        (
            Download(f"{_OMNIGLOT}/images_background.zip", "68d2efa1b9178cc56df9314c21c6e718"),
            Download(f"{_OMNIGLOT}/images_evaluation.zip", "6b91aef0f799c5bb55b94e3f2daec811"),
        ),
        is_writing=True,
    ),
}
CATALOGUE = SAMPLES | BENCHMARKS


def title(name: str) -> str:
    return CATALOGUE[name].title if name in CATALOGUE else name


def was_seeded(name: str) -> bool:
    return name in CATALOGUE and CATALOGUE[name].was_seeded


@cache
def standard_splits(name: str) -> dict[str, Split]:
    """The published split of each class; empty for a set that has none."""
    lists = json.loads((resources.files("helagui.resources") / "class_splits.json").read_bytes())
    return {label: split for split in SPLITS for label in lists.get(name, {}).get(split, [])}
