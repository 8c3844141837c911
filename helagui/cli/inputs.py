"""From command-line arguments to data sets, protocols, settings and classifiers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helagui.cli.terminal import remark, tell
from helagui.core.base.errors import UserError
from helagui.core.data.catalogue import BENCHMARKS
from helagui.core.data.dataset import Dataset
from helagui.core.data.downloads import download_benchmark
from helagui.core.data.sources import Source
from helagui.core.features.names import DEFAULT_ENCODER
from helagui.core.projects.state import FILE, Choices
from helagui.core.projects.unopened import read_support
from helagui.core.runs.planning import parse_value

if TYPE_CHECKING:
    from helagui.core.classify.classifier import Classifier


def open_data(
    data: str | Path,
    root: Path | None = None,
    download: bool = False,
    quiet: bool = False,
    **options: Any,
) -> Dataset:
    source = Source.of(data, root, **options)
    if download and source.name in BENCHMARKS and not root:
        source = source.but(root=str(download_benchmark(source.name)))
    dataset = source.open().check()
    source.remember()
    if not quiet:
        remark("Skipped", dataset.skipped)
        if dataset.warnings:
            file, reason = dataset.warnings[0]
            more = len(dataset.warnings) - 1
            tell(f"Note: {file}: {reason}." + f" `helagui data` lists {more} more." * bool(more))
    return dataset


def setting_changes(pairs: list[str] | None, **named: Any) -> dict[str, Any]:
    changes = {key: value for key, value in named.items() if value is not None}
    for pair in pairs or []:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not {pair!r}.")
        changes[key.lower().replace("-", "_")] = parse_value(value)
    return changes


def fit_support(
    support: Path, base: str | None, queries: Sequence[str] = (), **chosen: Any
) -> "Classifier":
    """A project's own choices apply, unless the command line makes others."""
    choices = Choices()
    if (support / FILE).is_file():
        classes, choices = read_support(support)
    else:
        classes = open_data(support).refs
    if chosen.get("encoder"):
        choices = choices.but(head="")
    choices = choices.but(**{key: value for key, value in chosen.items() if value is not None})

    from helagui.core.classify.fitting import fit_classifier
    from helagui.core.classify.masks import Mask
    from helagui.core.evaluation.feature_table import FeatureTable
    from helagui.core.features.loading import load_encoder

    encoder, information = load_encoder(choices.encoder or DEFAULT_ENCODER), None
    if Mask.parse(choices.mask).base and (source := Source.of(base) if base else choices.data):
        information = FeatureTable.of(source.open().check(), encoder).base_information
    classifier = fit_classifier(
        classes, encoder, choices.head, choices.mask, choices.keep, queries, information
    )
    if not classifier.facts.calibrated:
        tell("Note: with so few images, the confidences and the unknown test are rough guesses.")
    return classifier
