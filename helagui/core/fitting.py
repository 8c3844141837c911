"""A classifier in one call, from whatever holds the examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from helagui.core.base.errors import UserError
from helagui.core.classify.classifier import Classifier, Examples
from helagui.core.classify.masks import Mask
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset, Item, Remark
from helagui.core.data.imports import Paths, gather_images
from helagui.core.data.sources import Source, open_dataset
from helagui.core.evaluation.feature_table import FeatureTable
from helagui.core.features.encoder import Encoder
from helagui.core.features.loading import load_encoder
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.projects.state import FILE, Choices
from helagui.core.projects.unopened import read_support


def fit_classifier(
    support: str | Path | Mapping[str, Paths],
    encoder: str | Path | Encoder | None = None,
    head: str | None = None,
    mask: str | None = None,
    keep: float | None = None,
    queries: Sequence[str] = (),
    base: str | Path | Dataset | None = None,
) -> Classifier:
    """`support` is class folders, a zip, a label table, a project, or each class's files by name.

    A project's own choices and queries apply where none are given. Only the transductive head
    looks at `queries`, and only a `:base` mask at the data set `base`.
    """
    choices = Choices()
    if not isinstance(support, Mapping) and Path(support, FILE).is_file():
        support, own_queries, choices = read_support(Path(support))
        queries = queries or own_queries
    dataset = _labelled(support)
    given = {"head": head or ("" if encoder else None), "mask": mask, "keep": keep}
    choices = choices.but(**{key: value for key, value in given.items() if value is not None})
    if not isinstance(encoder, Encoder):
        encoder = load_encoder(encoder or choices.encoder or DEFAULT_ENCODER)
    information = None
    if Mask.parse(choices.mask).base and (source := base or choices.data):
        information = FeatureTable.of(_opened(source), encoder).base_information
    method = Method.of(encoder, choices.head, choices.mask, information)
    examples = Examples.encode(encoder, dataset.refs if dataset.source else _in_order(dataset))
    classifier = Classifier.fit(encoder, examples, method, choices.keep, queries)
    return replace(classifier, skipped=dataset.skipped, warnings=dataset.warnings)


def _labelled(support: str | Path | Mapping[str, Paths]) -> Dataset:
    if not isinstance(support, Mapping):
        if Path(support).suffix.lower() == ".onnx":
            raise UserError(f"{support} runs in onnxruntime. Give the examples that made it.")
        return open_dataset(support)
    classes = {name: gather_images(paths) for name, paths in support.items()}
    items = [Item(ref, name) for name, refs in classes.items() for ref in refs]
    empty = [
        Remark(f"the class {n}", "it has no images") for n, refs in classes.items() if not refs
    ]
    return Dataset("the support set", items, skipped=empty).check()


def _in_order(dataset: Dataset) -> dict[str, list[str]]:
    """The classes as the user listed them, where a data set would sort them."""
    return {item.label: dataset.refs[item.label] for item in dataset.items}


def _opened(data: str | Path | Source | Dataset) -> Dataset:
    if isinstance(data, Source):
        return data.open().check()
    return data if isinstance(data, Dataset) else open_dataset(data)
