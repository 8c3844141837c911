"""From a preset and a user's changes to a plan that fits the data."""

import tomllib
from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name, safe_name
from helagui.core.data.catalogue import CATALOGUE
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol, Sampler, largest_fit, usual_tests
from helagui.core.images.loading import load_image
from helagui.core.runs.naming import changed_settings, flat_settings, method_name
from helagui.core.runs.presets import preset
from helagui.core.runs.records import Plan
from helagui.core.runs.settings import Settings


def plan_run(dataset: Dataset, name: str, changes: dict[str, Any]) -> Plan:
    """The preset's episode shrinks to fit a small data set; one that the user set must fit."""
    settings = preset(name, changes)
    if not (settings.steps or settings.minutes):
        raise UserError("Say how long to train, in steps or in minutes.")
    classes = max(2, len(dataset.classes("train")))
    wanted = training_protocol(settings)
    if classes < wanted.ways:  # Keep the batch as large, with more images from each class.
        wanted = wanted.but(
            queries=wanted.ways * (wanted.shots + wanted.queries) // classes - wanted.shots
        )
    fitted = largest_fit(dataset, wanted).model_dump(include={"ways", "shots", "queries"})
    entry = CATALOGUE.get(dataset.source.name if dataset.source else "")
    fitted["flip"] = settings.flip and not (entry and entry.is_writing)
    fitted["mirror"] = settings.mirror and fitted["flip"]
    settings = settings.but(**{key: fitted[key] for key in fitted.keys() - changes.keys()})
    if not settings.image_size:
        side = entry.size if entry else min(*load_image(dataset.items[0].ref).size, 84)
        settings = settings.but(image_size=max(16, side))
    Sampler(dataset, training_protocol(settings))
    Sampler(dataset, validation_protocols(dataset, settings)[0])
    assert dataset.source is not None
    return Plan(
        data=dataset.source,
        settings=settings,
        label=method_name(settings),
        changed=changed_settings(settings, changes),
    )


def refuse_changes(settings: Settings, asked: dict[str, Any]) -> None:
    """For a run that is being resumed."""
    before, after = flat_settings(settings), flat_settings(settings.changed(asked))
    if changed := [key for key in asked if before.get(key) != after.get(key)]:
        raise UserError(f"A run resumes with its own settings; {', '.join(changed)} would differ.")


def new_run_folder(runs: Path, dataset: Dataset, plan: Plan) -> Path:
    name = f"{dataset.name.partition(' (')[0]} {plan.settings.preset}"
    return free_name(runs / safe_name(name.lower().replace(" ", "-").replace(".", "-")))


def parse_value(text: str) -> Any:
    """A typed setting: TOML where it can be (3, true, [1, 2]), and text otherwise."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def training_protocol(settings: Settings) -> Protocol:
    return Protocol(
        ways=settings.ways, shots=settings.shots, queries=settings.queries, split="train"
    )


def validation_protocols(dataset: Dataset, settings: Settings) -> list[Protocol]:
    """1 and 5 shots on the validation classes, the same for every run."""
    usual = usual_tests(dataset, "val")
    return [protocol.but(episodes=settings.validation_episodes) for protocol in usual]
