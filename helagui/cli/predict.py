from collections import Counter
from itertools import compress
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, remark, showing_progress, table_text, tell

if TYPE_CHECKING:
    from helagui.core.classify.predictions import Predictions


@options.encodes
@options.reads_files
def predict(
    support: Annotated[
        Path,
        Argument(
            metavar="SUPPORT",
            help="Class folders, a zip, a label table, a project or an exported .safetensors.",
        ),
    ],
    images: Annotated[list[Path], Argument(metavar="IMAGES", help="Files, folders or zips.")],
    out: options.Table = None,
    sort_into: Annotated[
        Path | None, Option(help="Copy the images into a new folder, by predicted class.")
    ] = None,
    keep_subfolders: Annotated[
        bool,
        Option("--keep-subfolders", help="With --sort-into: keep the images' own folders in each."),
    ] = False,
    heat_maps: Annotated[
        Path | None,
        Option(help="With one class: draw what is unlike in each such image, in a new folder."),
    ] = None,
    encoder: options.Encoder = None,
    head: options.Head = None,
    mask: options.Mask = None,
    base: options.Base = None,
    keep: options.Keep = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    *,
    reading: options.Reading,
) -> None:
    """Classify images from a few examples of each class, or from good ones alone."""
    from helagui.cli.inputs import open_classifier, test_values
    from helagui.core.base.errors import UserError
    from helagui.core.data.imports import gather_queries, with_more_pages
    from helagui.core.data.layouts.folders import no_images
    from helagui.core.data.support_sets import without_lone_examples
    from helagui.core.export.heat_maps import require_heat_maps, write_heat_maps
    from helagui.core.export.image_folders import check_folder_target, sort_into_folders
    from helagui.core.export.image_tables import prediction_table
    from helagui.core.export.sheets import check_table_target
    from helagui.core.fitting import blind_files

    if out:
        check_table_target(out, overwrite)
    if keep_subfolders and not sort_into:
        raise UserError("--keep-subfolders needs --sort-into.")
    for folder in filter(None, (sort_into, heat_maps)):
        check_folder_target(folder)
        if out and folder.resolve().is_relative_to(out.resolve()):
            raise UserError(f"{out} cannot be both the table and a folder. Choose another name.")
    if sort_into and heat_maps and sort_into.resolve().is_relative_to(heat_maps.resolve()):
        raise UserError(f"{heat_maps} cannot hold the sorted images too. Choose another name.")
    with showing_progress():
        refs, passed = gather_queries(images)
        if not refs:
            raise no_images("what was given to classify", passed)
        remark("Note:", passed)
        queries = without_lone_examples(refs, images, support)
        classifier = open_classifier(
            support, queries, keep, encoder=encoder, head=head, mask=mask, base=base, **reading
        )
        if heat_maps:
            require_heat_maps(classifier)
        if len(classifier.classes) == 1:
            tell(_about_one_class(classifier.classes[0], classifier.threshold))
        predictions = classifier.predict_refs(refs)
        remark("Note:", with_more_pages(refs, classifier.encoder.preparation.planes))
        remark("Skipped", predictions.skipped.items())
        if not predictions.files:
            raise UserError("None of the images could be read.")
        # Sorting comes first, as the table may belong in its folder.
        not_copied = {}
        if sort_into:
            not_copied = dict(sort_into_folders(predictions, sort_into, keep_subfolders))
        remark("Could not copy", not_copied.items())
        if heat_maps:
            unlike = list(compress(predictions.files, ~predictions.known))
            remark("Could not draw", write_heat_maps(classifier, unlike, heat_maps))
        sheet = prediction_table(predictions, not_copied, blind_files(support, predictions))
        if out:
            sheet.save(out, overwrite)
    skipped = predictions.skipped | not_copied
    values: dict[str, object] = {
        "predictions": sheet.records() if as_json else [],
        "skipped": [{"file": file, "reason": reason} for file, reason in skipped.items()],
        "skipped_examples": [remark._asdict() for remark in classifier.skipped],
        **test_values(classifier),
    }
    if len(classifier.classes) == 1:
        values["threshold"] = classifier.threshold if isfinite(classifier.threshold) else None
    if out or sort_into:
        answer(as_json, values, _counts(predictions))
    else:
        answer(as_json, values, table_text(sheet.only(*sheet.columns[:4])))


def _about_one_class(name: str, threshold: float) -> str:
    cut = f"an unlikeness above {threshold:.3g}" if isfinite(threshold) else "nothing"
    return f"The examples are of one class, {name}, and {cut} counts as unlike these."


def _counts(predictions: "Predictions") -> str:
    if len(predictions.classes) == 1:
        verdicts = sorted(Counter(predictions.verdicts).items())
        return "\n".join(f"{count:7,}  {verdict}" for verdict, count in verdicts)
    labelled = zip(predictions.labels, predictions.known, strict=True)
    counts = Counter(name for name, known in labelled if known)
    lines = [f"{count:7,}  {name}" for name, count in counts.most_common()]
    return "\n".join([*lines, f"{(~predictions.known).sum():7,}  unlike any class"])
