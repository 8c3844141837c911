from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, remark, showing_progress, table_text

if TYPE_CHECKING:
    from helagui.core.classify.predictions import Predictions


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
    """Classify images from a few examples of each class."""
    from helagui.cli.inputs import open_classifier, test_values
    from helagui.core.base.errors import UserError
    from helagui.core.data.imports import gather_queries, with_more_pages
    from helagui.core.data.layouts.folders import no_images
    from helagui.core.data.support_sets import without_lone_examples
    from helagui.core.export.image_folders import check_folder_target, sort_into_folders
    from helagui.core.export.image_tables import prediction_table
    from helagui.core.export.sheets import check_table_target

    if out:
        check_table_target(out, overwrite)
    if sort_into:
        check_folder_target(sort_into)
    if out and sort_into and sort_into.resolve().is_relative_to(out.resolve()):
        raise UserError(f"{out} cannot be both the table and a folder. Choose another name.")
    with showing_progress():
        refs, passed = gather_queries(images)
        if not refs:
            raise no_images("what was given to classify", passed)
        remark("Note:", passed)
        queries = without_lone_examples(refs, images, support)
        classifier = open_classifier(
            support, queries, keep, encoder=encoder, head=head, mask=mask, base=base, **reading
        )
        predictions = classifier.predict_refs(refs)
        remark("Note:", with_more_pages(refs, classifier.encoder.preparation.planes))
        remark("Skipped", predictions.skipped.items())
        if not predictions.files:
            raise UserError("None of the images could be read.")
        # Sorting comes first, as the table may belong in its folder.
        not_copied = dict(sort_into_folders(predictions, sort_into)) if sort_into else {}
        remark("Could not copy", not_copied.items())
        sheet = prediction_table(predictions, not_copied)
        if out:
            sheet.save(out, overwrite)
    skipped = predictions.skipped | not_copied
    values = {
        "predictions": sheet.records() if as_json else [],
        "skipped": [{"file": file, "reason": reason} for file, reason in skipped.items()],
        "skipped_examples": [remark._asdict() for remark in classifier.skipped],
        **test_values(classifier),
    }
    if out or sort_into:
        answer(as_json, values, _counts(predictions))
    else:
        answer(as_json, values, table_text(sheet.only(*sheet.columns[:4])))


def _counts(predictions: "Predictions") -> str:
    labelled = zip(predictions.labels, predictions.known, strict=True)
    counts = Counter(name for name, known in labelled if known)
    lines = [f"{count:7,}  {name}" for name, count in counts.most_common()]
    return "\n".join([*lines, f"{(~predictions.known).sum():7,}  unlike any class"])
