"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A folder, zip or label table; a benchmark such as cifar-fs; or shapes or digits.",
    ),
]
Root = Annotated[Path | None, Option(help="Where a benchmark's files are.")]
Download = Annotated[bool, Option("--download", help="Fetch the benchmark if it is not here.")]
SplitSeed = Annotated[int | None, Option(help="Divide the classes afresh with this seed.")]
PerClass = Annotated[int | None, Option(help="Use only the first images of each class.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]
Project = Annotated[
    Path | None,
    Option(
        help="The project that keeps the results, by path or name. By default this folder's, or "
        "Default."
    ),
]
Encoder = Annotated[
    str | None,
    Option(
        help="dinov2-small-layers (default), dinov2-small-fast, dinov2-base-layers, dinov2-small, "
        "dinov2-base, pixels, timm:NAME, NAME@WEIGHTS, a run folder or a model file."
    ),
]
Head = Annotated[
    str | None,
    Option(
        help="A head such as hellinger, prototype or logistic, with any parameters as in "
        "hellinger:ridge=0.3. By default, the encoder's."
    ),
]
Mask = Annotated[str | None, Option(help="none, boolean:0.1, exponential:0.5 or top:0.5.")]
Base = Annotated[str | None, Option(help="The data set whose training classes a :base mask uses.")]
Keep = Annotated[
    float | None,
    Option(
        help="The share of known images that the unknown test aims to keep: 0.95 by default. 1 "
        "turns it off."
    ),
]
Ways = Annotated[int | None, Option(help="Classes in an episode. 5, or all if there are fewer.")]
Shots = Annotated[int, Option(help="Support images a class.")]
Queries = Annotated[int, Option(help="Queries a class.")]
Episodes = Annotated[int, Option(help="How many episodes.")]
Seed = Annotated[int, Option(help="Seeds the episodes.")]
Split = Annotated[
    str | None,
    Option(
        help="train, val, test or all. By default test; on data with no split of its own, every "
        "class that the encoder has not seen."
    ),
]
Preset = Annotated[
    str | None, Option(help="quick (default), best, paper, adapt, protonet or pretrain.")
]
Minutes = Annotated[float | None, Option(help="A time budget, turned into a step count once.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")]
Table = Annotated[Path | None, Option(help="Write the table as .csv, .xlsx, .md, .tex or .json.")]
