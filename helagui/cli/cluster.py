from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helagui.cli import options, pile_options
from helagui.cli.terminal import answer, remark, showing_progress


@options.encodes
def cluster(
    images: Annotated[list[Path], Argument(metavar="IMAGES", help="Files, folders or zips.")],
    count: Annotated[
        int | None, Option(help="How many clusters. By default, as the images suggest.")
    ] = None,
    encoder: options.Encoder = None,
    scale: pile_options.Scale = None,
    channels: pile_options.Channels = None,
    projection: pile_options.Projection = None,
    as_json: options.Json = False,
) -> None:
    """Group unlabelled images by their looks, to suggest classes."""
    from helagui import core
    from helagui.core.classify.clusters import TYPICAL

    with showing_progress():
        clusters, skipped = core.cluster(
            images, count, encoder, scale=scale, channels=channels, projection=projection
        )
    remark("Skipped", skipped.items())
    lines = []
    for number, files in enumerate(clusters, 1):
        lines.append(f"Cluster {number}, of {len(files):,}. Its best examples:")
        lines += [f"  {file}" for file in files[:TYPICAL]]
    values = {
        "clusters": clusters,
        "skipped": [{"file": file, "reason": reason} for file, reason in skipped.items()],
    }
    answer(as_json, values, "\n".join(lines))
