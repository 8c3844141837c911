"""Stored evaluations: each with what reproduces it, and every query's prediction."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from helagui import __version__
from helagui.core.base.errors import UserError
from helagui.core.base.files import digest, remove
from helagui.core.base.records import Record
from helagui.core.base.tensor_files import Arrays, read_arrays, read_record, save_arrays
from helagui.core.classify.heads import TRANSDUCTIVE
from helagui.core.data.episodes import Episodes, Protocol
from helagui.core.data.sources import Source
from helagui.core.evaluation.intervals import correct


class Summary(Record):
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
    training_seed: int | None
    switches: tuple[bool, str] | None
    """A run's attention and divergence settings, which the ablation varies."""
    head: str
    mask: str
    seen_classes: tuple[str, ...]
    """Tested classes that the encoder was trained on."""
    accuracy: float
    ci95: float
    created: str
    version: str = __version__

    @property
    def method(self) -> str:
        """A row's name in a paper's table."""
        parts = [self.encoder_title]
        parts += [] if self.trained_on in ("", self.dataset) else [f"trained on {self.trained_on}"]
        parts += [] if self.head == "own" else [self.head]
        parts += [] if self.mask == "none" else [f"mask {self.mask}"]
        return ", ".join(parts) + (" (trained on tested classes)" if self.seen_classes else "")

    @property
    def sentence(self) -> str:
        origin = f", pretrained on {self.pretrained_on}" if self.pretrained_on else ""
        return (
            f"{self.accuracy:.2f}% ± {self.ci95:.2f} (95% interval over {self.protocol.episodes:,} "
            f"episodes) on {self.dataset}, {self.protocol}, with {self.method}{origin}."
        )

    @property
    def transductive(self) -> bool:
        return self.head in TRANSDUCTIVE

    @property
    def episodes_key(self) -> str:
        """Equal for results on the very same episodes."""
        return digest(self.fingerprint, self.protocol.text(), *self.tested_classes)

    @property
    def id(self) -> str:
        """The same evaluation made twice is kept once."""
        keys = (self.encoder_fingerprint, self.encoder_title, self.head, self.mask, self.version)
        return digest(self.episodes_key, *keys)[:10]


@dataclass(frozen=True, eq=False)
class Result:
    summary: Summary
    origin: Path | Arrays
    """A file, whose arrays are read when first needed, or the arrays themselves."""

    @cached_property
    def arrays(self) -> Arrays:
        return (
            read_arrays(self.origin, Summary)[1] if isinstance(self.origin, Path) else self.origin
        )

    @property
    def episodes(self) -> Episodes:
        return Episodes(*(self.arrays[name] for name in ("classes", "support", "queries")))

    @property
    def predicted(self) -> np.ndarray:
        return self.arrays["predicted"]

    @property
    def scores(self) -> np.ndarray:
        """Each episode's accuracy, in percent."""
        return 100 * correct(self.predicted).mean((1, 2))

    def confusion(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The tested classes, and for every query its true and its predicted one among them."""
        used, ways = np.unique(self.episodes.classes, return_inverse=True)
        ways = ways.reshape(self.episodes.classes.shape)
        true = np.broadcast_to(ways[..., None], self.predicted.shape)
        guessed = ways[np.arange(len(ways))[:, None, None], self.predicted]
        return [self.summary.classes[index] for index in used], true, guessed

    def confusion_counts(self) -> tuple[list[str], np.ndarray]:
        names, true, guessed = self.confusion()
        counts = np.bincount((true * len(names) + guessed).ravel(), minlength=len(names) ** 2)
        return names, counts.reshape(len(names), -1)

    def save(self, folder: Path) -> "Result":
        path = folder / f"{self.summary.id}.safetensors"
        save_arrays(path, self.summary, self.arrays)
        return Result(self.summary, path)

    def delete(self) -> None:
        if isinstance(self.origin, Path):
            self.origin.unlink(missing_ok=True)


def read_results(*folders: Path) -> tuple[list[Result], list[str]]:
    """The results in projects, sweeps or runs, oldest first, and a message for each damaged one."""
    results, problems = {}, []
    for folder, above in product(folders, ("", "*/", "runs/*/", "runs/*/*/")):
        for path in folder.glob(f"{above}results/[!.]*.safetensors"):
            try:
                summary = read_record(path, Summary)
                results[summary.id] = Result(summary, path)
            except UserError as error:
                problems.append(str(error))
    return sorted(results.values(), key=lambda result: result.summary.created), problems


def results_of(run: Path, among: Iterable[Result]) -> list[Result]:
    """Also those from before its project was moved or renamed."""
    run = run.absolute()

    def is_of_it(place: Path) -> bool:
        return place == run or (place.parts[-2:] == run.parts[-2:] and not place.exists())

    return [result for result in among if is_of_it(Path(result.summary.encoder))]


def delete_runs(runs: Iterable[Path], project: Path) -> None:
    """With the results that the project keeps of them."""
    kept = read_results(project)[0]
    for run in runs:
        for result in results_of(run, kept):
            result.delete()
        remove(run)
