"""The training loop, which speaks to the world only through its run folder."""

import math
import time
from contextlib import suppress
from statistics import fmean

import torch
from torch import Tensor

from helagui.core.base.errors import UserError
from helagui.core.base.progress import Cancelled, report
from helagui.core.base.tensor_files import read_arrays, read_record, save_arrays
from helagui.core.data.dataset import Dataset
from helagui.core.evaluation.evaluate import evaluate
from helagui.core.evaluation.leakage import describe_training
from helagui.core.features.loading import load_encoder
from helagui.core.features.model_files import Contents, save_model
from helagui.core.model.devices import describe_device
from helagui.core.runs.folder import Run
from helagui.core.runs.records import Position
from helagui.core.runs.working import SAY_SECONDS, working_on
from helagui.core.training.best import Best, best_from_log, load_weights, weights_of
from helagui.core.training.distributed import agreed, own_device, rank
from helagui.core.training.frozen_weights import unchanged_frozen_weights
from helagui.core.training.learner import Learner
from helagui.core.training.preparation import Setup, is_frozen
from helagui.core.training.sizing import sized

SAVE_SECONDS = 60
BEST = "best."
"""Starts the names of the best epoch's weights in a checkpoint."""
CHANGED_DATA = (
    "These are not the images or the split that this run began with, so it cannot resume."
)
DIVERGED = (
    "The loss stopped being a number at step {}. Any best weights are kept. "
    "Start a new run with a lower learning rate."
)


def train(run: Run, dataset: Dataset | None = None, device: str | None = None) -> Learner | None:
    """Start or resume a run, and return when it has finished or been stopped or cancelled."""
    leader = rank() == 0
    if run.checkpoint.exists():
        read_record(run.checkpoint, Position)  # Refuse a newer one before anything is written.
    # Processes that share a run must end together, which only the steps see to.
    held = working_on(run, may_end=lambda: not torch.distributed.is_initialized())
    with held if leader else suppress(Cancelled, KeyboardInterrupt):
        trainer = Trainer(run, dataset or run.plan.data.open().check(), device)
        trainer.work()
        return trainer.learner
    return None


