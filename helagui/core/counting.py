"""A pile's counts in one call, with the table and the report that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier
from helagui.core.classify.fixed_scene import fixed_scene
from helagui.core.classify.predictions import Given
from helagui.core.classify.scene import Scene
from helagui.core.data.checked_labels import read_checked
from helagui.core.data.dataset import Remark
from helagui.core.data.imports import Paths, gather_queries
from helagui.core.data.layouts.folders import is_project, no_images
from helagui.core.data.subfolders import subfolders
from helagui.core.evaluation.census import Census
from helagui.core.evaluation.counts import Count, Counts
from helagui.core.export.count_table import count_table
from helagui.core.export.report import save_report
from helagui.core.export.sheets import Sheet
from helagui.core.fitting import fit_classifier
from helagui.core.images.refs import real_places
from helagui.core.projects.blind_sample import blind_sample
from helagui.core.projects.contents import Contents

Support = str | Path | Mapping[str, Paths] | Classifier


@dataclass(frozen=True, eq=False)
class CountedPile:
    scene: Scene
    census: Census
    folders: dict[str, Counts]

    @classmethod
    def of(cls, scene: Scene, census: Census, depth: int | None = None) -> "CountedPile":
        return cls(scene, census, census.by_group(subfolders(census.files, depth)))

    @classmethod
    def of_project(
        cls,
        scene: Scene,
        project: Contents,
        given: Mapping[str, str],
        depth: int | None = None,
        least_answers: int = 0,
    ) -> "CountedPile":
        """For a scene of a project's queries. `given` is those of its labels that still hold.

        Fewer blind answers than `least_answers` count only for themselves. Corrected figures would
        give away the prediction for each image just answered.
        """
        sample = blind_sample(project, given, scene.skipped).answers
        if len(sample.keys() - scene.skipped.keys()) < least_answers:
            sample = {}
        return cls.of(scene, Census.of_scene(scene, given, sample, project.confirmed), depth)

    def worked_out(self) -> "CountedPile":
        """With the figures ready that are otherwise left until they are read."""
        _ = self.total, self.errors_left
        return self

    @property
    def total(self) -> Counts:
        return self.census.total

    @property
    def counts(self) -> dict[str, Count]:
        return self.total.classes

    @property
    def errors_left(self) -> Count:
        return self.census.errors_left

    @property
    def skipped(self) -> dict[str, str]:
        return self.scene.skipped

    def table(self) -> Sheet:
        return count_table(self.total, self.folders)

    def save_report(
        self,
        path: str | Path,
        title: str | None = None,
        colours: Mapping[str, str] | None = None,
        overwrite: bool = False,
    ) -> None:
        """The title is the file's name by default. `colours` are the classes' own, as in CSS."""
        path = Path(path)
        parts = self.scene, self.census, self.folders
        save_report(path, title or path.stem, *parts, colours, overwrite)


def count(
    support: Support,
    images: Paths = (),
    checked: str | Path | None = None,
    depth: int | None = None,
) -> CountedPile:
    """`support` is a classifier, or anything that `fit_classifier` takes.

    `checked` is a label table for a random sample of the images. A project brings its own labels
    and blind answers, and its queries where no `images` are given.
    """
    project = project_at(support)
    refs, _ = images_to_count(images, project)
    if not isinstance(support, Classifier):
        support = fit_classifier(support, queries=refs)
    return count_refs(support, refs, checked, project, depth)


def count_afresh(classifier: Classifier, project: Contents, least_answers: int = 0) -> CountedPile:
    """A project's queries, after looking at every file again."""
    scene = fixed_scene(classifier, project.listed_queries)
    hash_of = scene.features.hash_of
    given = {ref: said.label for ref, said in project.given.items() if said.is_of(hash_of(ref))}
    return CountedPile.of_project(scene, project, given, least_answers=least_answers)


def project_at(support: Support) -> Contents | None:
    if isinstance(support, str | Path) and is_project(Path(support)):
        return Contents(Path(support))
    return None


def images_to_count(images: Paths, project: Contents | None) -> tuple[list[str], list[Remark]]:
    """Each once, by whatever paths it was named; and the folders that were passed over."""
    if not images:
        if not (project and project.listed_queries):
            raise UserError("Give the images to count, or a project that has queries.")
        return list(project.listed_queries), []
    refs, passed = gather_queries(images)
    if not refs:
        raise no_images("what was given to count", passed)
    return each_once(refs), passed


def each_once(refs: Sequence[str]) -> list[str]:
    place = real_places()
    return list({place(ref): ref for ref in refs}.values())


def count_scene(scene: Scene, checked: Mapping[str, str]) -> CountedPile:
    """For a pile with no labels but those of a random sample."""
    _require_readable(scene)
    return CountedPile.of(scene, Census.of_scene(scene, checked, checked))


def _require_readable(scene: Scene) -> None:
    if len(scene.skipped) == len(scene.queries):
        raise UserError("None of the images could be read.")


def count_refs(
    classifier: Classifier,
    refs: Sequence[str],
    checked: str | Path | None = None,
    project: Contents | None = None,
    depth: int | None = None,
) -> CountedPile:
    checks = read_checked(Path(checked), refs, classifier.classes) if checked else {}
    scene = fixed_scene(classifier, refs)
    _require_readable(scene)
    place = real_places()
    in_pile = {place(ref): ref for ref in refs}

    def still_holds(ref: str, said: Given) -> bool:
        return said.is_of(scene.features.hash_of(in_pile.get(place(ref), "")))

    def of_pile(labels: Mapping[str, str]) -> dict[str, str]:
        return {in_pile[place(r)]: label for r, label in labels.items() if place(r) in in_pile}

    labels = {ref: said.label for ref, said in classifier.given.items() if still_holds(ref, said)}
    given = of_pile(labels)
    confirmed = (
        of_pile({r: labels[r] for r in labels.keys() & project.confirmed}) if project else {}
    )
    if checked:  # The sample stands for the images that have no label yet.
        answers = {r: said for r, said in checks.items() if r in confirmed or r not in given}
    elif project and in_pile.keys() <= set(map(place, project.listed_queries)):
        # A random sample of its queries is also one of any part of them.
        unreadable = {r for r in project.listed_queries if in_pile.get(place(r)) in scene.skipped}
        answers = of_pile(blind_sample(project, labels, unreadable).answers)
    else:
        answers = {}
    return CountedPile.of(scene, Census.of_scene(scene, given | checks, answers, confirmed), depth)
