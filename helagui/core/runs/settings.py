"""Everything that decides what a training run does."""

from operator import not_
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, field_validator

from helagui.core.base.records import Record

Growth = Annotated[float, Field(ge=1, le=16)]


class Architecture(Record):
    """What it takes to rebuild a network, before its weights are loaded."""

    backbone: str = Field(
        "resnet12", description="resnet12, conv4, or a pretrained encoder to adapt"
    )
    width: int = Field(
        64, ge=4, le=256, description="Channels in ResNet-12's first block; 64 is full size"
    )
    growth: tuple[Growth, Growth, Growth, Growth] = Field(
        (1, 2.5, 5, 10), description="Each block's channels, as multiples of the width"
    )
    image_size: int = Field(0, ge=0, le=1024, description="Side in pixels; 0 suits the data")
    attention: bool = Field(True, description="Channel and spatial attention in every block")
    latent: int = Field(
        0, ge=0, le=8192, description="Size of the latent; 0 keeps the backbone's features"
    )
    centre: bool = Field(True, description="Centre the means and scale them to one length")
    mirror: bool = Field(False, description="Once trained, average each image with its mirror")
    gate: bool = Field(False, description="Gate each query by the class, as VFA does")
    shrinkage: float = Field(
        0.9, ge=0, le=1, description="How far class variances are drawn to a shared one"
    )
    head: str = Field("own", description="The head that validates the run and is its default")

    @field_validator("image_size")
    @classmethod
    def _survives_four_halvings(cls, size: int) -> int:
        if 0 < size < 16:
            raise ValueError("it must be at least 16")
        return size


class Settings(Architecture):
    """Some are left out of the record while unused, as sweeps name their runs by its hash."""

    preset: str = "custom"
    baseline: str = Field(
        "", exclude_if=not_, description="A baseline to train in HELA-VFA's place, such as maml"
    )
    unsized: tuple[str, ...] = Field(
        (), exclude_if=not_, description="Settings that the device and the minutes will decide"
    )
    divergence: Literal["hellinger", "kl", "none"] = Field(
        "hellinger", description="The distance in the divergence loss and in the bound"
    )
    losses: dict[str, NonNegativeFloat] = Field(
        default_factory=dict, description="The weight of each loss term"
    )

    pretraining: float = Field(
        0,
        ge=0,
        le=1,
        description="Share of the steps, at the start, that skip attention and mostly take the "
        "whole-class loss alone",
    )

    steps: int = Field(0, ge=0, description="Training steps; 0 works them out from the minutes")
    minutes: float = Field(0, ge=0, description="A time budget, turned into steps once")
    epochs: int = Field(20, ge=1, description="How many times the run validates and saves")
    ways: int = Field(16, ge=2, description="Classes in a training episode")
    shots: int = Field(2, ge=1, description="Support images a class in a training episode")
    queries: int = Field(2, ge=1, description="Queries a class in a training episode")

    optimiser: Literal["sgd", "adam", "muon"] = Field("sgd", description="The optimiser")
    learning_rate: float = Field(0.1, gt=0, description="The highest learning rate")
    weight_decay: float = Field(5e-4, ge=0, description="Weight decay")
    schedule: Literal["cosine", "linear", "constant"] = Field(
        "cosine", description="How the learning rate falls after a short warm-up"
    )
    shift: float = Field(0.125, ge=0, le=0.5, description="Largest random shift, of the side")
    flip: bool = Field(True, description="Mirror half the images; switch off for writing")
    jitter: float = Field(0, ge=0, le=1, description="Strength of the colour jitter")
    mixup: float = Field(0, ge=0, description="Beta parameter for mixing images; 0 is off")
    averaging: float = Field(
        0, ge=0, le=1, description="Share of the run that weights are averaged over; 0 is off"
    )
    validation_episodes: int = Field(300, ge=1, description="Episodes in each validation")

    seed: int = Field(0, ge=0, lt=2**64, description="Seeds the weights, episodes and augmentation")
    device: str = Field("auto", description="auto, cpu, mps, cuda or cuda:N")
    threads: int = Field(0, ge=0, description="CPU threads; 0 uses every core")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="auto mixes in bfloat16 where the hardware has it"
    )
    compile: Literal["auto", "on", "off"] = Field(
        "auto",
        description="torch.compile; auto is for long runs on CUDA, and on adds CUDA graphs",
    )

    @field_validator(
        "baseline", "divergence", "optimiser", "schedule", "precision", "device", mode="before"
    )
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @property
    def architecture(self) -> Architecture:
        return Architecture.checked(self.model_dump(include=set(Architecture.model_fields)))

    def changed(self, changes: dict[str, Any]) -> "Settings":
        """`losses.NAME` sets one weight. Steps and minutes replace each other."""
        plain = {key: value for key, value in changes.items() if not key.startswith("losses.")}
        weights = {key.partition(".")[2]: changes[key] for key in changes if key not in plain}
        length = {"steps": 0, "minutes": 0} if {"steps", "minutes"} & plain.keys() else {}
        changed = self.but(**length | plain)
        # The parts of a recipe depend on each other, so changing one keeps the others as they are.
        is_fixed = changed.steps or changes.keys() & set(self.unsized)
        unsized = () if is_fixed else self.unsized
        return changed.but(losses=changed.losses | weights, unsized=unsized)
