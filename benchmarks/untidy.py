"""Confidence, the unknown test, Health and the blind check on untidy support sets.

python benchmarks/untidy.py FOLDER [tuning|reporting] [DRAWS]
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance
from suite import field_suite, print_table, suite

from helagui.core import Classifier, fit_classifier, load_encoder
from helagui.core.classify.examples import Examples
from helagui.core.classify.health import examine
from helagui.core.classify.method import Method
from helagui.core.classify.pile import Pile
from helagui.core.classify.scores import Ranked
from helagui.core.data.dataset import Dataset
from helagui.core.features.encoder import Encoder
from helagui.core.projects.blind_sample import Tally, blind_sample
from helagui.core.projects.project import Project

Classes = dict[str, list[str]]
MOVES = (0.01, 0.02, 0.04, 0.06)
"""How much of each side a frame may lose, scene by scene."""


def draws(dataset: Dataset, count: int, ways: int | None = 5) -> Iterator[Classes]:
    """Some classes in a random order, each with its images shuffled."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        names = rng.permutation(list(dataset.refs)).tolist()[:ways]
        yield {name: rng.permutation(dataset.refs[name]).tolist() for name in names}


def outcome(classifier: Classifier, dataset: Dataset, queries: Classes) -> list[float]:
    """In percent, each class counting alike: right, confidence, sorted wrongly, and kept."""
    rows = []
    for refs in queries.values():
        said = classifier.predict_refs(refs)
        truth = np.array([dataset.labels[file] for file in said.files])
        wrong = np.isin(said.sorted_as, classifier.classes) & (said.sorted_as != truth)
        rows.append(
            [np.mean(x) for x in (said.labels == truth, said.confidence, wrong, said.known)]
        )
    return list(100 * np.mean(rows, 0))


def lopsided(dataset: Dataset, encoder: Encoder, count: int, ways: int) -> list[float]:
    """One class of 35 (or all but five images) and others of one; then that class with five."""
    rows = []
    for classes in draws(dataset, count, ways):
        (first, many), *others = classes.items()
        lone = {name: refs[:1] for name, refs in others}
        queries = {first: many[-5:]} | {name: refs[1:16] for name, refs in others}
        full, few = (
            outcome(fit_classifier({first: many[:-5][:n]} | lone, encoder), dataset, queries)
            for n in (35, 5)
        )
        rows.append([few[0], *full])
    return list(np.mean(rows, 0))


def frames_of(ref: str, move: float, folder: Path) -> list[str]:
    """The image, and three frames of it that are shifted, zoomed, relit and saved as JPEG."""
    image, frames = Image.open(ref).convert("RGB"), [ref]
    for number in range(3):
        rng = np.random.default_rng([number, *Path(ref).name.encode()])
        box = (rng.uniform(0, move, 4) * [1, 1, -1, -1] + [0, 0, 1, 1]) * (image.size * 2)
        frame = image.resize(image.size, Image.Resampling.BICUBIC, tuple(box))
        frames.append(str(folder / f"{Path(ref).parent.name}-{Path(ref).stem}-{number}.jpg"))
        ImageEnhance.Brightness(frame).enhance(1 + rng.uniform(-2, 2) * move).save(
            frames[-1], quality=90
        )
    return frames


def bursts(dataset: Dataset, encoder: Encoder, count: int, folder: Path) -> list[float]:
    """Three scenes a class with four frames each, without a group column and then with one."""
    rows, shuffled = [], next(draws(dataset, 1, 6))
    names = list(shuffled)
    scenes = {
        name: [frames_of(shuffled[name][n], MOVES[(n + c) % 4], folder) for n in range(6)]
        for c, name in enumerate(names)
    }
    for seed in range(count):
        rng = np.random.default_rng(seed)
        chosen = {
            n: [scenes[n][i] for i in rng.permutation(6)[:3]] for n in rng.permutation(names)[:5]
        }
        support = {name: [ref for scene in own for ref in scene] for name, own in chosen.items()}
        groups = {ref: scene[0] for own in chosen.values() for scene in own for ref in scene}
        queries = {name: shuffled[name][6:] for name in chosen}
        plain, grouped = (
            Classifier.fit(encoder, Examples.encode(encoder, support, g), Method("hellinger"))
            for g in (None, groups)
        )
        right, confidence, _, kept = outcome(plain, dataset, queries)
        health = examine(plain, Method("hellinger"))
        kept_in_groups = outcome(grouped, dataset, queries)[-1]
        rows.append([right, 100 * health.right / health.tested, confidence, kept, kept_in_groups])
    return list(np.mean(rows, 0))


