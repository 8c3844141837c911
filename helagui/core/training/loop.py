"""The training loop, which speaks to the world only through its run folder."""

import math
import time
from contextlib import nullcontext, suppress
from statistics import fmean

import torch
from torch import Tensor

from helagui.core.base.crashes import describe_failure
from helagui.core.base.errors import UserError
from helagui.core.base.progress import Cancelled, Listener, listening
from helagui.core.base.records import Record
from helagui.core.base.tensor_files import read_arrays, save_arrays
from helagui.core.data.dataset import Dataset
from helagui.core.evaluation.evaluate import evaluate
from helagui.core.evaluation.leakage import describe_training
from helagui.core.features.loading import load_encoder
from helagui.core.features.model_files import Contents, save_model
from helagui.core.model.devices import describe_device
from helagui.core.runs.folder import Run
from helagui.core.training.distributed import agreed, own_device, rank
from helagui.core.training.learner import Learner
from helagui.core.training.preparation import Setup, is_frozen

SAY_SECONDS, SAVE_SECONDS = 0.5, 60
CHANGED_DATA = (
    "These are not the images or the split that this run began with, so it cannot resume."
)
DIVERGED = (
    "The loss stopped being a number at step {}. Any best weights are kept. "
    "Start a new run with a lower learning rate."
)


class Position(Record):
    """How far a checkpoint had got."""

    step: int = 0
    best: float | None = None


def train(run: Run, dataset: Dataset | None = None, device: str | None = None) -> Learner | None:
    """Start or resume a run, and return when it has finished or been stopped or cancelled."""
    leader = rank() == 0
    with run.held() if leader else nullcontext(), listening(_telling(run) if leader else None):
        try:
            trainer = Trainer(run, dataset or run.plan.data.open().check(), device)
            trainer.work()
            return trainer.learner
        except (Cancelled, KeyboardInterrupt) as ending:
            if leader:
                state = (
                    "stopped"
                    if run.request() == "stop" and not isinstance(ending, KeyboardInterrupt)
                    else "cancelled"
                )
                run.say(state=state, message="", seconds_left=None)
            return None
        except Exception as error:
            if leader:
                with suppress(OSError):
                    run.say(state="failed", message=describe_failure(error), seconds_left=None)
            raise


def _telling(run: Run) -> Listener:
    """Passes on the progress of the work before and after the steps, which any request ends."""
    said = 0.0

    def listen(stage: str, done: int, total: int) -> None:
        nonlocal said
        if time.monotonic() - said > SAY_SECONDS:
            said = time.monotonic()
            run.say(message=f"{stage}, {done:,} of {total:,}" if total else stage)
            if run.request() and not torch.distributed.is_initialized():
                raise Cancelled

    return listen


class Trainer:
    def __init__(self, run: Run, dataset: Dataset, device_name: str | None) -> None:
        self.run, self.dataset, self.leader = run, dataset, rank() == 0
        plan, settings = run.plan, run.plan.settings
        if plan.fingerprint not in ("", dataset.split_fingerprint):
            raise UserError(CHANGED_DATA)
        settings = settings.but(threads=settings.threads or torch.get_num_threads())
        torch.set_num_threads(settings.threads)
        torch.backends.cudnn.benchmark = True
        device = own_device(device_name or settings.device)
        if device.type == "cuda":
            torch.cuda.set_device(device)
        self.say(slot=str(device), device=describe_device(device))
        self.setup = Setup(settings.but(device=str(device)), dataset, device, rank())
        self.settings = settings.but(steps=settings.steps or self.setup.steps_in(settings.minutes))
        if self.leader:
            run.replan(
                data=dataset.source, settings=self.settings, fingerprint=dataset.split_fingerprint
            )

        training = describe_training(dataset, settings)
        self.card = self.setup.card.but(title=plan.label or run.name, training=training)
        self.network = self.setup.network()
        self.learner = self.setup.learner(self.network, self.settings)
        self.network.model = self.learner.result.model
        self.step = 0
        self.best: float | None = None
        if run.checkpoint.exists():
            position, arrays = read_arrays(run.checkpoint, Position)
            self.learner.restore({name: torch.from_numpy(array) for name, array in arrays.items()})
            self.step, self.best = position.step, position.best

    def work(self) -> None:
        if self.leader:
            self.run.log(step=self.step, resumed=True)
        self.say(message="", step=self.step, steps=self.settings.steps, best=self.best)
        if self.step == 0:
            # A frozen encoder is good before any step, so its first weights may stay the best.
            self.validate(0, candidate=is_frozen(self.settings))
        finished = self.learn()
        self.say(step=self.step, best=self.best)
        if self.leader and finished:
            for protocol in self.run.plan.evaluations:
                result = evaluate(self.dataset, load_encoder(self.run.path), protocol)
                result.save(self.run.path / "results")
        state = "finished" if finished else "stopped"
        self.say(state=state, message="", step=self.step, best=self.best, seconds_left=None)

    def learn(self) -> bool:
        """Take steps until there are none left (True), or until asked to stop (False)."""
        steps, epochs = self.settings.steps, min(self.settings.epochs, self.settings.steps)
        log_every = min(50, max(1, steps // 300))
        shared = torch.distributed.is_initialized()
        recent: list[Tensor] = []
        first = self.step
        began = said = saved = time.monotonic()
        while self.step < steps:
            if (values := self.learner.step(self.step, *self.setup.feed(self.step))) is not None:
                recent.append(values)
            self.step += 1
            epoch = self.step * epochs // steps
            epoch_over = epoch > (self.step - 1) * epochs // steps
            now, request = time.monotonic(), None
            if self.step % 10 == 0 if shared else now - said > SAY_SECONDS:
                said, request = now, agreed(self.run.request())
                left = (now - began) / (self.step - first) * (steps - self.step)
                self.say(step=self.step, seconds_left=left, best=self.best)
            if request == "cancel":
                raise Cancelled
            save = epoch_over or request or now - saved > SAVE_SECONDS
            if recent and (save or self.step % log_every == 0):
                self.log(recent)
            if epoch_over or request:
                self.validate(epoch if epoch_over else None)
            if save:
                self.save()
                saved = time.monotonic()
            if request:
                break
        return self.step == steps

    def log(self, recent: list[Tensor]) -> None:
        """The only place between validations where the host waits for the device."""
        values = torch.stack(recent).mean(0).tolist()
        recent.clear()
        if not all(map(math.isfinite, values)):
            raise UserError(DIVERGED.format(self.step))
        if self.leader:
            names = self.learner.objective.names
            self.run.log(
                step=self.step, **{n: round(v, 5) for n, v in zip(names, values, strict=True)}
            )

    def validate(self, epoch: int | None, candidate: bool = True) -> None:
        if not self.leader:
            return
        self.require_finite()
        snapshot = None if epoch is None else self.run.snapshot(epoch)
        scores = self.setup.validate(self.learner.result, snapshot)
        self.run.log(step=self.step, **scores)
        if candidate and (self.best is None or fmean(scores.values()) > self.best):
            self.best = fmean(scores.values())
            save_model(self.run.weights, Contents(encoder=self.card), self.network)

    def save(self) -> None:
        if self.leader:
            self.require_finite()
            arrays = {name: value.cpu().numpy() for name, value in self.learner.state().items()}
            save_arrays(self.run.checkpoint, Position(step=self.step, best=self.best), arrays)

    def require_finite(self) -> None:
        if not self.learner.is_finite():
            raise UserError(DIVERGED.format(self.step))

    def say(self, **changes: object) -> None:
        if self.leader:
            self.run.say(**changes)
