"""Stored evaluations: each with what reproduces it, and every query's prediction."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.base.files import digest
from helagui.core.base.records import Record
from helagui.core.base.tensor_files import Arrays, read_arrays, read_record, save_arrays
from helagui.core.data.catalogue import BENCHMARKS
from helagui.core.data.episodes import Episodes, Protocol
from helagui.core.data.origins import FIRST_READING
from helagui.core.data.sources import Source
from helagui.core.data.splits import own_split_name
from helagui.core.evaluation.intervals import correct
from helagui.core.evaluation.method_names import read_names
from helagui.core.runs.folder import Run, runs_below
from helagui.core.runs.naming import TrainingRecipe, backbone_name
from helagui.core.runs.records import GivenName, Plan
from helagui.core.runs.titles import plan_if_any

_SEEDED_IN_FORMAT_1 = {entry.title for entry in BENCHMARKS.values() if entry.was_seeded}


class Summary(Record):
    FORMAT = 2

    dataset: str
    fingerprint: str
    source: Source | None
    classes: tuple[str, ...]
    """All the data set's classes, which the stored episodes index."""
    tested_classes: tuple[str, ...]
    protocol: Protocol
    encoder: str
    encoder_title: str
    encoder_fingerprint: str
    pretrained_on: str
    trained_on: str
    training_fingerprint: str = ""
    """Of the images that a run was trained on, if they are not this data set's."""
    training_seed: int | None
    switches: tuple[bool, str] | None
    """A run's attention and divergence settings, which the ablation varies."""
    recipe: TrainingRecipe | None = None
    """None unless the encoder is a training run's folder."""
    backbone: str = ""
    head: str
    own_head: bool = False
    """Whether the head is part of the trained method, and so goes without saying."""
    transductive: bool = False
    """As the head declared, which may be a plug-in that has since been removed."""
    mask: str
    seen_classes: tuple[str, ...]
    """Tested classes that the encoder was trained on."""
    accuracy: float
    ci95: float
    created: str
    version: str = __version__
    first_id: str = ""
    """The id that a format 1 file is named after."""

    @classmethod
    def upgraded(cls, values: dict[str, Any], version: int) -> dict[str, Any]:
        if version > 1:
            return values
        old = cls.checked(values)
        keys = (old.encoder_fingerprint, old.encoder_title, old.head, old.mask, old.version)
        if old.source:
            values = values | {"source": old.source.but(reading=FIRST_READING)}
        if old.dataset in _SEEDED_IN_FORMAT_1 and old.protocol.split != "all":
            name = own_split_name(old.dataset)
            trained_on = name if old.trained_on == old.dataset else old.trained_on
            values = values | {"dataset": name, "trained_on": trained_on}
        # Format 1 knew one head of each of these kinds, by its name.
        return values | {
            "own_head": old.head == "own",
            "transductive": old.head == "transductive",
            "first_id": digest(old.episodes_key, *keys)[:10],
        }

    def of_run(self, plan: Plan) -> "Summary":
        """With what its run's plan says of the method, unless that is another run's."""
        if (
            not self.encoder_title.startswith(plan.label)
            or self.training_seed != plan.settings.seed
        ):
            return self
        recipe = TrainingRecipe.of(plan)
        if_unfinished = self.encoder_title.removeprefix(plan.label)
        return self.but(
            recipe=recipe.but(name=recipe.name + if_unfinished),
            backbone=backbone_name(plan.settings),
            own_head=self.head == plan.settings.head,
        )

    @property
    def is_transfer(self) -> bool:
        """Whether it was trained on other data than it was tested on."""
        return bool(self.training_fingerprint) or self.trained_on not in ("", self.dataset)

    @property
    def method(self) -> str:
        """What to call it by itself. `by_method` names it among others."""
        name = self.qualified(self.recipe.name if self.recipe else self.encoder_title)
        origin = f", trained on {self.trained_on}" if self.is_transfer else ""
        return name + origin + (" (trained on tested classes)" if self.seen_classes else "")

    def qualified(self, encoder: str) -> str:
        """A name for the encoder, with the head, mask, scale and channels."""
        parts = [encoder] if self.own_head else [encoder, self.head]
        if self.mask != "none":
            parts.append(f"mask {self.mask}")
        return ", ".join([*parts, *self.image_options])

    @property
    def image_options(self) -> list[str]:
        """Any scale and channels that the user chose."""
        return self.source.images.in_words() if self.source else []

    @property
    def place(self) -> Path:
        """The end of the encoder's path, which stays the same when a project moves."""
        return Path(*Path(self.encoder).parts[-2:])

    @property
    def sentence(self) -> str:
        origin = f", pretrained on {self.pretrained_on}" if self.pretrained_on else ""
        return (
            f"{self.accuracy:.2f}% ± {self.ci95:.2f} (95% interval over {self.protocol.episodes:,} "
            f"episodes) on {self.dataset}, {self.protocol}, with {self.method}{origin}."
        )

    @property
    def episodes_key(self) -> str:
        """Equal for results on the very same episodes."""
        return digest(self.fingerprint, self.protocol.text(), *self.tested_classes)

    @property
    def key(self) -> str:
        """Equal for one evaluation made twice, and not for two runs that came out the same."""
        run = self.place.as_posix() if self.trained_on else ""
        keys = (self.encoder_fingerprint, self.encoder_title, self.head, self.mask, self.version)
        return digest(self.episodes_key, run, *keys, *self.image_options)

    @property
    def method_key(self) -> str:
        """Equal for one encoder, head and mask on any episodes."""
        encoder = self.place.as_posix() if self.trained_on else self.encoder_title
        return digest(encoder, self.encoder_fingerprint, self.head, self.mask, *self.image_options)

    @property
    def id(self) -> str:
        return self.first_id or self.key[:10]


