"""What an Improve run is to do, and the images that it learns from."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from helagui import __version__
from helagui.core.base.records import Record
from helagui.core.images.image_options import ImageOptions

MINUTES = 3.0
SECOND_ENCODER = "siglip"


class Recipe(Record):
    encoder: str = ""
    """The pretrained encoder to start from; empty for the default."""
    second: str = SECOND_ENCODER
    """Another that joins it as it is; empty for none."""
    minutes: float = Field(MINUTES, ge=0, le=24 * 60)
    """The most time to take, apart from downloading and from encoding the pile. 0 tunes nothing."""
    steps: int | None = Field(None, ge=0)
    """Of tuning. None works them out from the minutes."""
    objective: Literal["hela", "cosine"] = "hela"
    seed: int = Field(0, ge=0, lt=2**32)
    device: str = "auto"

    @property
    def tunes(self) -> bool:
        return self.minutes > 0 if self.steps is None else self.steps > 0

    @property
    def usual_episodes(self) -> int:
        """For an evaluation, in which each episode takes the minutes again."""
        return 10 if self.tunes else 600


class ImprovePlan(Record):
    FORMAT = 2

    kind: Literal["improve"] = "improve"
    recipe: Recipe = Recipe()
    options: ImageOptions = ImageOptions()
    replaces: dict[str, str] = Field(default_factory=dict)
    """A project's encoder, head and mask when the run began, to compare with and go back to."""
    version: str = __version__
    created: float = 0

    @property
    def device(self) -> str:
        return self.recipe.device


class Material(Record):
    classes: dict[str, tuple[str, ...]]
    """The examples of each class."""
    pile: tuple[str, ...] = ()
    """Unlabelled images."""
    groups: dict[str, str] = Field(default_factory=dict)
    picked: tuple[str, ...] = ()
    """With the groups, these say which examples may test the others."""

    def with_refs(self, change: Callable[[str], str]) -> "Material":
        return Material(
            classes={name: tuple(map(change, refs)) for name, refs in self.classes.items()},
            pile=tuple(map(change, self.pile)),
            groups={change(ref): group for ref, group in self.groups.items()},
            picked=tuple(map(change, self.picked)),
        )

    @property
    def examples(self) -> list[str]:
        return [ref for refs in self.classes.values() for ref in refs]
