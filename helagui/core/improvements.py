"""Improve in one call, from whatever holds the examples, and what it changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError
from helagui.core.classify.changes import Changes
from helagui.core.classify.classifier import Classifier
from helagui.core.data.checked_labels import read_checked
from helagui.core.data.imports import Paths, gather_images
from helagui.core.features.names import DEFAULT_ENCODER, pending_download
from helagui.core.features.weights import HubFile
from helagui.core.fitting import Support, fit_classifier, read_support
from helagui.core.images.identity import digests
from helagui.core.improvement_plans import (
    held_back,
    material_of,
    new_folder,
    plan_for,
    replaced_choices,
)
from helagui.core.improving import job
from helagui.core.improving.members import member_names
from helagui.core.projects.contents import Contents
from helagui.core.runs.folder import Run
from helagui.core.runs.improvements import Recipe


def improve(
    support: Support,
    images: Paths = (),
    out: str | Path | None = None,
    resume: bool = False,
    **settings: Any,
) -> Path:
    """Learn from the examples and from unlabelled `images`, in this process.

    It returns the run's folder, which `fit_classifier` takes as its encoder. `settings` are those
    of a `Recipe`, and any for reading the files as `open_dataset` has them.
    """
    if resume and out and Path(out, "run.json").exists():
        run = Run.open(Path(out))
    else:
        run = create_run(support, gather_images(images), out, **settings)
    run.clear_requests()
    job.improve(run)
    return run.path


def create_run(
    support: Support,
    queries: Sequence[str],
    out: str | Path | None,
    checked: Sequence[str] = (),
    **settings: Any,
) -> Run:
    """It never learns from the `checked` images, from blind answers or from test images."""
    recipe = Recipe.checked(
        {key: settings.pop(key) for key in Recipe.model_fields if key in settings}
    )
    project, choices, images = read_support(support, queries, **settings)
    folder = out or (project and new_folder(project))
    if not folder:
        raise UserError("Name a new folder for the run with --out.")
    unseen = [*checked, *images.tests, *(held_back(project) if project else ())]
    material = material_of(images.classes, queries or (project.queries if project else ()), unseen)
    material = material.but(groups=images.groups, picked=sorted(project.picked) if project else ())
    plan = plan_for(choices, recipe, project.folder if project else None)
    member_names(plan.recipe)  # Refuse an unknown encoder before anything is written.
    return Run.create(Path(folder), plan, material)


def second_download(project: Contents) -> HubFile | None:
    """What improving a project would download for the second encoder."""
    names = member_names(plan_for(project.choices, Recipe(), project.folder).recipe)
    return pending_download(names[1]) if len(names) > 1 else None


def checked_labels(
    support: Support, table: Path, queries: Sequence[str], **reading: Any
) -> dict[str, str]:
    """What a label table says of some of the queries."""
    project, _, images = read_support(support, queries, **reading)
    pile = queries or (list(project.listed_queries) if project else [])
    return read_checked(table, pile, list(images.classes))


def what_changed(
    run: Run,
    support: Support,
    queries: Sequence[str] = (),
    checked: Mapping[str, str] | None = None,
    **reading: Any,
) -> Changes:
    """Between the classifier before a run and after it, both fitted to today's examples.

    It looks at the run's pile, and at the blind answers, test images and `checked` images, less
    any picture that either classifier has had as an example.
    """
    project = read_support(support, queries, **reading)[0]
    folder = project.folder if project else Path()
    was = replaced_choices(run, folder).within(folder)
    before, after = (
        fit_classifier(support, encoder, head, mask, queries=queries, **reading)
        for encoder, head, mask in (
            (was.encoder or DEFAULT_ENCODER, was.head, was.mask),
            (run.path, None, "none"),
        )
    )
    answers = {**(project.answers if project else {}), **after.tests, **(checked or {})}
    answers = {ref: label for ref, label in answers.items() if label in after.classes}
    seen = _example_keys(before) | _example_keys(after)
    refs = list(dict.fromkeys([*run.material.pile, *answers]))
    refs = [ref for ref, found in zip(refs, digests(refs), strict=True) if found[:16] not in seen]
    old, new = (_likeliest(classifier, refs) for classifier in (before, after))
    return Changes(old, new, {ref: label for ref, label in answers.items() if ref in new})


def _example_keys(classifier: Classifier) -> set[str]:
    training, examples = classifier.encoder.card.training, classifier.examples
    assert examples is not None
    return {found[:16] for found in (*examples.hashes, *(training.hashes if training else ()))}


def _likeliest(classifier: Classifier, refs: list[str]) -> dict[str, str]:
    said = replace(classifier, given={}).predict_refs(refs)
    return dict(zip(said.files, said.labels, strict=True))
