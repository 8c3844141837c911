from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options
from helagui.cli.terminal import answer, showing_progress


def export(
    support: Annotated[
        Path,
        Argument(
            metavar="SUPPORT",
            help="Class folders, a zip, a label table or a project; or a run, to export its model.",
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
) -> None:
    """Save a classifier, or a trained model, as one file."""
    from helagui.cli.inputs import fit_support
    from helagui.core.export.models import check_model_target, export_classifier, export_encoder
    from helagui.core.features.loading import load_encoder

    check_model_target(out, overwrite)
    classes: tuple[str, ...] = ()
    with showing_progress():
        if (support / "run.json").exists():
            export_encoder(load_encoder(support), out, overwrite)
        else:
            classifier = fit_support(
                support, base, encoder=encoder, head=head, mask=mask, keep=keep
            )
            export_classifier(classifier, out, overwrite)
            classes = classifier.classes
    text = f"Saved {out} ({out.stat().st_size / 1e6:.1f} MB), read it back and checked it."
    answer(as_json, {"file": str(out), "classes": classes}, text)
