"""A user who follows the app's advice: python benchmarks/labelling.py DATA RUNS [SET...]

They start from five examples a class, and label the first ten of *Label these next*, again and
again. One user presses Improve along the way, and the other never does. The pile is all of blood,
or another field set's half. Each project is kept in RUNS with its curve, and never made twice.
"""

import json
import shutil
from contextlib import closing
from pathlib import Path
from statistics import fmean

import typer
from improve import TRIALS, Classes, draw, sets
from suite import print_table

from helagui.core import improve, load_encoder, open_dataset
from helagui.core.classify.examples import Examples
from helagui.core.classify.method import Method
from helagui.core.classify.pile import Pile
from helagui.core.classify.scores import Ranked
from helagui.core.projects.project import Project

PAGE, MOST_LABELS = 10, 100
SHOWN = (0, 10, 20, 30, 50, 70, 100)


class User:
    def __init__(self, project: Project, examples: Classes, truth: dict[str, str]) -> None:
        self.project, self.truth = project, truth
        project.add_queries(sorted(truth))
        self.add(examples)
        self.pile = Pile(load_encoder(), project.lists.table)

    def add(self, classes: Classes) -> None:
        copy_in = self.project.copy_in
        self.project.add({name: list(copy_in(refs)[0].values()) for name, refs in classes.items()})

    def look(self) -> Ranked:
        project, encoder = self.project, self.pile.encoder
        examples = Examples.encode(encoder, project.support, picked=project.picked)
        *_, scene = self.pile.classify(examples, Method.of(encoder), project.listed_queries)
        given = {ref: said.label for ref, said in project.given.items()}
        return Ranked(scene.queries, scene.scores, scene.classifier.threshold, given)

    def label_a_page(self) -> None:
        page: Classes = {}
        for ref in self.look().label_next()[:PAGE]:
            page.setdefault(self.truth[ref], []).append(ref)
        self.add(page)

    def press_improve(self, steps: int | None) -> None:
        run = improve(self.project.folder, steps=steps)
        self.pile = Pile(load_encoder(run), self.project.lists.table)

    def accuracy(self) -> float:
        """Over the whole pile, each image in its likeliest class or the one that the user gave."""
        ranked = self.look()
        return 100 * fmean(
            ranked.given.get(ref, ranked.guess(ref).nearest) == label
            for ref, label in self.truth.items()
        )


def curve(folder: Path, classes: Classes, seed: int, presses: list[int], steps: int | None) -> list:
    """The accuracy after each page, and after any Improve that follows it."""
    saved = folder.with_suffix(".json")
    if not saved.exists():
        shutil.rmtree(folder, ignore_errors=True)
        with closing(Project(folder)) as project:
            user, accuracies = User(project, *draw(classes, TRIALS["field"], seed)), []
            for labels in range(0, MOST_LABELS + 1, PAGE):
                if labels:
                    user.label_a_page()
                if labels in presses:
                    user.press_improve(steps)
                accuracies.append(user.accuracy())
        saved.write_text(json.dumps(accuracies))
    return json.loads(saved.read_text())


def main(
    data: Path,
    runs: Path,
    names: list[str],
    half: str = "reporting",
    seeds: int = 3,
    presses: str = "0,30,100",
    steps: int | None = None,
) -> None:
    """`presses` says after how many labels Improve is pressed."""
    piles = dict(sets(data, half, both_suites=False))
    if half == "reporting":
        piles["blood"] = open_dataset(data / "blood").refs
    users = {"without Improve": [], "with Improve": list(map(int, presses.split(",")))}
    rows = {}
    for name in names:
        for title, pressed in users.items():
            curves = []
            for seed in range(seeds):
                parts = ("labelling", half, name, *pressed, steps if pressed else "never", seed)
                folder = runs / "-".join(map(str, parts))
                curves.append(curve(folder, piles[name], seed, pressed, steps))
            rows[f"{name}, {title}"] = [fmean(own[n // PAGE] for own in curves) for n in SHOWN]
    print_table("More labels", list(map(str, SHOWN)), rows)


if __name__ == "__main__":
    typer.run(main)
