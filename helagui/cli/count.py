from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, remark, showing_progress, table_text

if TYPE_CHECKING:
    from helagui.core.counting import CountedPile
    from helagui.core.evaluation.counts import Counts


@options.encodes
@options.reads_files
def count(
    support: Annotated[
        Path,
        Argument(
            metavar="SUPPORT",
            help="Class folders, a zip, a label table, a project or an exported .safetensors.",
        ),
    ],
    images: Annotated[
        list[Path] | None,
        Argument(metavar="IMAGES", help="Files, folders or zips. By default, a project's queries."),
    ] = None,
    checked: Annotated[
        Path | None,
        Option(help="A label table for a random sample of IMAGES, which corrects the counts."),
    ] = None,
    depth: Annotated[
        int | None, Option(min=1, help="How many levels of sub-folders to count apart.")
    ] = None,
    out: options.Table = None,
    report: Annotated[Path | None, Option(help="Write the evidence as one .html file.")] = None,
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
    """Count the images of each class, with 95% intervals."""
    from helagui.cli.inputs import open_classifier
    from helagui.core.counting import count_refs, images_to_count, project_at
    from helagui.core.data.support_sets import without_lone_examples
    from helagui.core.export.report import check_report_target
    from helagui.core.export.sheets import check_table_target

    if out:
        check_table_target(out, overwrite)
    if report:
        check_report_target(report, overwrite)
    with showing_progress():
        project = project_at(support)
        refs, passed = images_to_count(images or [], project)
        remark("Note:", passed)
        queries = without_lone_examples(refs, images or [], support)
        classifier = open_classifier(
            support, queries, keep, encoder=encoder, head=head, mask=mask, base=base, **reading
        )
        pile = count_refs(classifier, refs, checked, project, depth)
        remark("Skipped", pile.skipped.items())
        if out:
            pile.table().save(out, overwrite)
        if report:
            pile.save_report(report, overwrite=overwrite)
    values = _values(pile.total) | {
        "errors_left": pile.errors_left._asdict(),
        "folders": {name: _values(counts) for name, counts in pile.folders.items()},
        "skipped": [{"file": file, "reason": reason} for file, reason in pile.skipped.items()],
    }
    answer(as_json, values, _text(pile))


def _values(counts: "Counts") -> dict[str, Any]:
    return {
        "counts": {name: count._asdict() for name, count in counts.classes.items()},
        "no_class": counts.no_class._asdict(),
        "is_corrected": counts.is_corrected,
        "images": counts.images,
        "blind_answers": counts.answers,
    }


def _text(pile: "CountedPile") -> str:
    columns = ["folder", "class"] if len(pile.folders) > 1 else ["class"]
    if pile.total.is_corrected:
        columns += ["estimate", "low", "high"]
    errors = pile.errors_left
    limits = (
        "by the model's own confidence"
        if errors.low is None
        else f"{errors.low:,} to {errors.high:,}"
    )
    table = table_text(pile.table().only(*columns, "uncorrected"))
    return f"{table}\nErrors left in the pile: about {errors.estimate:,} ({limits})."
