"""Sweeps: a grid of settings, data sets and seeds, described once in a TOML file."""

import tomllib
from collections.abc import Iterator
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any

import tomli_w
from pydantic import BeforeValidator, Field

from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, safe_name, write
from helagui.core.base.records import Record
from helagui.core.data.catalogue import CATALOGUE
from helagui.core.data.episodes import Protocol, Sampler, fit_unasked
from helagui.core.data.sources import Source
from helagui.core.runs.folder import Run, runs_below
from helagui.core.runs.planning import plan_run
from helagui.core.runs.presets import preset
from helagui.core.runs.records import Plan
from helagui.core.runs.settings import Settings

MAX_RUNS = 2000
OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Evaluation(Record):
    shots: Annotated[tuple[int, ...], OneOrMore] = (1, 5)
    ways: int | None = None
    queries: int | None = None
    dirichlet: float | None = None
    episodes: int = 600
    seed: int = 0
    split: str = "test"


class Cluster(Record):
    partition: str = ""
    gpus: int = Field(1, ge=0, le=1, description="For each run")
    cpus: int = Field(4, ge=1)
    minutes: int = Field(240, ge=2, description="The time limit of one job")
    memory_gb: int = Field(0, ge=0, description="0 leaves it to the cluster")
    account: str = ""


class Sweep(Record):
    data: Annotated[tuple[str | Source, ...], OneOrMore, Field(min_length=1)]
    root: str = ""
    """Where the catalogue's data sets are."""
    preset: Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)] = ("quick",)
    seeds: Annotated[tuple[int, ...], OneOrMore, Field(min_length=1)] = (0,)
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[Any], OneOrMore, Field(min_length=1)]] = Field(
        default_factory=dict
    )
    evaluate: Evaluation = Evaluation()
    cluster: Cluster = Cluster()

    @classmethod
    def from_toml(cls, path: Path) -> "Sweep":
        try:
            values = _folded(tomllib.loads(path.read_text("utf-8-sig")))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise UserError(
                f"{path} is not valid TOML in UTF-8: {error}. Use plain spaces and straight "
                "quotes; write a Windows path with / or in 'single quotes'."
            ) from error
        for table in ("settings", "grid"):
            if isinstance(values.get(table), dict):  # TOML reads losses.bound as a nested table.
                losses = values[table].pop("losses", {})
                if not isinstance(losses, dict):
                    raise UserError(f"In [{table}], set each weight as losses.NAME.")
                values[table] |= {f"losses.{name}": value for name, value in losses.items()}
        return cls.checked(values)

    def to_toml(self, path: Path) -> None:
        values = self.model_dump(mode="json", exclude_defaults=True)
        write(path, tomli_w.dumps(values))

    def __len__(self) -> int:
        axes = (self.data, self.preset, self.seeds, *self.grid.values())
        return prod(len(axis) for axis in axes)

    def plans(self, base: Path) -> dict[str, Plan]:
        """Each run's folder name and plan. Relative paths start from `base`."""
        if len(self) > MAX_RUNS:
            raise UserError(f"This sweep has {len(self):,} runs; the limit is {MAX_RUNS:,}.")
        if "seed" in self.settings | self.grid:
            raise UserError("List the seeds at the top of the sweep, as seeds = [0, 1, 2].")
        if self.evaluate.split in ("train", "all"):
            raise UserError('Runs learn the training classes, so test on split = "test" or "val".')
        return dict(pair for data in self.data for pair in self._plans_on(self._source(data, base)))

    def _source(self, data: str | Source, base: Path) -> Source:
        if isinstance(data, Source):
            return data.but(root=str(base / data.root)) if data.root else data
        if data.lower() in CATALOGUE and (self.root or not (base / data).exists()):
            return Source(
                name=data.lower(), root=self.root and str(base / Path(self.root).expanduser())
            )
        return Source.of(base / Path(data).expanduser())

    def _plans_on(self, source: Source) -> Iterator[tuple[str, Plan]]:
        dataset = source.open().check()
        asked = self.evaluate.model_dump(exclude={"shots"}, exclude_none=True)
        tests = []
        for shots in self.evaluate.shots:
            tests.append(fit_unasked(dataset, Protocol.checked(asked | {"shots": shots})))
            Sampler(dataset, tests[-1])
        for seed, recipe, *values in product(self.seeds, self.preset, *self.grid.values()):
            changes = self.settings | dict(zip(self.grid, values, strict=True)) | {"seed": seed}
            plan = plan_run(dataset, recipe, changes).but(evaluations=tests)
            # Any change to a run gives it a new name, so that old results are never taken for it.
            key = digest(
                dataset.split_fingerprint,
                plan.settings.text(),
                *(t.text() for t in tests),
            )
            words = [
                source.title,
                recipe,
                *(str(value) for value in values),
                f"seed{seed}",
                key[:6],
            ]
            yield safe_name("-".join(words).lower().replace(" ", "-")[-120:]), plan


def _folded(table: dict[str, Any]) -> dict[str, Any]:
    """Keys in lower case with underscores, however they were typed. Class names are kept."""
    return {
        key.strip().lower().replace("-", "_").replace(" ", "_"): (
            _folded(value) if isinstance(value, dict) and key != "moved" else value
        )
        for key, value in table.items()
    }


def why_not_ablate(settings: Settings) -> str:
    """Six runs in which a switch does nothing would make a table that says it does not matter."""
    if not (settings.losses.get("divergence") or settings.losses.get("bound")):
        return f"{settings.preset} has no divergence loss to switch. Ablate quick, best or paper."
    return "With pretraining=1, attention is never used." if settings.pretraining == 1 else ""


def ablation(source: Source, recipe: str, changes: dict[str, Any], seeds: list[int]) -> Sweep:
    """The six rows of the paper's tables 4 and 5."""
    grid = {"divergence": ["hellinger", "kl", "none"], "attention": [True, False]}
    settings = {key: value for key, value in changes.items() if key not in (*grid, "seed")}
    if reason := why_not_ablate(preset(recipe, settings)):
        raise UserError(reason)
    return Sweep.checked(
        {"data": source, "preset": recipe, "seeds": seeds, "settings": settings, "grid": grid}
    )


def make_runs(plans: dict[str, Plan], folder: Path) -> list[Run]:
    """The runs of a sweep, created where they do not exist yet."""
    for run in runs_below(folder):
        run.refuse_newer()
    runs = []
    for name, plan in plans.items():
        path = folder / name
        runs.append(Run.open(path) if (path / "run.json").exists() else Run.create(path, plan))
        runs[-1].relink(plan.data)
    return runs
