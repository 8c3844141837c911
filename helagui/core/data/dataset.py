"""A data set: labelled images, with each class in one split."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from helagui.core.base.errors import UserError, listing
from helagui.core.base.files import digest
from helagui.core.data.labelling import Nesting
from helagui.core.data.origins import FIRST_READING, Origin
from helagui.core.data.splits import SPLITS, Split, seeded_splits
from helagui.core.images.identity import check_images
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.loading import display_name, pack_row
from helagui.core.images.rasters import Planes
from helagui.core.images.survey import Survey

SPLITS_MERGED = (
    "its splits share classes, so for episodes they were merged and the classes split afresh. "
    "Evaluating it as given (--as-given) keeps them"
)


class Item(NamedTuple):
    ref: str
    label: str
    split: Split | None = None
    """The split that the files put it in, if any."""
    group: str = ""
    """Related images (one specimen, one patient) share a group."""
    digest: str = ""


class Remark(NamedTuple):
    file: str
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    items: Sequence[Item]
    splits: Mapping[str, Split] = field(default_factory=dict)
    """The split of each class."""
    given_splits: bool = False
    """Whether the splits came with the data, rather than from a seed."""
    skipped: Sequence[Remark] = ()
    warnings: Sequence[Remark] = ()
    may_be: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a class that its files only number, the benchmark classes that it could be."""
    folder: Path | None = None
    """The folder in which the class folders lie, if it was they that named the classes."""
    benchmark: str = ""
    """The name in the catalogue of what the files are, or seem by their layout to be."""
    source: Origin | None = None
    nesting: Nesting | None = None
    """Its folders within folders, if nobody has said which of them are the classes."""
    survey: Survey = field(default_factory=Survey)
    """The channels and brightness of its images, once they are checked."""

    @cached_property
    def members(self) -> dict[str, list[int]]:
        """The positions in `items` of each class's images, with the classes in sorted order."""
        members = defaultdict(list)
        for position, item in enumerate(self.items):
            members[item.label].append(position)
        return dict(sorted(members.items()))

    @cached_property
    def refs(self) -> dict[str, list[str]]:
        return {name: [self.items[i].ref for i in rows] for name, rows in self.members.items()}

    @cached_property
    def labels(self) -> dict[str, str]:
        return {item.ref: item.label for item in self.items}

    @property
    def checked(self) -> bool:
        return bool(self.items[0].digest)

    @cached_property
    def grouped(self) -> bool:
        return any(item.group for item in self.items)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the images, their order, labels or groups, and not with their place."""
        return digest(*(f"{item.digest} {item.label} {item.group}" for item in self.items))

    @property
    def split_fingerprint(self) -> str:
        """Changes with the class split too."""
        return digest(self.fingerprint, *(self.splits[name] for name in self.members))

    @property
    def is_first_reading(self) -> bool:
        return self.source is not None and self.source.reading == FIRST_READING

    @property
    def image_options(self) -> ImageOptions:
        return self.source.images if self.source else ImageOptions()

    @cached_property
    def has_test_images(self) -> bool:
        """Whether the files set some images of its classes aside."""
        return divides_images(self.items)

    def indexed(self) -> "Dataset":
        """Itself, with its look-ups made now rather than on first use."""
        _ = self.refs, self.labels, self.has_test_images
        if self.checked:
            _ = self.distinct, self.grouped, self.fingerprint
        return self

    def classes(self, split: str = "all") -> list[str]:
        if split not in (*SPLITS, "all"):
            raise UserError(f"There is no split named {split!r}. Use train, val, test or all.")
        return [name for name in self.members if split in ("all", self.splits[name])]

    def first(self, per_class: int | None) -> "Dataset":
        """Only the first images of each class."""
        if per_class is None:
            return self
        kept = sorted(i for members in self.members.values() for i in members[:per_class])
        return replace(self, items=[self.items[position] for position in kept])

    def check(self) -> "Dataset":
        """Without the images that cannot be read, and with a hash on each of the rest."""
        items = []
        skipped = list(self.skipped)
        warnings = list(self.warnings)
        firsts: dict[str, Item] = {}
        planes: Planes = "first" if self.is_first_reading else self.image_options.planes
        checks = check_images([item.ref for item in self.items], planes)
        for item, found in zip(self.items, checks, strict=True):
            if found.problem:
                skipped.append(Remark(item.ref, found.problem))
                continue
            if found.pages > 1:
                warnings.append(Remark(item.ref, first_page_only(found.pages)))
            if (twin := firsts.setdefault(found.digest, item)) is not item:
                warnings.append(Remark(_place(item), _describe_twin(item, twin)))
            items.append(Item(*item[:4], found.digest))
        if not items:
            example = f" For one, {skipped[-1].file}: {skipped[-1].reason}." if skipped else ""
            raise UserError(f"No image in {self.name} can be read.{example}")
        lost = sorted(self.members.keys() - {item.label for item in items})
        name = self.name
        if lost:
            warnings.insert(0, Remark(listing(lost), "left out, as none of the images can be read"))
            if self.benchmark:
                name += " (classes missing)"
        survey = Survey.of_depths([found.depth for found in checks if not found.problem])
        survey.rendering(self.image_options)  # Refuse channels that these images lack.
        return replace(
            self, name=name, items=items, skipped=skipped, warnings=warnings, survey=survey
        )

    @cached_property
    def distinct(self) -> dict[str, list[int]]:
        """`members` with each picture once, and none that is filed under two labels."""
        keys = [item.digest or item.ref for item in self.items]
        firsts = {
            name: {keys[position]: position for position in reversed(members)}
            for name, members in self.members.items()
        }
        labels = Counter(key for first in firsts.values() for key in first)
        return {
            name: sorted(position for key, position in first.items() if labels[key] == 1)
            for name, first in firsts.items()
        }


def refuse_changed(items: Sequence[Item], hashes: Sequence[str]) -> None:
    """`hashes` are of what was just read, which must be what the data set's fingerprint covers."""
    for item, found in zip(items, hashes, strict=True):
        if item.digest and found != item.digest:
            raise UserError(f"{item.ref} has changed since the data set was opened. Open it again.")