def advised(dataset: Dataset, encoder: Encoder, classes: Classes, folder: Path) -> list[float]:
    """Five examples a class, then a third of the pile labelled by the app's advice, one wrongly.

    A fifth of the images are kept out of the project, as the new ones.
    """
    new = {name: refs[: len(refs) // 5] for name, refs in classes.items()}
    rest = {name: refs[len(refs) // 5 :] for name, refs in classes.items()}
    with closing(Project(folder)) as project:
        pile, method = Pile(encoder, project.lists.table), Method("hellinger")

        def label(chosen: Classes) -> Ranked:
            project.add({n: list(project.copy_in(refs)[0].values()) for n, refs in chosen.items()})
            examples = Examples.encode(encoder, project.support, picked=project.picked)
            *_, scene = pile.classify(examples, method, project.listed_queries)
            scenes.append(scene)
            given = {ref: said.label for ref, said in project.given.items()}
            return Ranked(scene.queries, scene.scores, scene.classifier.threshold, given)

        scenes = []
        project.add_queries(ref for refs in rest.values() for ref in refs[5:])
        ranked = label({name: refs[:5] for name, refs in rest.items()})
        while len(ranked.given) < len(ranked.queries) / 3:
            page = ranked.label_next()
            ranked = label({n: [ref for ref in page if dataset.labels[ref] == n] for n in classes})
        (slip,) = ranked.label_next(1)
        ranked = label({next(name for name in classes if name != dataset.labels[slip]): [slip]})
        classifier, labels = scenes[-1].classifier, dict(ranked.given)
        health, left = examine(classifier, method), list(project.queries)
        while len((sample := blind_sample(project, labels, ())).answers) < 60 and sample.question:
            labels[sample.question] = dataset.labels[sample.question]
            project.answer(sample.question, labels[sample.question], drawn=True)
        said = ranked.guesses(ranked.queries)
        for ref in sample.labelled:
            verdict = health.verdicts[project.resolve(project.origins[ref][1].file)]
            said[ref] = verdict.label if verdict.novelty <= classifier.threshold else ""
    fresh = classifier.predict_refs([ref for refs in new.values() for ref in refs])
    guesses = np.where(fresh.known, fresh.labels, "").tolist()
    tallies = [
        Tally.of({ref: dataset.labels[ref] for ref in left}, said),
        Tally.of(sample.answers, said),
        Tally.of(dataset.labels, dict(zip(fresh.files, guesses, strict=True))),
        Tally.of(sample.answers | sample.labelled, said),
    ]
    nearest = outcome(classifier, dataset, new)
    shares = [100 * tally.right / len(tally.pairs) for tally in tallies]
    return [
        len(ranked.given),
        *shares,
        *nearest[:2],
        100 * health.right / health.tested,
        len(health.flags),
    ]


def main(folder: str, half: str = "reporting", count: str = "30") -> None:
    encoder, field = load_encoder(), field_suite(Path(folder), half)
    sets = field | suite(Path(folder), half)
    columns = ["Right with 5", "Right with 35", "Confidence", "Sorted wrongly", "Known kept"]
    for ways in (5, 2):
        rows = {name: lopsided(data, encoder, int(count), ways) for name, data in sets.items()}
        print_table(f"One large class, and {ways - 1} of one image", columns, rows, fractions=False)
    with tempfile.TemporaryDirectory() as scratch:
        columns = ["Right", "Health", "Confidence", "Known kept", "With a group column"]
        rows = {
            n: bursts(data, encoder, int(count) // 3, Path(scratch)) for n, data in sets.items()
        }
        print_table("Three scenes of four frames", columns, rows, fractions=False)
        for name, data in field.items():
            each = enumerate(draws(data, int(count) // 6, None))
            runs = [advised(data, encoder, own, Path(scratch, f"{name}{n}")) for n, own in each]
            rows[name] = list(np.mean(runs, 0))
    columns = ["Labels", "Left", "Blind: left", "New", "Blind: new"]
    columns += ["New, nearest class", "Confidence", "Health", "Flags"]
    print_table(
        "After following the advice", columns, {name: rows[name] for name in field}, fractions=False
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
