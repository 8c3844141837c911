"""What runs are called in lists and figures."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.runs.folder import Run
from helagui.core.runs.naming import TrainingRecipe, backbone_name, method_name, recipe_names
from helagui.core.runs.records import Plan


class RunTitles:
    """Ask it often: it reads the plans again only when a run or a name has changed."""

    def __init__(self) -> None:
        self._given: dict[Run, str] = {}
        self._titles: dict[Run, str] = {}

    def of(self, runs: Iterable[Run]) -> dict[Run, str]:
        """The name that the user gave, or the method and data with what sets the run apart."""
        given = {run: run.given_name.name for run in runs}
        if given != self._given:
            usual = _usual_titles(given)
            titles = {run: name or usual.get(run, run.name) for run, name in given.items()}
            uses = Counter(titles.values())
            self._given = given
            self._titles = {
                run: f"{title} [{run.name}]" if uses[title] > 1 else title
                for run, title in titles.items()
            }
        return self._titles


def _usual_titles(runs: Iterable[Run]) -> dict[Run, str]:
    plans = {run: plan for run in runs if (plan := plan_if_any(run))}
    recipes = {run: TrainingRecipe.of(plan) for run, plan in plans.items()}
    names = recipe_names(recipes.values())
    seeds_differ = len({plan.settings.seed for plan in plans.values()}) > 1
    titles = {}
    for run, plan in plans.items():
        seed = f", seed {plan.settings.seed}" if seeds_differ else ""
        titles[run] = f"{names[recipes[run].key]}{seed}, {plan.data.title}"
    return titles


def plan_if_any(run: Run) -> Plan | None:
    """None for a model file, an Improve run, or a run that has gone."""
    with suppress(OSError, UserError):
        return run.plan
    return None


def encoder_title(name: str, otherwise: str) -> str:
    """For a figure. A run goes by its own name or its method's, with its backbone."""
    run = Run(Path(name))
    if not (plan := plan_if_any(run)):
        return run.given_name.name or otherwise
    method = run.given_name.name or method_name(plan.settings)
    return f"{method} on {backbone_name(plan.settings)}"


def describe_epochs(run: Run) -> str:
    """What the maps of a run's epochs show."""
    if plan := plan_if_any(run):
        return f"{plan.data.title}, 1 validation episode. {encoder_title(str(run.path), run.name)}"
    return f"The examples and the pile. {encoder_title(str(run.path), run.name)}"
