from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options, pile_options
from helagui.cli.terminal import answer, remark, showing_progress


@options.encodes
def search(
    words: Annotated[str, Argument(metavar="WORDS", help='In English, such as "a red apple".')],
    images: Annotated[list[Path], Argument(metavar="IMAGES", help="Files, folders or zips.")],
    most: Annotated[int | None, Option(min=1, help="Give only so many of the best.")] = None,
    scale: pile_options.Scale = None,
    channels: pile_options.Channels = None,
    projection: pile_options.Projection = None,
    as_json: options.Json = False,
) -> None:
    """Rank images by how well some words describe them. It downloads SigLIP (816 MB) once."""
    from helagui import core

    with showing_progress():
        matches, skipped = core.search(
            words, images, most, scale=scale, channels=channels, projection=projection
        )
    remark("Skipped", skipped.items())
    values = {
        "matches": [match._asdict() for match in matches],
        "skipped": [{"file": file, "reason": reason} for file, reason in skipped.items()],
    }
    answer(as_json, values, "\n".join(f"{score:6.3f}  {file}" for file, score in matches))
