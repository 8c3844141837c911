"""A classifier in one call, from whatever holds the examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier, unlabelled_features
from helagui.core.classify.examples import Examples
from helagui.core.classify.masks import ONE_CLASS, Mask
from helagui.core.classify.method import Method
from helagui.core.classify.one_class import OneClass
from helagui.core.classify.predictions import DOUBTFUL_BELOW, Predictions
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.imports import Paths, gather_images
from helagui.core.data.layouts.folders import is_project
from helagui.core.data.layouts.recognition import Unlabelled
from helagui.core.data.sources import Source, open_dataset
from helagui.core.data.support_sets import SupportSet, as_one_class, support_set
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.features.encoder import Encoder
from helagui.core.features.loading import load_encoder
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.images.image_options import ImageOptions
from helagui.core.images.refs import real_places
from helagui.core.projects.choices import Choices
from helagui.core.projects.contents import Contents

Support = str | Path | Mapping[str, Paths]


def fit_classifier(
    support: Support,
    encoder: str | Path | Encoder | None = None,
    head: str | None = None,
    mask: str | None = None,
    keep: float | None = None,
    queries: Sequence[str] = (),
    base: str | Path | Dataset | None = None,
    for_export: bool = False,
    **reading: Any,
) -> Classifier:
    """`support` is class folders, a zip, a label table, a project, or each class's files by name.

    A project's own choices apply where none are given, and its labels overrule the predictions. A
    folder of `queries` in `support` is no class. Only a transductive head learns from them, or from
    a project's own, and only a `:base` mask from the data set `base`. `reading` is as for
    `open_dataset`. The examples settle the scale and channels, as far as that leaves them open.
    One class, or a plain folder of images, gives a `OneClass`. `for_export` refuses a head that
    cannot be exported, before any image is encoded.
    """
    project, choices, images = read_support(support, queries, **reading)
    if project:
        choices, queries = choices.within(project.folder), list(project.queries) or queries
    given = {"head": head or ("" if encoder else None), "mask": mask, "keep": keep}
    choices = choices.but(**{key: value for key, value in given.items() if value is not None})
    if not isinstance(encoder, Encoder):
        encoder = load_encoder(encoder or choices.encoder or DEFAULT_ENCODER)
    encoder = encoder.prepared_for(images.examples, choices.images.over(encoder.options))
    picked, labels = (project.picked, project.given) if project else (set(), {})
    classifier: Classifier
    if len(images.classes) == 1:
        if head or Mask.parse(mask or "none"):
            raise UserError(ONE_CLASS)
        examples = Examples.encode(encoder, images.classes, images.groups, picked)
        classifier = OneClass.learn(encoder, examples, choices.keep)
    else:
        method = Method.of(encoder, choices.head, choices.mask)
        if for_export and method.declared.why_no_export:
            raise UserError(method.declared.why_no_export)
        method.declared.require_room(len(images.classes))
        method = _with_base(method, encoder, base or choices.data)
        examples = Examples.encode(encoder, images.classes, images.groups, picked)
        unlabelled = unlabelled_features(encoder, method, queries)
        classifier = Classifier.fit(encoder, examples, method, choices.keep, unlabelled)
    return replace(
        classifier,
        given=labels,
        tests=images.tests,
        skipped=images.skipped,
        warnings=images.warnings,
        doubtful_below=project.review.doubtful_below if project else DOUBTFUL_BELOW,
    )


def read_support(
    support: Support, queries: Sequence[str] = (), **reading: Any
) -> tuple[Contents | None, Choices, SupportSet]:
    """The project if it is one, its choices with those in `reading` over them, and the examples."""
    options, labelling = ImageOptions.among(reading)
    if isinstance(support, Mapping) or not is_project(Path(support)):
        return None, Choices(images=options), support_set(_labelled(support, **labelling), queries)
    if labelling:
        names = ", ".join(labelling)
        raise UserError(f"A project has its classes already, so {names} cannot apply.")
    project = Contents(Path(support))
    choices = project.choices.but(images=options.over(project.choices.images))
    return project, choices, _of_project(project)


def predict_project(classifier: Classifier, project: Contents) -> Predictions:
    """Every query of a project: the model's answer, or the user's own label."""
    refs, given = project.to_sort()
    cut = project.review.doubtful_below
    return replace(classifier, given=given, doubtful_below=cut).predict_refs(refs)


def blind_files(support: Support, predictions: Predictions) -> set[str]:
    """Those of the files whose labels are a project's blind answers, by whatever path."""
    if isinstance(support, Mapping) or not is_project(Path(support)):
        return set()
    place = real_places()
    answered = set(map(place, Contents(Path(support)).answers))
    return {file for file in predictions.by_user if place(file) in answered}


def _with_base(
    method: Method, encoder: Encoder, base: str | Path | Source | Dataset | None
) -> Method:
    if not (method.mask.base and base):
        return method
    table = FeatureTable.as_prepared(_opened(base), encoder)
    return replace(method, base_information=table.base_information)


def _of_project(project: Contents) -> SupportSet:
    checked = support_set(_labelled(project.support))
    return replace(checked, groups=project.groups, tests=project.tests)


def _labelled(support: Support, **labelling: Any) -> Dataset:
    if not isinstance(support, Mapping):
        if Path(support).suffix.lower() == ".onnx":
            raise UserError(f"{support} runs in onnxruntime. Give the examples that made it.")
        try:
            return open_dataset(support, **labelling)
        except Unlabelled as error:
            if error.table or error.has_folders:
                raise
            return as_one_class(Path(support)).check()
    classes = {name: gather_images(paths) for name, paths in support.items()}
    items = [Item(ref, name) for name, refs in classes.items() for ref in refs]
    empty = [
        Remark(f"the class {n}", "it has no images") for n, refs in classes.items() if not refs
    ]
    return Dataset("the support set", items, skipped=empty).check()


def _opened(data: str | Path | Source | Dataset) -> Dataset:
    if isinstance(data, Source):
        return data.open().check()
    return data if isinstance(data, Dataset) else open_dataset(data)
