"""An Improve run, which speaks to the world only through its run folder."""

import math
import time
from dataclasses import replace

import torch

from helagui.core.base.errors import UserError
from helagui.core.base.progress import Cancelled
from helagui.core.base.records import Record
from helagui.core.base.tensor_files import read_arrays, save_arrays
from helagui.core.classify.examples import Examples
from helagui.core.features.cards import Training
from helagui.core.features.encoder import Encoder
from helagui.core.features.improved import Learnt
from helagui.core.features.weights import NotDownloaded
from helagui.core.images.loading import is_there
from helagui.core.improving.confidence import sharpness
from helagui.core.improving.improver import Improver
from helagui.core.improving.members import load_members
from helagui.core.improving.tuner import Tuner
from helagui.core.model.devices import describe_device
from helagui.core.runs.folder import Run
from helagui.core.runs.improvements import Material, Recipe
from helagui.core.runs.snapshots import save_snapshot
from helagui.core.runs.working import working_on

SNAPSHOT_STEPS, SAVE_SECONDS = 5, 20
MOST_SHOWN = 200


class Progress(Record):
    """How far a checkpoint had got."""

    FORMAT = 2

    step: int
    steps: int | None
    fingerprint: str
    """Of the images. Tuning starts again if they have changed."""


def improve(run: Run, device: str | None = None) -> None:
    """Start or resume a run, and return when it has finished or been stopped or cancelled."""
    with working_on(run):
        Job(run, device).work()


class Job:
    def __init__(self, run: Run, device: str | None) -> None:
        self.run, plan = run, run.improvement
        recipe = plan.recipe.but(device=device or plan.device)
        self.note = ""
        members = self._members(recipe)
        run.say(slot=str(members[0].device), device=describe_device(members[0].device))
        material = _remaining(run.material)
        self.improver = improver = Improver(members, material, recipe, plan.options)
        examples = Examples.encode(
            improver.members[0], material.classes, material.groups, material.picked
        )
        self.sharpness = sharpness(examples, improver.frozen)
        self.step, self.steps = 0, recipe.steps

    def work(self) -> None:
        """What the frozen encoders and the pile teach is saved first, so a stop leaves that."""
        if not self.run.weights.exists():
            self._save(self.improver.learnt(None, self.sharpness))
        if tuner := self.improver.tuner():
            self._resume(tuner)
            self._tune(tuner)
            self._save(self.improver.learnt(tuner, self.sharpness))
        done = max(self.step, 1)
        self.run.say(state="finished", message=self.note, step=done, steps=done, seconds_left=None)

    def _members(self, recipe: Recipe) -> list[Encoder]:
        """A second encoder that cannot be downloaded is left out."""
        try:
            return load_members(recipe)
        except NotDownloaded as error:
            members = load_members(recipe.but(second=""))
            self.note = f"It went without {recipe.second}. {error}"
            return members

    def _resume(self, tuner: Tuner) -> None:
        if self.run.checkpoint.exists():
            progress, arrays = read_arrays(self.run.checkpoint, Progress)
            if progress.fingerprint == self.improver.fingerprint:
                self.step, self.steps = progress.step, progress.steps
                tuner.restore({name: torch.from_numpy(array) for name, array in arrays.items()})
        self.run.log(step=self.step, resumed=True)
        if self.step == 0:
            self._snapshot(tuner)

    def _tune(self, tuner: Tuner) -> None:
        first = self.step
        began = saved = time.monotonic()
        for self.step, self.steps, values in self.improver.tune(tuner, first, self.steps):  # noqa: B020
            if not all(map(math.isfinite, values.values())):
                raise UserError(f"The loss stopped being a number at step {self.step}.")
            self.run.log(step=self.step, **{name: round(v, 5) for name, v in values.items()})
            now, request = time.monotonic(), self.run.request()
            if self.steps:
                left = (now - began) / (self.step - first) * (self.steps - self.step)
                self.run.say(message="", step=self.step, steps=self.steps, seconds_left=left)
            else:
                self.run.say(message="Timing the first steps")
            if self.step % SNAPSHOT_STEPS == 0:
                self._snapshot(tuner)
            if request == "stop" or self.step == self.steps or now - saved > SAVE_SECONDS:
                self._checkpoint(tuner)
                saved = now
            if request:
                raise Cancelled

    def _checkpoint(self, tuner: Tuner) -> None:
        progress = Progress(step=self.step, steps=self.steps, fingerprint=self.improver.fingerprint)
        arrays = {name: tensor.numpy() for name, tensor in tuner.state().items()}
        save_arrays(self.run.checkpoint, progress, arrays)

    def _snapshot(self, tuner: Tuner) -> None:
        """The examples and the guesses being taught, as the network last saw them."""
        lessons, refs, classes = tuner.lessons, self.improver.refs, self.improver.classes
        parts = (lessons.examples, lessons.guesses)
        shown = torch.cat([own[:: 2 * len(own) // MOST_SHOWN + 1] for own in parts])
        save_snapshot(
            self.run.snapshot(self.step // SNAPSHOT_STEPS),
            refs=[refs[position] for position in shown.tolist()],
            labels=[classes[label] for label in lessons.labels[shown].tolist()],
            support=(shown < len(lessons.examples)).numpy(),
            latents=tuner.latest[shown].numpy(),
        )

    def _save(self, learnt: Learnt) -> None:
        improver = self.improver
        training = Training(
            dataset=f"the examples of {self.run.name}",
            fingerprint=improver.fingerprint,
            seed=improver.recipe.seed,
            switches=None,
            splits={},
            classes=tuple(improver.classes),
            hashes=tuple(found[:16] for found in improver.hashes[: len(improver.examples)]),
        )
        replace(learnt, card=learnt.card.but(training=training)).save(self.run.weights)


def _remaining(material: Material) -> Material:
    """The user goes on labelling, so an example may have gone by the time that a run resumes."""
    classes = {name: tuple(filter(is_there, refs)) for name, refs in material.classes.items()}
    classes = {name: refs for name, refs in classes.items() if refs}
    if len(classes) < 2:
        raise UserError("The examples that this run began with have moved. Run Improve again.")
    return material.but(classes=classes)
