"""Planning an Improve run: what it starts from, and which images it may learn from."""

import random
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.base.files import free_name
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.images.identity import digests
from helagui.core.projects.choices import Choices
from helagui.core.projects.contents import Contents
from helagui.core.projects.state import NONE_OF_THESE
from helagui.core.runs.folder import Run
from helagui.core.runs.improvements import SECOND_ENCODER, ImprovePlan, Material, Recipe

MOST_PILE = 1000


def material_of(
    classes: Mapping[str, Sequence[str]], queries: Sequence[str], held_back: Collection[str] = ()
) -> Material:
    """A random part of the queries, less any copy of an example or of a `held_back` image."""
    examples = {name: tuple(refs) for name, refs in classes.items() if refs}
    if len(examples) < 2:
        raise UserError("Improve needs at least two classes, each with an image.")
    others = [*(ref for refs in examples.values() for ref in refs), *held_back]
    positions = random.Random(0).sample(range(len(queries)), min(len(queries), 2 * MOST_PILE))
    drawn, taken = [queries[position] for position in positions], set(digests(others))
    pile = dict(zip(digests(drawn), drawn, strict=True))
    kept = [ref for found, ref in pile.items() if found not in taken]
    return Material(classes=examples, pile=tuple(kept[:MOST_PILE]))


def held_back(project: Contents) -> list[str]:
    """The images that measure a project's accuracy, and those that are in no class."""
    rejected = (ref for ref, given in project.given.items() if given.label == NONE_OF_THESE)
    return [*project.answers, *project.tests, *rejected]


def plan_for(choices: Choices, recipe: Recipe, project: Path | None) -> ImprovePlan:
    """It starts from the chosen encoder, or from the one beneath if that is improved already."""
    encoder = recipe.encoder or pretrained_beneath(choices.within(project or Path()).encoder)
    if project is None:  # Then it is compared with the encoder that it starts from.
        choices = choices.but(encoder=recipe.encoder)
    return ImprovePlan(
        recipe=recipe.but(encoder=_anywhere(encoder), second=_anywhere(recipe.second)),
        options=choices.images,
        replaces=choices.model_dump(include={"encoder", "head", "mask"}),
    )


def replaced_choices(run: Run, project: Path) -> Choices:
    """Those from before the run. If they named a run that has gone, its own first encoder."""
    choices = Choices.checked(run.improvement.replaces)
    if choices.encoder.startswith("runs/") and not (project / choices.encoder).exists():
        return Choices(encoder=run.improvement.recipe.encoder)
    return choices


def new_folder(project: Contents) -> Path:
    return free_name(project.folder / "runs" / "improve")


def pretrained_beneath(name: str) -> str:
    """The default stands in for a HELA-VFA, and for the second encoder, which joins it anyway."""
    path = Path(name)
    if name and (path / "run.json").is_file() and Run(path).is_improvement:
        return Run(path).improvement.recipe.encoder
    if not name or name == SECOND_ENCODER or path.exists():
        return DEFAULT_ENCODER
    return name


def _anywhere(name: str) -> str:
    """An encoder's name, with the full path of any weights file."""
    model, _, file = name.partition("@")
    return f"{model}@{Path(file).expanduser().absolute()}" if file else name
