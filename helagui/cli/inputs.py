"""From command-line arguments to data sets, protocols, settings and classifiers."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from helagui.cli.terminal import remark, tell
from helagui.core.base.errors import UserError
from helagui.core.data.catalogue import BENCHMARKS
from helagui.core.data.dataset import Dataset, Remark
from helagui.core.data.downloads import download_benchmark
from helagui.core.data.sources import Source
from helagui.core.evaluation.intervals import wilson
from helagui.core.images.rendering import Rendering
from helagui.core.runs.improvements import Recipe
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
        tell_remarks(dataset.skipped, dataset.warnings)
    return dataset


def setting_changes(pairs: list[str] | None, **named: Any) -> dict[str, Any]:
    changes = {key: value for key, value in named.items() if value is not None}
    for pair in pairs or []:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals:
            raise UserError(f"--set takes KEY=VALUE, not {pair!r}.")
        changes[key.lower().replace("-", "_")] = parse_value(value)
    return changes


def recipe_changes(pairs: list[str] | None, second: str | None, **named: Any) -> dict[str, Any]:
    is_none = second is not None and second.lower() == "none"
    changes = setting_changes(pairs, second="" if is_none else second, **named)
    Recipe.checked(changes)
    return changes


def open_classifier(
    support: Path,
    queries: Sequence[str] = (),
    keep: float | None = None,
    for_export: bool = False,
    **chosen: Any,
) -> "Classifier":
    """Fitted to SUPPORT, or loaded if that is an exported classifier."""
    from helagui.core import fit_classifier, load_classifier

    if support.suffix.lower() in (".safetensors", ".onnx"):
        if any(chosen.values()):
            raise UserError(
                "An exported classifier brings its own encoder, head, mask, scale and channels."
            )
        classifier = load_classifier(support)
        tell_rendering(classifier.encoder.preparation.rendering)
        return classifier if keep is None else classifier.keeping(keep)
    classifier = fit_classifier(
        support, keep=keep, queries=queries, for_export=for_export, **chosen
    )
    tell_remarks(classifier.skipped, classifier.warnings)
    tell_rendering(classifier.encoder.preparation.rendering)
    if classifier.tests:
        right, count = classifier.test_score
        low, high = wilson(right, count) if count else (0, 100)
        tell(
            f"The test images stay out of the examples: {right:,} of {count:,} are right "
            f"({right / max(count, 1):.1%}; 95% interval {low:.0f} to {high:.0f}%)."
        )
    if not classifier.calibrated:
        tell("Note: with so few images, the confidences and the unknown test are rough guesses.")
    return classifier


def tell_rendering(rendering: Rendering | None) -> None:
    if rendering:
        tell(f"Reading images: {rendering.describe()}.")


def tell_remarks(skipped: Sequence[Remark], warnings: Sequence[Remark]) -> None:
    remark("Skipped", skipped)
    if warnings:
        (file, reason), more = warnings[0], len(warnings) - 1
        others = f" `helagui data` lists {more:,} more." if more else ""
        tell(f"Note: {file}: {reason}.{others}")


def test_values(classifier: "Classifier") -> dict[str, Any]:
    """For a command's JSON: the accuracy in percent on any test images of SUPPORT."""
    right, count = classifier.test_score
    return {"test": {"accuracy": 100 * right / count, "images": count}} if count else {}
