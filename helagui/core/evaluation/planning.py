"""Which classes and episodes an evaluation uses. Every front end asks here, and nowhere else."""

from dataclasses import dataclass, replace
from typing import cast

from helagui.core.base.errors import UserError
from helagui.core.data.catalogue import was_seeded
from helagui.core.data.dataset import Dataset, Split
from helagui.core.data.episodes import Protocol, fit_unasked
from helagui.core.data.splits import own_split_name
from helagui.core.evaluation.leakage import refuse_seen, seen_classes
from helagui.core.features.cards import Card, Training


@dataclass(frozen=True)
class EvaluationPlan:
    dataset: Dataset
    """With the class split that applies to the encoder."""
    protocol: Protocol
    """With nothing left open."""


def plan_evaluation(
    dataset: Dataset,
    card: Card | None,
    asked: Protocol,
    *,
    held_out: bool = False,
    shrink: bool = False,
    allow_seen: bool = False,
) -> EvaluationPlan:
    """Settle what `asked` leaves open, and refuse classes that the encoder was trained on.

    With no split given, these are the test classes, or all that the encoder has not seen where
    nobody has divided the classes. `held_out` says that the training or validation classes have
    shaped a mask, which leaves the test classes. Ways that were not given shrink to fit the data.
    So do shots and queries with `shrink`, for a form that shows them before they are used.
    """
    training = card.training if card else None
    undivided = not (_has_fixed_split(dataset) or (training and _is_own_data(dataset, training)))
    dataset = as_trained(dataset, training)
    if "split" in asked.model_fields_set:
        split = asked.split.lower()
    elif undivided and not held_out:
        dataset, split = _every_unseen_class(dataset, training)
    else:
        split = "test"
    protocol = fit_unasked(dataset, asked.but(split=split), ways_only=not shrink)
    if card and not allow_seen:
        refuse_seen(card, dataset, split)
    return EvaluationPlan(dataset, protocol)


def tuning_splits(dataset: Dataset) -> list[str]:
    """Where masks may be tried by hand, the usual place first: never on classes that report."""
    usable = [split for split in ("val", "train", "test") if len(dataset.classes(split)) >= 2]
    if "test" in usable:
        return usable[:-1] or ["val"]
    return ["all", *usable]  # Too few classes for any to be kept back.


def plan_tuning(dataset: Dataset, card: Card, asked: Protocol) -> EvaluationPlan:
    """For episodes on which a mask is being chosen."""
    plan = plan_evaluation(dataset, card, asked)
    if plan.protocol.split not in tuning_splits(plan.dataset):
        raise UserError("The test classes report a mask, so choose it on the validation classes.")
    return plan


def as_trained(dataset: Dataset, training: Training | None) -> Dataset:
    """A run's own data, with the split that it was trained under unless another is fixed."""
    if not training or not _is_own_data(dataset, training):
        return dataset
    if _has_fixed_split(dataset) and not _yields_to(dataset, training):
        return dataset
    divided = _with_splits(dataset, {n: training.splits.get(n, "test") for n in dataset.members})
    if dataset.given_splits and divided is not dataset:
        return replace(divided, name=own_split_name(dataset.name), given_splits=False)
    return divided


def _yields_to(dataset: Dataset, training: Training) -> bool:
    """A benchmark that was once seeded takes a run's split, unless the user chose another."""
    source = dataset.source
    if not was_seeded(dataset.benchmark) or source is None or source.split_seed is not None:
        return False
    return source.moved.items() <= training.splits.items()


def _has_fixed_split(dataset: Dataset) -> bool:
    """By its files, or by the user."""
    source = dataset.source
    return dataset.given_splits or bool(source and (source.split_seed is not None or source.moved))


def _is_own_data(dataset: Dataset, training: Training) -> bool:
    """What the run was trained on, though images or classes may have come and gone since."""
    if training.fingerprint == dataset.fingerprint:
        return True
    learnt = {name for name, split in training.splits.items() if split == "train"}
    return learnt <= dataset.members.keys() and (
        training.dataset == dataset.name or bool(seen_classes(training, dataset, "all"))
    )


def _every_unseen_class(dataset: Dataset, training: Training | None) -> tuple[Dataset, str]:
    seen = set(seen_classes(training, dataset, "all"))
    if not training or not seen:
        return dataset, "all"
    splits = dict.fromkeys(dataset.members, "test")
    splits |= {name: split for name, split in training.splits.items() if name in splits}
    splits |= dict.fromkeys(seen, "train")
    divided = _with_splits(dataset, splits)
    return (divided, "test") if len(divided.classes("test")) >= 2 else (dataset, "all")


def _with_splits(dataset: Dataset, splits: dict[str, str]) -> Dataset:
    if splits == dataset.splits:
        return dataset
    return replace(dataset, splits=cast("dict[str, Split]", splits))
