from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, remark, showing_progress, table_text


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
) -> None:
    """Classify images from a few examples of each class."""
    from helagui.cli.inputs import open_classifier
    from helagui.core.base.errors import UserError
    from helagui.core.base.files import require_free
    from helagui.core.data.imports import gather_images, with_more_pages
    from helagui.core.data.support_sets import without_lone_examples
    from helagui.core.export.image_folders import sort_into_folders
    from helagui.core.export.image_tables import prediction_table
    from helagui.core.export.sheets import check_table_target

    if out:
        check_table_target(out, overwrite)
    if sort_into:
        require_free(sort_into)
    with showing_progress():
        refs = gather_images(images)
        if not refs:
            raise UserError("There are no images to classify in what was given.")
        queries = without_lone_examples(refs, images, support)
        classifier = open_classifier(
            support, queries, keep, encoder=encoder, head=head, mask=mask, base=base
        )
        predictions = classifier.predict_refs(refs)
        remark("Note:", with_more_pages(refs))
        remark("Skipped", predictions.skipped.items())
        if not predictions.files:
            raise UserError("None of the images could be read.")
        sheet = prediction_table(predictions)
        if out:
            sheet.save(out, overwrite)
        if sort_into:
            sort_into_folders(predictions, sort_into)
    counts = Counter(
        n for n, known in zip(predictions.labels, predictions.known, strict=True) if known
    )
    lines = [f"{count:7,}  {name}" for name, count in counts.most_common()]
    lines.append(f"{(~predictions.known).sum():7,}  unlike any class")
    skipped = [{"file": file, "reason": reason} for file, reason in predictions.skipped.items()]
    values = {"predictions": sheet.records() if as_json else [], "skipped": skipped}
    answer(
        as_json,
        values,
        "\n".join(lines) if out or sort_into else table_text(sheet.only(*sheet.columns[:4])),
    )