class Trainer:
    def __init__(self, run: Run, dataset: Dataset, device_name: str | None) -> None:
        self.run, self.dataset, self.leader = run, dataset, rank() == 0
        plan, settings = run.plan, run.plan.settings
        if plan.fingerprint not in ("", dataset.split_fingerprint):
            raise UserError(CHANGED_DATA)
        frozen_weights = unchanged_frozen_weights(run)
        settings = settings.but(threads=settings.threads or torch.get_num_threads())
        torch.set_num_threads(settings.threads)
        torch.backends.cudnn.benchmark = True
        device = own_device(device_name or settings.device)
        if device.type == "cuda":
            torch.cuda.set_device(device)
        self.say(slot=str(device), device=describe_device(device))
        settings = agreed(sized(settings, device))
        self.setup = Setup(settings.but(device=str(device)), dataset, device, rank())
        self.settings = settings.but(steps=settings.steps or self.setup.steps_in(settings.minutes))
        if self.leader:
            run.replan(
                data=dataset.source,
                settings=self.settings,
                fingerprint=dataset.split_fingerprint,
                frozen_weights=frozen_weights,
            )

        training = describe_training(dataset, settings)
        self.card = self.setup.card.but(title=plan.label or run.name, training=training)
        self.network = self.setup.network()
        self.learner = self.setup.learner(self.network, self.settings)
        self.network.model = self.learner.result.model
        self.step = 0
        self.best: Best | None = None
        self.saved_score: float | None = None
        """Of the weights that the run offers as an encoder."""
        if run.checkpoint.exists():
            self.resume()

    def resume(self) -> None:
        """Go back to the checkpoint, whatever a stop or a crash has left as the best weights."""
        position, arrays = read_arrays(self.run.checkpoint, Position)
        kept = {n.removeprefix(BEST): arrays.pop(n) for n in list(arrays) if n.startswith(BEST)}
        self.step = position.step
        if not position.trusted:
            self.best = self.best_of_format_1(position)
        elif position.best is not None and position.best_step is not None:
            self.best = Best(position.best_step, position.best, kept)
        self.saved_score = self.best.score if self.best else None
        if self.leader and self.best and self.best.weights:
            load_weights(self.network.model, self.best.weights)
            self.save_weights(self.best.score)
        self.learner.restore({name: torch.from_numpy(array) for name, array in arrays.items()})

    def best_of_format_1(self, position: Position) -> Best | None:
        logged = best_from_log(self.run, lambda step: step <= self.step and self.is_candidate(step))
        # A finished run may have results, so its weights stand. So do those of one with no log.
        stands = self.step == self.settings.steps or not self.run.events.exists()
        if stands and position.best is not None:
            logged = (self.step, position.best, True)
        if logged is None:
            return None
        step, score, remains = logged
        if not (remains and self.run.weights.exists()):
            return Best(step, score, {})
        arrays = read_arrays(self.run.weights, Contents)[1]
        names = self.network.model.state_dict()
        return Best(step, score, {name: arrays[f"encoder.model.{name}"] for name in names})

    def work(self) -> None:
        if self.leader:
            self.run.log(step=self.step, resumed=True)
        self.say(message="", step=self.step, steps=self.settings.steps, best=self.saved_score)
        if self.step == 0:
            self.validate()
        finished = self.learn()
        if finished:
            self.recover_best()
        self.say(step=self.step, best=self.saved_score)
        if self.leader and finished:
            encoder = load_encoder(self.run.path, str(self.setup.device))
            for protocol in self.run.plan.evaluations:
                result = evaluate(self.dataset, encoder, protocol)
                result.save(self.run.path / "results")
        state = "finished" if finished else "stopped"
        self.say(state=state, message="", step=self.step, seconds_left=None)

    def epoch_at(self, step: int) -> int:
        """How many epochs are over after so many steps."""
        return step * min(self.settings.epochs, self.settings.steps) // self.settings.steps

    def ends_epoch(self, step: int) -> bool:
        return self.epoch_at(step) > self.epoch_at(step - 1)

    def is_candidate(self, step: int) -> bool:
        """A frozen encoder is good before any step, so its first weights may stay the best."""
        return self.ends_epoch(step) if step else is_frozen(self.settings)

    def learn(self) -> bool:
        """Take steps until there are none left (True), or until asked to stop (False)."""
        steps = self.settings.steps
        log_every = min(50, max(1, steps // 300))
        shared = torch.distributed.is_initialized()
        recent: list[Tensor] = []
        first = self.step
        began = said = saved = time.monotonic()
        while self.step < steps:
            if (values := self.learner.step(self.step, *self.setup.feed(self.step))) is not None:
                recent.append(values)
            self.step += 1
            epoch_over = self.ends_epoch(self.step)
            now, request = time.monotonic(), None
            if self.step % 10 == 0 if shared else now - said > SAY_SECONDS:
                said, request = now, agreed(self.run.request())
                left = (now - began) / (self.step - first) * (steps - self.step)
                self.say(step=self.step, seconds_left=left, best=self.saved_score)
            if request == "cancel":
                raise Cancelled
            save = epoch_over or request or now - saved > SAVE_SECONDS
            if recent and (save or self.step % log_every == 0):
                self.log(recent)
            if epoch_over or request:
                self.validate()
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

    def validate(self) -> None:
        """Weights from a stop between epochs serve until the run resumes, and are then dropped."""
        if not self.leader:
            return
        self.require_finite()
        at_epoch = self.ends_epoch(self.step)
        snapshot = self.run.snapshot(self.epoch_at(self.step)) if at_epoch else None
        self.say(message="Validating")
        scores = self.setup.validate(self.learner.result, snapshot)
        self.say(message="")
        self.run.log(step=self.step, **scores)
        score = fmean(scores.values())
        if self.best and score <= self.best.score:
            return
        if self.is_candidate(self.step):
            self.best = Best(self.step, score, weights_of(self.network.model))
            self.save_weights(score)
        elif not at_epoch:
            self.save_weights(score)

    def recover_best(self) -> None:
        """Take the best epoch's steps again, if its weights went with a format 1 checkpoint."""
        lost = agreed(self.best.step if self.best and not self.best.weights else None)
        if lost is None:
            return
        network = self.setup.network()
        learner = self.setup.learner(network, self.settings)
        for step in range(lost):
            report("Recovering the best weights", step, lost)
            learner.step(step, *self.setup.feed(step))
        if self.leader:
            score = fmean(self.setup.validate(learner.result).values())
            self.network.model = learner.result.model
            self.best = Best(lost, score, weights_of(self.network.model))
            self.save_weights(score)
            self.save()

    def save_weights(self, score: float) -> None:
        save_model(self.run.weights, Contents(encoder=self.card), self.network)
        self.saved_score = score

    def save(self) -> None:
        """The checkpoint holds the best weights too, so that no crash can part the two."""
        if not self.leader:
            return
        self.require_finite()
        arrays = {name: value.cpu().numpy() for name, value in self.learner.state().items()}
        position = Position(step=self.step)
        if self.best:
            arrays |= {BEST + name: value for name, value in self.best.weights.items()}
            position = position.but(best=self.best.score, best_step=self.best.step)
        save_arrays(self.run.checkpoint, position, arrays)

    def require_finite(self) -> None:
        if not self.learner.is_finite():
            raise UserError(DIVERGED.format(self.step))

    def say(self, **changes: object) -> None:
        if self.leader:
            self.run.say(**changes)
