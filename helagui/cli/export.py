from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress, tell


@options.encodes
@options.reads_files
def export(
    support: Annotated[
        Path,
        Argument(
            metavar="SUPPORT",
            help="As for predict; or a run, to export its model.",
        ),
    ],
    out: Annotated[Path, Option(help="A .safetensors or .onnx file.")],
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
    """Save a classifier, or a trained model, as one file."""
    from helagui.cli.inputs import open_classifier, test_values
    from helagui.core.base.errors import UserError, listing
    from helagui.core.classify.heads import head_named
    from helagui.core.data.layouts.folders import is_project
    from helagui.core.export.models import check_model_target, export_classifier, export_encoder
    from helagui.core.export.onnx_file import describe_input
    from helagui.core.features.loading import load_encoder

    check_model_target(out, overwrite)
    with showing_progress():
        if (support / "run.json").exists():
            if reading:
                raise UserError("A run's model is exported as it was trained.")
            export_encoder(load_encoder(support), out, overwrite)
            classifier = None
        else:
            chosen = {"encoder": encoder, "head": head, "mask": mask, "base": base} | reading
            classifier = open_classifier(support, (), keep, for_export=True, **chosen)
            if (
                classifier.examples
                and len(classifier.classes) > 1
                and not is_project(support)
                and head_named(classifier.head).sees_queries
            ):
                tell("Note: there are no queries for this transductive head to learn from.")
            export_classifier(classifier, out, overwrite)
    values = {
        "file": str(out),
        "classes": classifier.classes if classifier else [],
        "skipped": [remark._asdict() for remark in classifier.skipped] if classifier else [],
        **(test_values(classifier) if classifier else {}),
    }
    holding = f", with {listing(classifier.classes)}," if classifier else ""
    text = f"Saved {out} ({out.stat().st_size / 1e6:.1f} MB){holding} and checked it."
    if classifier and classifier.encoder.preparation.rendering and out.suffix.lower() == ".onnx":
        values["input"] = describe_input(classifier.encoder.preparation)
        text += f"\nIts input is {values['input']}"
    answer(as_json, values, text)
