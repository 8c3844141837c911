"""What a mask study tries where its user has not said, and the published study as a preset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.classify.masks import Mask, mask_grid
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.data.layouts.recognition import find_benchmark
from helagui.core.data.sources import Source
from helagui.core.evaluation.mask_study import study, tuned
from helagui.core.evaluation.results import Result
from helagui.core.features.encoder import Encoder


@dataclass(frozen=True)
class StudyDesign:
    encoders: tuple[str, ...] = ("dinov2-small",)
    head: str = "prototype"
    """For a pretrained encoder, and for masks that leave the queries alone."""
    benchmarks: tuple[str, ...] = ()
    prototypes_only: bool = False
    all_classes: bool = False

    def masks(self, shots: int) -> list[Mask]:
        """One shot gives no mutual information, so the base classes must."""
        return mask_grid(Mask(base=shots == 1, prototypes_only=self.prototypes_only))

    def run(
        self,
        dataset: Dataset,
        encoder: Encoder,
        asked: Protocol,
        head: str | None,
        masks: Sequence[Mask],
        tune: bool,
    ) -> list[Result]:
        if not head and (not encoder.card.training or any(mask.prototypes_only for mask in masks)):
            head = self.head
        if tune:
            return tuned(dataset, encoder, asked, head, masks)
        is_open = "split" not in asked.model_fields_set
        if self.all_classes and is_open and not any(mask.base for mask in masks):
            asked = asked.but(split="all")
        return study(dataset, encoder, asked, head, masks)


PUBLISHED_STUDY = StudyDesign(
    encoders=("dinov2-small", "dinov2-base"),
    benchmarks=("cifar100", "cub", "aircraft", "flowers102", "mini-imagenet"),
    prototypes_only=True,
    all_classes=True,
)


def open_benchmark_among(name: str, root: Path | None, per_class: int | None) -> Dataset:
    """From a folder of several data sets, which must not be taken whole for one that it lacks."""
    if root and (root / name).exists():
        root = root / name
    elif root and not find_benchmark(root, (name,)):
        raise UserError(f"it is not in {root}.")
    source = Source.checked({"name": name, "root": str(root or ""), "per_class": per_class})
    return source.open().check()