@dataclass(frozen=True, eq=False)
class Result:
    summary: Summary
    origin: Path | Arrays
    """A file, whose arrays are read when first needed, or the arrays themselves."""
    repeats: tuple[Path, ...] = ()
    """Other files of the same evaluation."""
    method_name: GivenName | None = None
    run_name: GivenName | None = None

    @cached_property
    def arrays(self) -> Arrays:
        return (
            read_arrays(self.origin, Summary)[1] if isinstance(self.origin, Path) else self.origin
        )

    @property
    def episodes(self) -> Episodes:
        classes, support, queries = (self.arrays[n] for n in ("classes", "support", "queries"))
        return Episodes(classes, support, queries, self.arrays.get("truth"))

    @property
    def predicted(self) -> np.ndarray:
        return self.arrays["predicted"]

    @property
    def scores(self) -> np.ndarray:
        """Each episode's accuracy, in percent."""
        return 100 * correct(self.predicted, self.episodes.truth).mean((1, 2))

    def confusion(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The tested classes, and for every query its true and its predicted one among them."""
        used, ways = np.unique(self.episodes.classes, return_inverse=True)
        ways = ways.reshape(self.episodes.classes.shape)
        each = np.arange(len(ways))[:, None, None]
        true, guessed = ways[each, self.episodes.true_ways], ways[each, self.predicted]
        return [self.summary.classes[index] for index in used], true, guessed

    def confusion_counts(self) -> tuple[list[str], np.ndarray]:
        names, true, guessed = self.confusion()
        counts = np.bincount((true * len(names) + guessed).ravel(), minlength=len(names) ** 2)
        return names, counts.reshape(len(names), -1)

    def save(self, folder: Path) -> "Result":
        path = folder / f"{self.summary.id}.safetensors"
        save_arrays(path, self.summary, self.arrays)
        return Result(self.summary, path)

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.origin, *self.repeats) if isinstance(self.origin, Path) else ()

    def delete(self) -> None:
        for path in self.files:
            path.unlink(missing_ok=True)


def read_results(*folders: Path) -> tuple[list[Result], list[str]]:
    """The results in projects, sweeps or runs, oldest first, and a message for each damaged one."""
    runs = [run for f in folders for run in (*runs_below(f), *runs_below(f / "runs"))]
    found, problems = _read_files([*folders, *(run.path for run in runs)])
    names = _read_method_names({path.parent for path in found}, problems)
    by_place = {run.path.parts[-2:]: run for run in runs}

    @cache
    def run_at(encoder: str) -> tuple[Plan | None, GivenName]:
        path = Path(encoder)
        run = Run(path) if path.exists() else by_place.get(path.parts[-2:], Run(path))
        return plan_if_any(run), run.given_name

    files = defaultdict(list)
    for path, summary in sorted(found.items(), key=lambda pair: pair[1].created):
        files[summary.key].append(path)
    ids = Counter(found[paths[-1]].id for paths in files.values())
    results = []
    for *repeats, latest in files.values():
        summary = found[latest]
        if ids[summary.id] > 1:  # Format 1 gave one id to runs with equal weights.
            summary = summary.but(first_id="")
        plan, run_name = run_at(summary.encoder) if summary.trained_on else (None, None)
        if plan and not summary.recipe:  # It is from before results kept their recipes.
            summary = summary.of_run(plan)
        name = names.get(summary.method_key)
        results.append(Result(summary, latest, tuple(repeats), name, run_name))
    return sorted(results, key=lambda result: result.summary.created), problems


def _read_method_names(folders: Iterable[Path], problems: list[str]) -> dict[str, GivenName]:
    """The latest for each method. A damaged file is added to the problems."""
    given: list[tuple[str, GivenName]] = []
    for folder in folders:
        try:
            given += read_names(folder).items()
        except UserError as error:
            problems.append(str(error))
    return dict(sorted(given, key=lambda pair: pair[1].when))


def _read_files(folders: Iterable[Path]) -> tuple[dict[Path, Summary], list[str]]:
    found, problems = {}, []
    for folder in dict.fromkeys(folders):
        for path in folder.glob("results/[!.]*.safetensors"):
            try:
                found[path] = read_record(path, Summary)
            except UserError as error:
                problems.append(str(error))
    return found, problems


def results_of(run: Path, among: Iterable[Result]) -> list[Result]:
    """Also those from before its project was moved or renamed."""
    run = run.absolute()

    def is_of_it(place: Path) -> bool:
        return place == run or (place.parts[-2:] == run.parts[-2:] and not place.exists())

    return [result for result in among if is_of_it(Path(result.summary.encoder))]


def results_in_or_of(run: Path, project: Path) -> list[Result]:
    """A run's closing evaluations, and the later ones that a project keeps."""
    results = read_results(run, project)[0]
    inside = [result for result in results if any(run in file.parents for file in result.files)]
    return [result for result in results if result in inside or results_of(run, [result])]


def delete_runs(runs: Iterable[Path], project: Path) -> None:
    """With their results, also those that the project keeps. Any other files in them stay."""
    chosen = [Run.open(path) for path in runs]
    kept = [Result(summary, path) for path, summary in _read_files([project])[0].items()]
    for run in chosen:
        run.delete(results=_read_files([run.path])[0])
        for result in results_of(run.path, kept):
            result.delete()