def first_page_only(pages: int) -> str:
    return f"only the first of its {pages} pages is used"


def _place(item: Item) -> str:
    """A packed image's path is in the cache, and would tell a user nothing."""
    return f"{display_name(item.ref)} ({item.label})" if pack_row(item.ref) else item.ref


def _describe_twin(item: Item, twin: Item) -> str:
    if twin.label != item.label:
        return f"identical to {_place(twin)}, which is labelled {twin.label}; episodes use neither"
    where = f" in the {twin.split} split" if twin.split != item.split else ""
    return f"identical to {_place(twin)}{where}; episodes use one copy"


def divides_images(items: Sequence[Item]) -> bool:
    """Whether the files put some images of a class in one split, and some in another."""
    return len({(item.label, item.split) for item in items}) > len({item.label for item in items})


def with_splits(dataset: Dataset, seed: int) -> Dataset:
    """Keep the files' own splits if they divide classes; if they divide images, draw new ones."""
    placed = {(item.label, item.split) for item in dataset.items}
    splits = {label: split for label, split in placed if split}
    if len(splits) < len(placed) or len(set(splits.values())) < 2:
        warnings = list(dataset.warnings)
        if len({split for _, split in placed}) > 1:
            warnings.append(Remark(dataset.name, SPLITS_MERGED))
        return replace(dataset, splits=seeded_splits(dataset.members, seed), warnings=warnings)
    if "val" not in splits.values():
        base = [label for label, split in splits.items() if split == "train"]
        splits |= {name: "val" for name, s in seeded_splits(base, seed).items() if s == "val"}
    return replace(dataset, splits=splits, given_splits=True)
